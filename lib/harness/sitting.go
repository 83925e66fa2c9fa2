package harness

import (
	"cmp"
	"sync"
	"time"
)

// sitting is one process of an interactive harness.
type sitting struct {
	desk    *Terminal
	harness string
	req     Request
	seat    seat
	stirred chan struct{}
	left    chan struct{}
	nudge   chan struct{} // wakes watch
	typing  sync.Mutex    // held while a message is on its way

	mu sync.Mutex
	view
	looked      chan struct{} // closed at the next look
	since       time.Time     // of the mood
	waiters     int
	inTurn      bool
	begun       bool // a turn that we did not start is under way, or has been
	claimed     bool
	interrupted time.Time // when the last turn was interrupted, if nothing has been sent since
}

func newSitting(d *Terminal, h *Harness, req Request, seat seat, pane Pane) *sitting {
	return &sitting{
		desk: d, harness: h.Name, req: req, seat: seat, view: view{pane: pane, changed: time.Now()},
		stirred: make(chan struct{}, 1), left: make(chan struct{}), nudge: make(chan struct{}, 1), looked: make(chan struct{}),
	}
}

// suits reports whether a turn can be taken by this process, of which there may be none.
func (s *sitting) suits(h *Harness, req Request) bool {
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.harness == h.Name && s.req.Model == req.Model && s.req.Effort == req.Effort && s.req.Permissions == req.Permissions &&
		(s.claimed || !closed(s.left) && cmp.Or(s.session, s.req.Session) == req.Session)
}

// watch looks at the harness until it has gone. Every change of state shows on the screen, so
// there is nothing to look for between turns unless something has just been drawn.
func (s *sitting) watch() {
	const pace, afterglow = 50 * time.Millisecond, 3 * time.Second
	defer close(s.left)
	for drawn := time.Now(); ; time.Sleep(pace) {
		gone := closed(s.pane.Done())
		wanted := s.look()
		if gone {
			return
		}
		var again <-chan time.Time
		if wanted || time.Since(drawn) < afterglow {
			again = time.After(pace)
		}
		select {
		case <-s.pane.Drawn():
			drawn = time.Now()
		case <-s.pane.Done():
		case <-s.nudge:
		case <-again:
		}
	}
}

// look reads the harness's state, and reports whether anybody is waiting on that.
func (s *sitting) look() (wanted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if screen := s.pane.Screen(); screen != s.screen {
		if words(screen) != words(s.screen) {
			s.changed = time.Now()
		}
		s.screen = screen
		s.desk.OnScreen(screen)
	}
	was, heardCount := s.mood, s.heardCount
	if s.seat.observe(&s.view); s.mood != was {
		s.since = time.Now()
	}
	if !s.inTurn && (s.mood == busy || s.heardCount > heardCount || s.mood == opaque && s.pane.Touched().After(s.interrupted)) {
		s.begun = true
		signal(s.stirred)
	}
	close(s.looked)
	s.looked = make(chan struct{})
	return s.waiters > 0
}

// await calls done, under the lock, after each look. It gives up when the harness has gone or cancel is closed.
func (s *sitting) await(cancel <-chan struct{}, done func() bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiters++
	defer func() { s.waiters-- }()
	for signal(s.nudge); !closed(cancel); {
		over := closed(s.left)
		if ok := done(); ok || over {
			return ok
		}
		looked := s.looked
		s.mu.Unlock()
		select {
		case <-looked:
		case <-s.left:
		case <-cancel:
		}
		s.mu.Lock()
	}
	return false
}

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
