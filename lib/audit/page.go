package audit

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"fleetkit/lib/prompt"
	"fleetkit/lib/task"
)

// page is Markdown in which other people's text is fenced, so that it cannot pass for ours.
type page struct{ strings.Builder }

// say adds a paragraph of our own.
func (p *page) say(format string, args ...any) { fmt.Fprintf(p, format+"\n\n", args...) }

func (p *page) quote(text string) { p.say("%s", prompt.Fence(text)) }

// shownCheck is a check as auditors, workers and people read it.
type shownCheck struct{ Outcome, Transcript string }

func showChecks(checks []task.Check) (shown []shownCheck) {
	for _, c := range checks {
		outcome := "Passed"
		if c.Flaky {
			outcome = "Flaky: failed, then passed"
		} else if c.Exit != 0 {
			outcome = fmt.Sprint("Failed with status ", c.Exit)
		}
		if c.OnBase != "" {
			outcome += fmt.Sprintf(" (without the work, it %s)", c.OnBase)
		}
		shown = append(shown, shownCheck{outcome, transcript(c)})
	}
	return shown
}

func transcript(c task.Check) string { return "$ " + c.Run + "\n" + ansi.Strip(c.Output) }
