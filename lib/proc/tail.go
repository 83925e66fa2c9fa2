package proc

import "strings"

// Tail is a writer that keeps the last Max bytes.
type Tail struct {
	Max int
	buf []byte
	cut bool
}

func (t *Tail) Write(p []byte) (int, error) {
	if t.buf = append(t.buf, p...); len(t.buf) > 2*t.Max {
		t.buf, t.cut = append(t.buf[:0], t.buf[len(t.buf)-t.Max:]...), true
	}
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
