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
	scroll int    // of the card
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
	room, keys := screen.Height-1, &sheet{Screen: screen}
	var lines []string
	r := w.fleet.Find(w.chosen)
	if w.open = w.open && r != nil; w.open {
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
	f, s, foot := w.fleet, &sheet{Screen: screen}, &sheet{Screen: screen}
	s.summary(f)
	foot.line()
	foot.surroundings(f)
	foot.lines = foot.lines[:min(len(foot.lines), max(room/3, 1))]

	if len(f.Needs) > 0 {
		s.gap()
	}
	share := max(3, room*2/5-1)
	for i, limit := 0, len(s.lines)+share; i < len(f.Needs); i++ {
		before := len(s.lines)
		if s.needs(f.Needs[i:i+1], max(1, share/len(f.Needs)-2)); len(s.lines) > limit && i > 0 {
			s.lines = s.lines[:before]
			s.line(label{Text: fmt.Sprintf("! and %d more: control status lists them", len(f.Needs)-i), Tone: view.Warn})
			break
		}
	}
	events, forLog := f.Activity(w.level, room), 0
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

// runs draws as many as fit in room lines, among them the chosen one.
func (w *watch) runs(screen Screen, room int) []string {
	all, at := w.fleet.Runs, w.index()
	room = max(room, 4)
	for w.top = max(0, min(w.top, at, len(all)-room+2), at-room); ; w.top++ {
		s, some := &sheet{Screen: screen}, all[w.top:min(len(all), w.top+room+1)]
		ends := append(s.table(some, all[at])[1:], len(s.lines))
		if len(some) == len(all) && len(s.lines) <= room {
			return s.lines
		}
		shown, _ := slices.BinarySearch(ends, room) // those that leave a line for the count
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
		if width(line) < screen.Width { // in the last column, this would erase the last character
			b.WriteString("\x1b[K")
		}
	}
	return b.String()
}
