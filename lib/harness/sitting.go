package harness

import (
	"cmp"
	"strings"
	"sync"
	"time"
)

// observer reads a harness's state from the most reliable source that it has.
type observer interface {
	// observe brings v up to date.
	observe(v *view)
}

// mood is what a harness is doing.
type mood int

const (
	booting   mood = iota // it cannot take a message yet
	resting               // it waits for one
	busy                  // it is at work, and takes more
	lingering             // it waits for one, but a background task of its own is running
	asking                // it shows a dialog
	opaque                // nothing tells us
)

// view is what is known of a harness at its desk.
type view struct {
	pane    Pane
	screen  string
	changed time.Time // when its words last did; a clock or a spinner has none
	pasted  string    // by us, most lately

	mood    mood
	session string
	events  []Event // that no turn has passed on yet
	outcome *Event  // of the latest turn; nil while that goes on
	unheard unheard
	hearing int    // counts the messages that it has taken up
	typed   string // the latest of them
}

// hear notes that the harness has taken up a message, ours or the person's.
func (v *view) hear(text string) {
	v.unheard.heard(text)
	v.outcome, v.typed, v.hearing = nil, text, v.hearing+1
}

func (v *view) report(events ...Event) {
	for _, e := range events {
		if e.Kind == TurnEnd || e.Kind == Failed {
			v.outcome = &e
		} else {
			v.events = append(v.events, e)
		}
	}
}

func (v *view) name(session string) {
	if session != v.session {
		v.session = session
		v.report(Event{Kind: Started, Session: session})
	}
}

func (v *view) stillFor(d time.Duration) bool { return time.Since(v.changed) > d }

// sitting is one process of an interactive harness.
type sitting struct {
	desk    *Desk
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
	interrupted time.Time // when the last turn was, if nothing has been sent since
}

func newSitting(d *Desk, h *Harness, req Request, seat seat, pane Pane) *sitting {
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
		s.desk.Show(screen)
	}
	was, hearing := s.mood, s.hearing
	if s.seat.observe(&s.view); s.mood != was {
		s.since = time.Now()
	}
	if !s.inTurn && (s.mood == busy || s.hearing > hearing || s.mood == opaque && s.pane.Touched().After(s.interrupted)) {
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

// lastLines returns the last n lines of a screen that are not blank.
func lastLines(screen string, n int) []string {
	lines := strings.FieldsFunc(screen, func(r rune) bool { return r == '\n' })
	return lines[max(0, len(lines)-n):]
}
