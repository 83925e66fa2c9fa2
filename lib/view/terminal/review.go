package terminal

import (
	"fmt"
	"slices"

	"fleetkit/lib/review"
	"fleetkit/lib/view"
)

// reviewing shows what needs a person, one task at a time.
type reviewing struct {
	facts func(review.Item) []view.Fact
	busy  map[string]string // the session's, whose tasks are out of sight meanwhile

	fleet   *view.Fleet
	left    []review.Item     // The first is in sight.
	skipped []review.Sighting // Each comes back if it changes.
	scroll  int
}

func (s *session) review() *reviewing { return &reviewing{facts: s.Desk.Facts, busy: s.busy} }

// show keeps the task in sight there, however urgent another has become, since a key may be on its way.
func (r *reviewing) show(f *view.Fleet) {
	current, _ := r.subject()
	r.fleet = f
	r.left = slices.DeleteFunc(review.Items(f), func(item review.Item) bool {
		return r.busy[item.Key()] != "" || slices.Contains(r.skipped, item.Sighting())
	})
	if current.ID == "" || !r.bringForward(current.Key()) {
		r.scroll = 0
	}
}

func (r *reviewing) bringForward(key string) (found bool) {
	i := slices.IndexFunc(r.left, func(item review.Item) bool { return item.Key() == key })
	if i >= 0 {
		r.left = slices.Concat(r.left[i:i+1], r.left[:i], r.left[i+1:])
	}
	return i >= 0
}

func (r *reviewing) subject() (review.Item, bool) {
	if len(r.left) == 0 {
		return review.Item{}, false
	}
	return r.left[0], true
}

// finished is false while an action is under way, since its task may come back.
func (r *reviewing) finished() bool { return len(r.left) == 0 && len(r.busy) == 0 }

func (r *reviewing) press(key string, screen Screen) (quit bool) {
	switch {
	case key == "q":
		return true
	case key == "n" && len(r.left) > 0:
		r.skipped = append(r.skipped, r.left[0].Sighting())
		r.show(r.fleet)
	case key == "p" && len(r.skipped) > 0:
		last := len(r.skipped) - 1
		previous := r.skipped[last]
		r.skipped = r.skipped[:last]
		r.show(r.fleet)
		r.bringForward(previous.Key)
		r.scroll = 0
	default:
		r.scroll += movement(key, screen)
	}
	return false
}

func (r *reviewing) draw(screen Screen) []string {
	s := &sheet{Screen: screen}
	if item, ok := r.subject(); ok {
		need := item.Need
		s.flow(0, bold(item.Key()), label{Text: need.What.Text + " for " + view.Ago(need.Since), Tone: need.What.Tone})
		s.wrap(plain(""), bold(need.Title), 2)
		s.command(need.Command)
		s.gap()
		for _, fact := range r.facts(item) {
			s.wrap(quiet(pad(fact.Name)), fact.Label, 0)
		}
	} else {
		s.line(plain("That was the last. What is under way may yet need you."))
	}
	end := len(s.lines) - screen.Height + 1
	r.scroll = max(0, min(r.scroll, end))
	place := fmt.Sprintf("%d left", len(r.left))
	if r.scroll < end {
		place += " · ↓ more"
	}
	return framed(screen, s.lines[r.scroll:], place+" · n skip · p back · q quit")
}
