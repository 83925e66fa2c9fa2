package harness

import "bytes"

// MaxLine is the longest line of output that is read.
const MaxLine = 64 << 20

// lines is a writer that hands on whole lines, and reports those that are too long.
type lines struct {
	each    func(line []byte)
	skipped func()
	partial []byte
	over    bool
}

func (l *lines) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		text, complete := bytes.CutSuffix(piece, []byte("\n"))
		if l.over = l.over || len(l.partial)+len(text) > MaxLine; l.over {
			l.partial = nil
		} else {
			l.partial = append(l.partial, text...)
		}
		if complete {
			l.deliver()
		}
	}
	return len(p), nil
}

// flush delivers a last line that has no newline.
func (l *lines) flush() {
	if l.over || len(l.partial) > 0 {
		l.deliver()
	}
}

func (l *lines) deliver() {
	if l.over {
		l.skipped()
	} else {
		l.each(bytes.TrimSuffix(l.partial, []byte("\r")))
	}
	l.partial, l.over = nil, false
}
