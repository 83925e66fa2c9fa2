package harness

import (
	"time"

	"fleetkit/lib/model"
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

	mood       mood
	session    string
	events     []model.Event // that no turn has passed on yet
	outcome    *model.Event  // of the latest turn; nil while that goes on
	unheard    unheard
	heardCount int    // of the messages that it has taken up
	typed      string // the latest of them
}

// hear notes that the harness has taken up a message, ours or the person's.
func (v *view) hear(text string) {
	v.unheard.heard(text)
	v.outcome, v.typed, v.heardCount = nil, text, v.heardCount+1
}

func (v *view) report(events ...model.Event) {
	for _, e := range events {
		if e.Kind == model.TurnEnd || e.Kind == model.Failed {
			v.outcome = &e
		} else {
			v.events = append(v.events, e)
		}
	}
}

func (v *view) setSession(session string) {
	if session != v.session {
		v.session = session
		v.report(model.Event{Kind: model.Started, Session: session})
	}
}

func (v *view) stillFor(d time.Duration) bool { return time.Since(v.changed) > d }
