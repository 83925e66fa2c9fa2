package view

import (
	"cmp"
	"slices"
	"time"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// Level is how much an event matters.
type Level string

// The levels.
const (
	Info    Level = "info"
	Warning Level = "warn"
	Error   Level = "error"
)

// Levels lists the levels, the least first.
var Levels = []Level{Info, Warning, Error}

// UnmarshalText accepts the levels.
func (l *Level) UnmarshalText(text []byte) error { return jsonx.OneOf(l, text, Levels...) }

// Event is one line of the activity log.
type Event struct {
	N     int // its place in the ledger
	At    time.Time
	Level Level
	Task  string
	What  Label
	Text  string
}

func eventOf(n int, e ledger.Entry) Event {
	who := model.Member{Harness: e.Harness, Model: e.Model}.String()
	level := Info
	what := Label{Text: string(e.Kind)}
	text := Join(": ", who, e.Message)
	switch {
	case e.Kind == ledger.Route && e.Status != "":
		level = Warning
		what = routeLabel(e.Status)
		text = e.Message
	case e.Kind == ledger.Attempt && e.Message != "":
		level, what = Error, Label{string(e.Purpose) + " failed", Bad}
	case e.Kind == ledger.Attempt:
		what.Text, text = string(e.Purpose), Join(" · ", who, Cost(e.Usage))
	case e.Kind == ledger.Fallback:
		level = Warning
		what.Tone = Warn
		text = Join(" after ", "to "+who, e.Message)
	case e.Kind == ledger.Kill:
		level, what = Error, Label{"killed", Bad}
	case e.Kind == ledger.Verdict:
		what = VerdictLabel(e.Verdict)
		if e.Verdict != task.Approved {
			level = Warning
		}
	case e.Kind == ledger.Landing:
		what, text = Label{"landed", Good}, Join(" ", Short(e.Commit), e.Message)
	}
	return Event{n, e.At, level, e.Task, what, Gist(text)}
}

// maxEvents is how many are kept of each level, so that routine work does not push an error out.
const maxEvents = 100

// digest is what the views want of the whole ledger.
type digest struct {
	lines  int
	recent map[Level][]Event
	spent  Spending
	worth  worth
	day    time.Time // when today began
}

func newDigest() *digest {
	return &digest{recent: map[Level][]Event{}, day: midnight(0)}
}

func (d *digest) add(e ledger.Entry) {
	d.lines++
	d.worth.add(e)
	event := eventOf(d.lines, e)
	kept := d.recent[event.Level]
	d.recent[event.Level] = append(kept[max(0, len(kept)+1-maxEvents):], event)
	if e.Kind == ledger.Attempt {
		by := model.Member{Harness: e.Harness, Model: e.Served()}
		d.spent.add(e.Role, by, e.Usage, !e.At.Before(d.day))
	}
}

// events returns those that are kept, newest first.
func (d *digest) events() []Event {
	all := slices.Concat(d.recent[Info], d.recent[Warning], d.recent[Error])
	slices.SortFunc(all, func(a, b Event) int { return cmp.Compare(b.N, a.N) })
	return all
}

// Activity returns at most n of the newest events of a level or above.
func (f *Fleet) Activity(least Level, n int) []Event {
	var found []Event
	for _, e := range f.events {
		if len(found) < min(n, maxEvents) && slices.Index(Levels, e.Level) >= slices.Index(Levels, least) {
			found = append(found, e)
		}
	}
	return found
}
