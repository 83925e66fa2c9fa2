package proc

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestTailKeepsTheEndHoweverItIsWritten(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, limit := range []int{1, 300, 2 * longOutput} {
		tail := Tail{Max: limit}
		var all strings.Builder
		for range 100 {
			text := strings.Repeat(string('a'+random.Int32N(26)), random.IntN(1+limit*2>>random.IntN(6)))
			all.WriteString(text)
			if _, err := tail.Write([]byte(text)); err != nil {
				t.Fatal(err)
			}
			want := all.String()
			if len(want) > limit {
				want = "…" + want[len(want)-limit:]
			}
			if got := tail.String(); got != want {
				t.Fatalf("after %d bytes, a Tail of %d has %d bytes that differ from the last %d", all.Len(), limit, len(got), len(want))
			}
		}
	}
}
