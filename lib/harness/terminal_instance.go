package harness

import (
	"cmp"
	"sync"
	"time"
)

// instance is one process of an interactive harness.
type instance struct {
	terminal *Terminal
	harness  string
	account  string
	req      Request
	launch   TerminalLaunch
	acted    chan struct{} // see Terminal.PersonActed
	exited   chan struct{} // closed when the process has gone and its last output is read
	nudge    chan struct{} // wakes watch
	typing   sync.Mutex    // held while a message is on its way

	mu sync.Mutex
	View
	looked      chan struct{} // closed at the next look
	since       time.Time     // when the state last changed
	waiters     int           // how many calls of await are in progress
	inTurn      bool
	begun       bool      // a turn that we did not start is under way, or has been
	claimed     bool      // the next turn of ours joins that one
	commanded   time.Time // when we last typed a command, or the interrupt key
	interrupted time.Time // when the last turn was interrupted, if nothing has been sent since
}

func newInstance(t *Terminal, h *Harness, req Request, l TerminalLaunch, pane Pane) *instance {
	return &instance{
		terminal: t, harness: h.Name, account: h.Account, req: req, launch: l, View: View{pane: pane, changed: time.Now()},
		acted: make(chan struct{}, 1), exited: make(chan struct{}), nudge: make(chan struct{}, 1), looked: make(chan struct{}),
	}
}

// suits reports whether a turn can be taken by this process, of which there may be none.
func (s *instance) suits(h *Harness, req Request) bool {
	if s == nil {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.harness != h.Name || s.account != h.Account || s.req.Model != req.Model || s.req.Effort != req.Effort || s.req.Permissions != req.Permissions {
		return false
	}
	if s.claimed {
		return true
	}
	return !closed(s.exited) && cmp.Or(s.session, s.req.Session) == req.Session
}

// watch looks at the harness until it has gone. Every change of state shows on the screen, so
// there is nothing to look for between turns unless something has just been drawn.
func (s *instance) watch() {
	const (
		pace         = 50 * time.Millisecond // between looks
		afterDrawing = 3 * time.Second       // for how long the looks go on after something was drawn
	)
	defer close(s.exited)
	defer s.launch.inheritance.settle()
	for drawn := time.Now(); ; time.Sleep(pace) {
		gone := closed(s.pane.Done())
		wanted := s.look()
		if gone {
			return
		}
		var again <-chan time.Time
		if wanted || time.Since(drawn) < afterDrawing {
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
func (s *instance) look() (wanted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if screen := s.pane.Screen(); screen != s.Screen {
		if words(screen) != words(s.Screen) {
			s.changed = time.Now()
		}
		s.Screen = screen
		s.terminal.OnScreen(screen)
	}
	was, heardCount := s.State, s.heardCount
	s.launch.Observe(&s.View)
	if s.State != was {
		s.since = time.Now()
	}
	// Where nothing tells what the harness is doing, any typing may have begun a turn.
	typedBlind := s.State == StateUnknown && s.pane.Touched().After(s.interrupted)
	if !s.inTurn && (s.State == StateBusy || s.heardCount > heardCount || typedBlind) {
		s.begun = true
		signal(s.acted)
	}
	close(s.looked)
	s.looked = make(chan struct{})
	return s.waiters > 0
}

// await calls done, under the lock, after each look. It gives up when the harness has gone or cancel is closed.
func (s *instance) await(cancel <-chan struct{}, done func() bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.waiters++
	defer func() { s.waiters-- }()
	signal(s.nudge)
	for !closed(cancel) {
		over := closed(s.exited)
		if ok := done(); ok || over {
			return ok
		}
		looked := s.looked
		s.mu.Unlock()
		select {
		case <-looked:
		case <-s.exited:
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
