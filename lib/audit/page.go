package audit

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"fleetkit/lib/task"
)

// page is Markdown in which other people's text is fenced, so that it cannot pass for ours.
type page struct{ strings.Builder }

// say adds a paragraph of our own.
func (p *page) say(format string, args ...any) { fmt.Fprintf(p, format+"\n\n", args...) }

// quote adds text inside a fence that it cannot close.
func (p *page) quote(text string) {
	longest := 2
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		longest = max(longest, len(run))
	}
	text = strings.ReplaceAll(strings.ToValidUTF8(text, "\uFFFD"), "\x00", "\uFFFD") // A prompt may be passed in argv, which cannot hold a NUL.
	p.say("%s\n%s\n%[1]s", strings.Repeat("`", longest+1), strings.TrimRight(text, "\n"))
}

func (p *page) checks(checks []task.Check) {
	for _, c := range checks {
		switch {
		case c.Flaky:
			p.say("Flaky: failed, then passed.")
		case c.Exit == 0:
			p.say("Passed:")
		default:
			p.say("Failed with status %d:", c.Exit)
		}
		p.quote("$ " + c.Run + "\n" + ansi.Strip(c.Output))
	}
}

func (p *page) flags(flags []task.Flag) {
	var lines []string
	for _, f := range flags {
		lines = append(lines, f.Kind+": "+f.Path)
	}
	p.quote(bullets(lines))
}

func bullets(lines []string) string { return "- " + strings.Join(lines, "\n- ") }
