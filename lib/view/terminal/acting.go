package terminal

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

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

// result is what has come of an action.
type result struct {
	*question
	err error
}

// hear acts on the keys that have come at once. Once one has begun an action, the rest were typed before
// the next task could be seen, and are dropped.
func (s *session) hear(ctx context.Context, keys []string) error {
	for _, key := range keys {
		s.sight.hear(key, time.Now())
		switch {
		case key == ansi.BracketedPasteStart, key == ansi.BracketedPasteEnd:
			s.pasting = key == ansi.BracketedPasteStart
		case s.question != nil:
			if cancelled := s.question.press(key, s.pasting); cancelled {
				s.question = nil
			}
		case !s.pasting:
			s.press(key)
		}
		if q := s.question; q != nil && q.answered() {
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
	if i := slices.IndexFunc(actions, func(a review.Action) bool { return a.Key == key }); i >= 0 {
		s.choose(item, actions[i])
		return
	}
	before := s.inSight()
	_, watching := s.page().(*watch)
	switch {
	case key == ctrlC:
		s.pages = nil
	case key == "v" && watching:
		s.pages = append(s.pages, s.review())
		s.page().show(s.fleet)
	case s.page().press(key, Measure(s.Out)):
		s.pages = s.pages[:len(s.pages)-1]
	}
	if s.inSight() != before {
		s.turn()
	}
}

// choose begins an action. One that takes the terminal decides nothing, so it is never refused.
func (s *session) choose(item review.Item, action review.Action) {
	if err := s.sight.admit(item.Sighting()); err != nil && action.Kind == review.Background {
		s.latest = label{Text: err.Error(), Tone: view.Warn}
		return
	}
	s.latest = label{}
	s.question = newQuestion(item, action, s.unsent[draftOf(item, action)])
}

// inSight is the zero value when no task is shown.
func (s *session) inSight() review.Sighting {
	if len(s.pages) > 0 {
		if item, ok := s.page().subject(); ok {
			return item.Sighting()
		}
	}
	return review.Sighting{}
}

// turn notes that what is shown now is the person's own doing, and so no surprise to them.
func (s *session) turn() { s.sight.known = s.inSight() }

// actions returns the task in sight, and what may be done to it now.
func (s *session) actions() (review.Item, []review.Action) {
	item, ok := s.page().subject()
	if !ok || s.busy[item.Key()] != "" {
		return item, nil
	}
	return item, s.Desk.Actions(item)
}

func (s *session) act(ctx context.Context, q *question) error {
	if q.action.Kind != review.Background {
		return s.lend(q.item, q.action)
	}
	s.busy[q.item.Key()] = q.action.Name
	s.page().show(s.fleet)
	s.turn()
	go func() {
		err := s.checkUnchanged(q.item)
		if err == nil {
			err = s.Desk.Do(ctx, q.action, q.words)
		}
		if err != nil && ctx.Err() != nil {
			err = fmt.Errorf("%s: %s: it was interrupted; control status %s shows how far it has got", q.item.Key(), q.action.Name, q.item.ID)
		}
		if q.item.Run != nil && q.item.Run.Remote {
			s.SurveyLanes()
		}
		s.results <- result{q, err}
	}()
	return nil
}

// lend gives the terminal to an action.
func (s *session) lend(item review.Item, action review.Action) error {
	s.tty.release()
	if err := s.Desk.Attend(item, action, s.tty.in); err != nil {
		s.note(label{Text: err.Error(), Tone: view.Bad})
	}
	if action.Kind == review.Paged {
		s.tty.pause()
	}
	s.shown = nil
	s.show(s.Source.Fleet())
	if action.Kind == review.Shell {
		s.turnIfShown(item)
	}
	return s.tty.take()
}

func (s *session) turnIfShown(item review.Item) {
	if s.inSight().Key == item.Key() {
		s.turn()
	}
}

// finish notes what has come of an action. The fleet is read first, so that its task is not shown again as it was.
func (s *session) finish(r result) {
	f := s.Source.Reread()
	delete(s.busy, r.item.Key())
	s.show(f)
	s.turnIfShown(r.item)
	if r.err != nil {
		s.unsent[draftOf(r.item, r.action)] = r.words
		s.note(label{Text: r.err.Error(), Tone: view.Bad})
		return
	}
	delete(s.unsent, draftOf(r.item, r.action))
	s.note(label{Text: fmt.Sprintf("%s: %s: it is now %s", r.item.ID, r.action.Name, standingNow(f.Find(r.item.Key()))), Tone: view.Good})
}

// standingNow includes what a landing has had to say, since the command's own output is not shown.
func standingNow(r *view.Run) string {
	switch {
	case r == nil:
		return "gone"
	case r.Task.IsLanded():
		return view.Join("; ", r.State.Text, strings.Join(r.Task.Landed.Notes, "; "))
	}
	return r.State.Text
}

func (s *session) note(outcome label) {
	s.log = append(s.log, outcome)
	s.latest = outcome
}

// foot is the end of the screen: the latest result, the actions under way, and the keys or the line being typed.
func (s *session) foot(screen Screen) []string {
	foot := &sheet{Screen: screen}
	if s.latest.Text != "" {
		foot.wrap(plain(""), s.latest, 3)
	}
	var underWay []label
	for _, key := range slices.Sorted(maps.Keys(s.busy)) {
		underWay = append(underWay, label{Text: key + ": " + s.busy[key] + "…", Tone: view.Busy})
	}
	foot.flow(0, underWay...)
	if s.question != nil {
		s.question.draw(foot)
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
