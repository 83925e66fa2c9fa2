package terminal

import (
	"fmt"
	"strings"

	"fleetkit/lib/ask/quota"
	"fleetkit/lib/view"
)

// Quota draws the accounts' windows, and then says which accounts are unknown and why.
func (screen Screen) Quota(readings quota.Table) string {
	s := &sheet{Screen: screen}
	s.meters(view.Meters(readings))
	for _, r := range readings {
		switch {
		case len(r.Windows) == 0:
			s.wrap(plain(r.String()+"  "), quiet(view.Join(": ", "unknown", r.Error)), 3)
		case r.Error != "":
			s.wrap(plain(r.String()+"  "), label{Text: "could not be read again: " + r.Error, Tone: view.Warn}, 3)
		}
	}
	return s.String()
}

// meters adds a bar for each window.
func (s *sheet) meters(meters []view.Meter) {
	const cells = 10
	var widest int
	name := func(m view.Meter) string { return safe(m.Account + " " + m.Name) }
	for _, m := range meters {
		widest = max(widest, width(name(m)))
	}
	widest = min(widest, s.Width/2)
	for _, m := range meters {
		text, w := cut(name(m), widest)
		level := m.Level()
		filled := m.Percent() * cells / 100
		s.line(plain(text+spaces(widest-w+1)),
			label{Text: strings.Repeat("█", filled), Tone: level.Tone}, quiet(strings.Repeat("░", cells-filled)),
			label{Text: fmt.Sprintf(" %4s ", level.Text), Tone: level.Tone}, quiet(m.Note()))
	}
}
