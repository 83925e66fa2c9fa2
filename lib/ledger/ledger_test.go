package ledger

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"fleetkit/lib/home"
)

func TestConcurrentWritersAfterATornLine(t *testing.T) {
	h := &home.Home{Dir: t.TempDir()}
	if err := Append(h, Entry{Kind: Route, Task: "first"}); err != nil {
		t.Fatal(err)
	}
	whole, _ := os.ReadFile(Path(h))
	if err := os.WriteFile(Path(h), append(whole, whole[:len(whole)/2]...), 0o600); err != nil {
		t.Fatal(err)
	}
	const writers, each = 8, 5
	var wg sync.WaitGroup
	for w := range writers {
		wg.Go(func() {
			for i := range each {
				if err := Append(h, Entry{Kind: Kill, Task: fmt.Sprint(w, "-", i), Message: strings.Repeat("x", 70<<10)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	wg.Wait()
	seen, lines := map[string]bool{}, 0
	_, err := Read(h, 0, func(e Entry) error {
		seen[e.Task] = true
		lines++
		return nil
	})
	if want := 1 + writers*each; err != nil || len(seen) != want || lines != want {
		t.Errorf("read %d lines of %d tasks, %v; want %d", lines, len(seen), err, want)
	}
}
