// Package terminal draws the view model as text.
//
// Every line goes through sheet.line, which drops control characters and cuts the line to the
// screen. So text from a run can neither move the cursor nor spill into the next line.
package terminal

import (
	"cmp"
	"os"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"fleetkit/lib/view"
)

// Screen is what text is laid out for.
type Screen struct {
	Width, Height int
	Colour        bool
}

// Measure returns the screen that f is, or a usual one if it does not say.
func Measure(f *os.File) Screen {
	width, height, _ := term.GetSize(int(f.Fd()))
	colour := os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
	return Screen{cmp.Or(max(width, 0), 80), cmp.Or(max(height, 0), 24), colour}
}

type label = view.Label

// strong is bold text. The view model has no such tone, since only the terminal uses it.
const strong view.Tone = "strong"

func plain(text string) label { return label{Text: text} }
func quiet(text string) label { return label{Text: text, Tone: view.Quiet} }
func bold(text string) label  { return label{Text: text, Tone: strong} }

// styles uses the terminal's basic colours, because those suit whatever background it has.
var styles = map[view.Tone]string{strong: "1", view.Quiet: "2", view.Bad: "31", view.Good: "32", view.Warn: "33", view.Busy: "36"}

func paint(text string, tone view.Tone) string {
	if tone == "" || text == "" {
		return text
	}
	return "\x1b[" + styles[tone] + "m" + text + "\x1b[m"
}

var flatten = strings.NewReplacer("\n", " ", "\t", " ")

// safe returns text as one line whose width can be counted.
func safe(text string) string {
	if printable(text) {
		return text
	}
	return flatten.Replace(view.Plain(text))
}

func printable(text string) bool {
	for i := range len(text) {
		if text[i] < ' ' || text[i] > '~' {
			return false
		}
	}
	return true
}

func width(text string) int {
	if printable(text) {
		return len(text)
	}
	return ansi.StringWidth(text)
}

// cut makes text safe and at most so many columns wide. It also returns the width.
func cut(text string, most int) (string, int) {
	text = safe(text)
	if w := width(text); w <= most {
		return text, w
	}
	text = ansi.Truncate(text, max(most, 0), "…")
	return text, width(text)
}

func spaces(n int) string { return strings.Repeat(" ", max(n, 0)) }

// sheet is lines that are ready for a screen.
type sheet struct {
	Screen
	lines []string
}

// line adds a line, cut to the screen. All text passes through here, and is made safe.
func (s *sheet) line(parts ...label) {
	var b strings.Builder
	left := s.Width
	for _, part := range parts {
		text, w := cut(part.Text, left)
		left -= w
		if s.Colour {
			text = paint(text, part.Tone)
		}
		b.WriteString(text)
	}
	s.lines = append(s.lines, strings.TrimRight(b.String(), " "))
}

// wrap adds lead and then text, whose later lines are indented to start below its first. If most
// is above zero, it adds no more lines than that.
func (s *sheet) wrap(lead label, text label, most int) {
	indent := width(safe(lead.Text))
	body := strings.ReplaceAll(strings.TrimSpace(view.Plain(text.Text)), "\t", "  ")
	lines := strings.Split(ansi.Wrap(body, max(s.Width-indent, 10), ""), "\n")
	if most > 0 && len(lines) > most {
		lines[most-1] = strings.Join(lines[most-1:], " ")
		lines = lines[:most]
	}
	for _, line := range lines {
		s.line(lead, label{Text: line, Tone: text.Tone})
		lead = plain(spaces(indent))
	}
}

// flow adds items with a dot between them, starting a new line for one that does not fit.
func (s *sheet) flow(indent int, items ...label) {
	parts, used := []label{plain(spaces(indent))}, indent
	for _, item := range items {
		w := width(safe(item.Text))
		switch {
		case w == 0:
			continue
		case len(parts) == 1:
		case used+3+w > s.Width:
			s.line(parts...)
			parts, used = parts[:1], indent
		default:
			parts = append(parts, quiet(" · "))
			used += 3
		}
		parts = append(parts, item)
		used += w
	}
	if len(parts) > 1 {
		s.line(parts...)
	}
}

// gap adds an empty line, unless it would be the first.
func (s *sheet) gap() {
	if len(s.lines) > 0 {
		s.line()
	}
}

func (s *sheet) heading(text string) {
	s.gap()
	s.line(bold(text))
}

func (s *sheet) String() string { return strings.Join(s.lines, "\n") + "\n" }
