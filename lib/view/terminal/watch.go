package terminal

import (
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/view"
)

// watch is what a person has chosen to look at.
type watch struct {
	fleet  *view.Fleet
	level  view.Level
	chosen string // the key of the run pointed at; empty for whichever is first
	top    int    // the first run in sight
	open   bool   // the chosen run's card is shown
	scroll int    // how many lines of the card are scrolled away
}

func (w *watch) index() int {
	return max(0, slices.IndexFunc(w.fleet.Runs, func(r *view.Run) bool { return r.Key() == w.chosen }))
}

// press acts on a key, and reports whether it is the one to leave.
func (w *watch) press(key string, screen Screen) (quit bool) {
	const far = 1 << 30
	page := screen.Height / 2
	moves := map[string]int{
		"j": 1, "\x1b[B": 1, "k": -1, "\x1b[A": -1, " ": page, "\x1b[6~": page, "b": -page, "\x1b[5~": -page, "G": far, "g": -far,
	}
	runs := w.fleet.Runs
	switch move := moves[key]; {
	case key == "\x03", key == "q" && !w.open:
		return true
	case key == "l":
		w.level = view.Levels[(slices.Index(view.Levels, w.level)+1)%len(view.Levels)]
	case w.open && (key == "q" || key == "\x1b" || key == "\r"):
		w.open = false
	case w.open:
		w.scroll += move
	case len(runs) > 0 && (move != 0 || key == "\r"):
		w.chosen = runs[min(max(w.index()+move, 0), len(runs)-1)].Key()
		w.open, w.scroll = key == "\r", 0
	}
	return false
}

// draw returns one line for each of the screen's.
func (w *watch) draw(screen Screen) []string {
	room := screen.Height - 1
	keys := &sheet{Screen: screen}
	var lines []string
	r := w.fleet.Find(w.chosen)
	if r == nil {
		w.open = false
	}
	if w.open {
		lines = screen.card(r).lines
		w.scroll = max(0, min(w.scroll, len(lines)-room))
		lines = lines[w.scroll:]
		keys.line(quiet("↑↓ scroll · q back"))
	} else {
		lines = w.overview(screen, room)
		keys.line(quiet("↑↓ choose · enter open · l log level · q quit"))
	}
	frame := make([]string, room, room+1)
	copy(frame, lines)
	return append(frame, keys.lines...)
}

// overview shares the room: the needs get up to two fifths, the log at least a sixth if the
// screen is not small, and the runs the rest.
func (w *watch) overview(screen Screen, room int) []string {
	f := w.fleet
	foot := &sheet{Screen: screen}
	foot.line()
	foot.footer(f)
	foot.lines = foot.lines[:min(len(foot.lines), max(room/3, 1))]

	s := &sheet{Screen: screen}
	s.summary(f)
	if len(f.Needs) > 0 {
		s.gap()
		s.needsWithin(f.Needs, max(3, room*2/5-1))
	}
	events := f.Activity(w.level, room)
	forLog := 0
	if room >= 28 {
		forLog = 2 + max(1, min(len(events), room/6))
	}
	if len(f.Runs) > 0 {
		s.gap()
		s.lines = append(s.lines, w.runs(screen, room-len(s.lines)-len(foot.lines)-forLog)...)
	}
	if left := room - len(s.lines) - len(foot.lines) - 2; left > 0 && len(f.Activity(view.Info, 1)) > 0 {
		s.gap()
		s.line(bold("Activity"), quiet("  "+string(w.level)+" and above"))
		for _, e := range events[:min(left, len(events))] {
			s.line(quiet(view.Clock(e.At)+" "), plain(e.Task+" "), e.What, quiet(" "+e.Text))
		}
	}
	return append(s.lines, foot.lines...)
}

// needsWithin adds as many needs as fit in room lines, and counts the rest. The first is always shown.
func (s *sheet) needsWithin(needs []view.Need, room int) {
	limit := len(s.lines) + room
	reasonLines := max(1, room/len(needs)-2)
	for i := range needs {
		before := len(s.lines)
		s.needs(needs[i:i+1], reasonLines)
		if i > 0 && len(s.lines) > limit {
			s.lines = s.lines[:before]
			s.line(label{Text: fmt.Sprintf("! and %d more: control status lists them", len(needs)-i), Tone: view.Warn})
			return
		}
	}
}

// runs draws as many runs as fit in room lines, among them the chosen one.
func (w *watch) runs(screen Screen, room int) []string {
	all, at := w.fleet.Runs, w.index()
	room = max(room, 4)
	// Start from where the list was, and scroll down until the chosen run is in sight.
	w.top = max(0, min(w.top, at, len(all)-room+2), at-room)
	for ; ; w.top++ {
		s := &sheet{Screen: screen}
		some := all[w.top:min(len(all), w.top+room+1)]
		ends := append(s.table(some, all[at])[1:], len(s.lines))
		if len(some) == len(all) && len(s.lines) <= room {
			return s.lines
		}
		shown, _ := slices.BinarySearch(ends, room) // One line is left for the count.
		if at < w.top+shown {
			s.lines = s.lines[:ends[shown-1]]
			s.line(quiet(fmt.Sprintf(" %d to %d of %d", w.top+1, w.top+shown, len(all))))
			return s.lines
		}
	}
}

// repaint returns what turns one frame into the next. It touches only the lines that differ,
// and never clears one before it has its new text, so nothing flickers.
func repaint(old, frame []string, screen Screen) string {
	var b strings.Builder
	for y, line := range frame {
		if y < len(old) && old[y] == line {
			continue
		}
		fmt.Fprintf(&b, "\x1b[%dH%s", y+1, line)
		if width(line) < screen.Width { // On a full line, erasing would take the last character too.
			b.WriteString("\x1b[K")
		}
	}
	return b.String()
}
