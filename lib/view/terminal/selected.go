package terminal

import (
	"fmt"

	"fleetkit/lib/view"
)

// Selected draws some runs of a fleet, and does not let them pass for all of it.
func (screen Screen) Selected(some, all *view.Fleet) string {
	s := &sheet{Screen: screen}
	var status string
	if some != all && len(some.Runs) == 0 && len(all.Runs)+len(all.Needs) > 0 {
		s.line(bold("No run matches"), plain(fmt.Sprintf(", of %d in all", len(all.Runs))))
	} else {
		status = screen.Status(some)
	}
	if unseen := len(all.Needs) - len(some.Needs); unseen > 0 {
		s.wrap(label{Text: "! ", Tone: view.Warn}, plain(fmt.Sprintf("%s outside this selection; see %s", needYou(unseen), all.Command("control review"))), 0)
	}
	if len(s.lines) == 0 {
		return status
	}
	return status + s.String()
}

func needYou(n int) string {
	if n == 1 {
		return "1 needs you"
	}
	return fmt.Sprintf("%d need you", n)
}
