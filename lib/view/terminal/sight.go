package terminal

import (
	"fmt"
	"time"

	"fleetkit/lib/review"
)

// repeatWithin is longer than keyboards usually wait before a held key repeats.
const repeatWithin = 700 * time.Millisecond

// sight keeps a key from acting on what the person has not seen. The screen follows the fleet, so the
// task on it may change, or give way to another, while they read its diff or reach for the key.
type sight struct {
	known review.Sighting // what the person has turned to, or has been told is there

	lastKey  string
	lastAt   time.Time
	repeated bool
}

// hear is told of every key.
func (s *sight) hear(key string, at time.Time) {
	s.repeated = key == s.lastKey && at.Sub(s.lastAt) < repeatWithin
	s.lastKey = key
	s.lastAt = at
}

// admit says why the latest key may not act on what is shown. Having been told, the person may press it again.
func (s *sight) admit(shown review.Sighting) error {
	known := s.known
	s.known = shown
	switch {
	case s.repeated:
		return fmt.Errorf("%s: nothing was done, since the key came twice at once; press it again if you meant it", shown.Key)
	case known.Key != shown.Key:
		return fmt.Errorf("%s: nothing was done, since it has just taken the place of %s; look, and press the key again", shown.Key, known.Key)
	case known != shown:
		return errChanged(shown.Key)
	}
	return nil
}

func errChanged(key string) error {
	return fmt.Errorf("%s: nothing was done, since it has changed after it was shown; look, and press the key again", key)
}

// checkUnchanged reads a task anew just before a command acts on it. The person may have been typing
// for a while, a lane is seen only now and then, and an edit in a workspace shows in no record.
func (l Live) checkUnchanged(item review.Item) error {
	switch {
	case item.Need == nil:
		return nil
	case item.Run == nil:
	case item.Run.Remote:
		l.SurveyLanes()
	default:
		_, _ = l.Desk.Queue.TakeEdits(item.ID) // A command that needs the workspace reports what is wrong with it.
	}
	for _, now := range review.Items(l.Source.Reread()) {
		if now.Sighting() == item.Sighting() {
			return nil
		}
	}
	return errChanged(item.Key())
}
