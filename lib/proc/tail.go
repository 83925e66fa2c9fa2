package proc

import (
	"slices"
	"strings"
)

// Tail is a writer that keeps the last Max bytes.
type Tail struct {
	Max int
	buf []byte
	cut bool
}

// longOutput is the size past which a Tail takes all its room at once. Growing by steps would leave several times that as garbage.
const longOutput = 64 << 10

func (t *Tail) Write(p []byte) (int, error) {
	// Dropping a quarter at a time keeps the cost of copying linear.
	room := t.Max + t.Max/4
	if len(t.buf) > t.Max && len(t.buf)+len(p) > room {
		t.buf = append(t.buf[:0], t.buf[len(t.buf)-t.Max:]...)
		t.cut = true
	}
	if len(t.buf) > longOutput && len(t.buf) < room {
		t.buf = slices.Grow(t.buf, room-len(t.buf))
	}
	t.buf = append(t.buf, p...)
	return len(p), nil
}

// String returns the kept text, trimmed, after an ellipsis if some was dropped.
func (t *Tail) String() string {
	kept := t.buf[max(0, len(t.buf)-t.Max):]
	text := strings.TrimSpace(strings.ToValidUTF8(string(kept), "\uFFFD"))
	if t.cut || len(kept) < len(t.buf) {
		return "…" + text
	}
	return text
}
