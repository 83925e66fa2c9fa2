package terminal

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"fleetkit/lib/review"
	"fleetkit/lib/view"
)

const (
	ctrlC  = "\x03"
	ctrlU  = "\x15"
	escape = "\x1b"
	enter  = "\r"
)

// question is an action that waits for the person's words.
type question struct {
	item    review.Item
	action  review.Action
	answers []string
	typed   string
}

// result is what has come of an action.
type result struct {
	item   review.Item
	action review.Action
	err    error
}

// hear acts on the keys that have come at once. Once one has begun an action, the rest were typed before
// the next task could be seen, and are dropped.
func (s *session) hear(ctx context.Context, keys []string) error {
	for _, key := range keys {
		switch {
		case key == ansi.BracketedPasteStart, key == ansi.BracketedPasteEnd:
			s.pasting = key == ansi.BracketedPasteStart
		case s.question != nil:
			s.answer(key)
		case !s.pasting:
			s.press(key)
		}
		if q := s.question; q != nil && len(q.answers) == len(q.action.Blanks()) {
			s.question = nil
			return s.act(ctx, q)
		}
		if len(s.pages) == 0 {
			break
		}
	}
	return nil
}

func (s *session) press(key string) {
	item, actions := s.actions()
	chosen := slices.IndexFunc(actions, func(a review.Action) bool { return a.Key == key })
	_, watching := s.page().(*watch)
	switch {
	case key == ctrlC:
		s.pages = nil
	case chosen >= 0:
		s.question = &question{item: item, action: actions[chosen]}
	case key == "v" && watching:
		s.pages = append(s.pages, s.review())
		s.page().show(s.fleet)
	case s.page().press(key, Measure(s.Out)):
		s.pages = s.pages[:len(s.pages)-1]
	}
}

// actions returns the task in sight, and what may be done to it now.
func (s *session) actions() (review.Item, []review.Action) {
	item, ok := s.page().subject()
	if !ok || s.busy[item.Key()] != "" {
		return item, nil
	}
	return item, s.Desk.Actions(item)
}

// answer edits the line that is being typed.
func (s *session) answer(key string) {
	q := s.question
	switch {
	case s.pasting && (key == enter || key == "\n"):
		q.typed += "\n"
	case s.pasting && key == "\t":
		q.typed += key
	case key == escape, key == ctrlC:
		s.question = nil
	case key == enter && strings.TrimSpace(q.typed) != "":
		q.answers = append(q.answers, strings.TrimSpace(q.typed))
		q.typed = ""
	case key == "\x7f", key == "\b":
		_, size := utf8.DecodeLastRuneInString(q.typed)
		q.typed = q.typed[:len(q.typed)-size]
	case key == ctrlU:
		q.typed = ""
	case key >= " ":
		q.typed += key
	}
}

func (s *session) act(ctx context.Context, q *question) error {
	if q.action.Kind != review.Background {
		return s.lend(q.item, q.action)
	}
	s.busy[q.item.Key()] = q.action.Name
	s.page().show(s.fleet)
	go func() {
		err := s.Desk.Do(ctx, q.action, q.answers)
		if q.item.Run != nil && q.item.Run.Remote {
			s.SurveyLanes()
		}
		s.results <- result{q.item, q.action, err}
	}()
	return nil
}

// lend gives the terminal to an action.
func (s *session) lend(item review.Item, action review.Action) error {
	s.tty.release()
	if err := s.Desk.Attend(item, action, s.tty.in); err != nil {
		s.log = append(s.log, label{Text: err.Error(), Tone: view.Bad})
	}
	if action.Kind == review.Paged {
		s.tty.pause()
	}
	s.shown = nil
	s.show(s.Source.Fleet())
	return s.tty.take()
}

// finish notes what has come of an action. The fleet is read first, so that its task is not shown again as it was.
func (s *session) finish(r result) {
	f := s.Source.Reread()
	delete(s.busy, r.item.Key())
	s.show(f)
	if r.err != nil {
		s.log = append(s.log, label{Text: r.err.Error(), Tone: view.Bad})
		return
	}
	now := "gone"
	if run := f.Find(r.item.Key()); run != nil {
		now = run.State.Text
	}
	s.log = append(s.log, label{Text: fmt.Sprintf("%s: %s: it is now %s", r.item.ID, r.action.Name, now), Tone: view.Good})
}

// foot is the end of the screen: the latest result, the actions under way, and the keys or the line being typed.
func (s *session) foot(screen Screen) []string {
	foot := &sheet{Screen: screen}
	if len(s.log) > 0 {
		foot.wrap(plain(""), s.log[len(s.log)-1], 2)
	}
	var underWay []label
	for _, key := range slices.Sorted(maps.Keys(s.busy)) {
		underWay = append(underWay, label{Text: key + ": " + s.busy[key] + "…", Tone: view.Busy})
	}
	foot.flow(0, underWay...)
	if q := s.question; q != nil {
		foot.line(quiet(fmt.Sprintf("%s %s · enter sends · esc cancels", q.action.Name, q.item.ID)))
		foot.wrap(bold(q.action.Blanks()[len(q.answers)]+": "), plain(q.typed+"█"), 0)
	} else {
		_, actions := s.actions()
		var keys []label
		for _, action := range actions {
			keys = append(keys, plain(action.Key+" "+action.Name))
		}
		foot.flow(0, keys...)
	}
	return foot.lines[max(0, len(foot.lines)-screen.Height/2):]
}
