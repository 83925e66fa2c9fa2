package terminal

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"fleetkit/lib/cli"
	"fleetkit/lib/view"
)

// Patch colours the patches, or git's summaries of them, that are written to it. It spells out their own
// control characters, so it is safe on a terminal and in a pager that passes colour on.
type Patch struct {
	Out    io.WriteCloser
	Colour bool
	Stat   bool

	inHunk  bool
	partial []byte
}

func (p *Patch) Write(text []byte) (int, error) {
	p.partial = append(p.partial, text...)
	end := bytes.LastIndexByte(p.partial, '\n') + 1
	if end == 0 {
		return len(text), nil
	}
	var drawn strings.Builder
	for line := range strings.Lines(spellControls(string(p.partial[:end]))) {
		drawn.WriteString(p.draw(strings.TrimSuffix(line, "\n")) + "\n")
	}
	p.partial = p.partial[end:]
	_, err := io.WriteString(p.Out, drawn.String())
	return len(text), err
}

// spellControls drops nothing, since a reviewer must see a character that makes code read as it does not run.
func spellControls(text string) string {
	var b strings.Builder
	for _, r := range text {
		switch {
		case !cli.IsControl(r):
			b.WriteRune(r)
		case r < ' ':
			fmt.Fprintf(&b, "^%c", '@'+r)
		default:
			fmt.Fprintf(&b, "<%U>", r)
		}
	}
	return b.String()
}

// Close closes Out. Git ends every line, so none is left.
func (p *Patch) Close() error { return p.Out.Close() }

func (p *Patch) draw(line string) string {
	switch {
	case !p.Colour:
		return line
	case p.Stat && strings.Contains(line, " | "):
		name := strings.TrimRight(line, "+-")
		added := strings.TrimRight(line[len(name):], "-")
		return name + paint(added, view.Good) + paint(line[len(name)+len(added):], view.Bad)
	case p.Stat:
		return line
	}
	return paint(line, p.tone(line))
}

// tone keeps track of the hunks, since a removed line may look like the head of a file.
func (p *Patch) tone(line string) view.Tone {
	switch {
	case strings.HasPrefix(line, "@@"):
		p.inHunk = true
		return view.Busy
	case strings.HasPrefix(line, "diff --git "), strings.HasPrefix(line, "==> "):
		p.inHunk = false
		return strong
	case !p.inHunk:
		return strong
	case strings.HasPrefix(line, "+"):
		return view.Good
	case strings.HasPrefix(line, "-"):
		return view.Bad
	}
	return ""
}
