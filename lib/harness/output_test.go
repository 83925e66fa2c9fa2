package harness

import (
	"slices"
	"testing"
)

func TestALineAtTheLimitIsReadAndALongerOneSkipped(t *testing.T) {
	const skipped = -1
	var sizes []int
	l := lines{each: func(line []byte) { sizes = append(sizes, len(line)) }, skipped: func() { sizes = append(sizes, skipped) }}
	long := make([]byte, 64<<20)
	for _, piece := range [][]byte{long, []byte("\n"), long, []byte("x\nnext")} {
		_, _ = l.Write(piece)
	}
	l.flush()
	if !slices.Equal(sizes, []int{len(long), skipped, len("next")}) {
		t.Errorf("got lines of %v bytes", sizes)
	}
}
