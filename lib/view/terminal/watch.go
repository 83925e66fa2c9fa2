package terminal

import (
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/review"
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

func (w *watch) show(f *view.Fleet) { w.fleet = f }

func (w *watch) subject() (review.Item, bool) {
	if len(w.fleet.Runs) == 0 {
		return review.Item{}, false
	}
	return review.ItemOf(w.fleet.Runs[w.index()]), true
}

// movement is how many lines a key moves down.
func movement(key string, screen Screen) int {
	const far = 1 << 30
	half := screen.Height / 2
	moves := map[string]int{
		"j": 1, "\x1b[B": 1, "k": -1, "\x1b[A": -1, " ": half, "\x1b[6~": half, "b": -half, "\x1b[5~": -half, "G": far, "g": -far,
	}
	return moves[key]
}

// press acts on a key, and reports whether it is the one to leave.
func (w *watch) press(key string, screen Screen) (quit bool) {
	runs := w.fleet.Runs
	switch move := movement(key, screen); {
	case key == "q" && !w.open:
		return true
	case key == "l":
		w.level = view.Levels[(slices.Index(view.Levels, w.level)+1)%len(view.Levels)]
	case w.open && (key == "q" || key == escape || key == enter):
		w.open = false
	case w.open:
		w.scroll += move
	case len(runs) > 0 && (move != 0 || key == enter):
		w.chosen = runs[min(max(w.index()+move, 0), len(runs)-1)].Key()
		w.open, w.scroll = key == enter, 0
	}
	return false
}

// draw returns one line for each of the screen's.
func (w *watch) draw(screen Screen) []string {
	room := screen.Height - 1
	r := w.fleet.Find(w.chosen)
	if r == nil {
		w.open = false
	}
	if !w.open {
		return framed(screen, w.overview(screen, room), "↑↓ choose · enter open · v review · l log level · q quit")
	}
	lines := screen.card(r).lines
	w.scroll = max(0, min(w.scroll, len(lines)-room))
	return framed(screen, lines[w.scroll:], "↑↓ scroll · q back")
}

// framed fills a screen with as many lines as fit, and one last that names the keys.
func framed(screen Screen, lines []string, keys string) []string {
	s := &sheet{Screen: screen, lines: make([]string, screen.Height-1)}
	copy(s.lines, lines)
	s.line(quiet(keys))
	return s.lines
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
