package ask

import (
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/home"
	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// rig is a run whose harnesses "one" and "two" play back events, for the orders of events
// that a real CLI cannot be made to show on demand.
type rig struct {
	*testing.T
	home    *home.Home
	chain   []model.Member
	journal memory
	adjust  func(*Asker)

	plays map[string][][]model.Event // by model, one for each start; the last one repeats
	asked []harness.Request
}

func newRig(t *testing.T, settings string, chain ...string) *rig {
	h, err := home.Find(t.TempDir())
	check(t, err)
	const agent = `{"headless": ["true"], "resume": ["{session}"], "events": "."}`
	if !strings.Contains(settings, `"recovery"`) {
		settings += `, "recovery": {"pause": "0s"}`
	}
	config := `{"harnesses": {"one": ` + agent + `, "two": ` + agent + `}` + settings + `}`
	check(t, disk.Write(h.Config("fleet.json"), []byte(config), 0o600))
	r := &rig{T: t, home: h, plays: map[string][][]model.Event{}, adjust: func(*Asker) {}}
	for _, name := range chain {
		agent, id, _ := strings.Cut(name, ":")
		r.chain = append(r.chain, model.Member{Harness: agent, Model: id})
	}
	return r
}

// sibling returns another run in the same home.
func (r *rig) sibling() *rig {
	return &rig{T: r.T, home: r.home, chain: r.chain, plays: map[string][][]model.Event{}, adjust: r.adjust}
}

func (r *rig) play(id string, events ...model.Event) {
	r.plays[id] = append(r.plays[id], events)
}

// asker returns a new Asker, as each supervisor of a run makes its own.
func (r *rig) asker() *Asker {
	a := &Asker{Home: r.home, Task: "t", Chain: r.chain, Journal: &r.journal, Open: r.open, Handover: func() string { return "HANDOVER" }}
	r.adjust(a)
	return a
}

func (r *rig) turn(text string) (Reply, error) {
	return r.asker().Turn(r.Context(), Prompt{Text: text, Purpose: task.Work})
}

// answers takes a turn that must succeed after asking the given models.
func (r *rig) answers(text string, models ...string) {
	r.Helper()
	r.asked = nil
	_, err := r.turn(text)
	check(r.T, err)
	r.hasAsked(models...)
}

// fails takes a turn that must fail with the code after asking the given models.
func (r *rig) fails(code string, models ...string) {
	r.Helper()
	r.asked = nil
	if _, err := r.turn("BRIEF"); !fault.Is(err, fault.Code(code)) {
		r.Fatalf("got %v, want a failure with the code %s", err, code)
	}
	r.hasAsked(models...)
}

func (r *rig) hasAsked(want ...string) {
	r.Helper()
	var got []string
	for _, req := range r.asked {
		got = append(got, req.Model)
	}
	if !slices.Equal(got, want) {
		r.Fatalf("asked %q, want %q", got, want)
	}
}

// told asserts the session of the nth request, and what its prompt holds or, after "!", lacks.
func (r *rig) told(n int, session string, texts ...string) {
	r.Helper()
	req := r.asked[n]
	if req.Session != session {
		r.Errorf("request %d is in session %q, want %q", n, req.Session, session)
	}
	for _, text := range texts {
		if text, lacks := strings.CutPrefix(text, "!"); strings.Contains(req.Prompt, text) == lacks {
			r.Errorf("request %d: want %q to be present: %v; the prompt is %q", n, text, !lacks, req.Prompt)
		}
	}
}

func (r *rig) ledger(kind ledger.Kind) (entries []ledger.Entry) {
	_, err := ledger.Read(r.home, 0, func(e ledger.Entry) error {
		if e.Kind == kind {
			entries = append(entries, e)
		}
		return nil
	})
	check(r.T, err)
	return entries
}

func (r *rig) clearCooldowns() { check(r.T, os.Remove(r.home.State("cooldowns.json"))) }

func (r *rig) open(_ *harness.Harness, req harness.Request) (harness.Conversation, error) {
	r.asked = append(r.asked, req)
	events := []model.Event{done("ok")}
	if plays := r.plays[req.Model]; len(plays) > 0 {
		events = plays[0]
		if len(plays) > 1 {
			r.plays[req.Model] = plays[1:]
		}
	}
	p := &playback{events: make(chan model.Event), closed: make(chan struct{})}
	go func() {
		defer close(p.events)
		for _, e := range events {
			p.events <- e
			if e.Kind == model.TurnEnd || e.Kind == model.Failed {
				return
			}
		}
		<-p.closed
		p.events <- failure("exited with status 143")
	}()
	return p, nil
}

// playback sends its events. If they do not end the turn, it then hangs until it is closed.
type playback struct {
	events chan model.Event
	closed chan struct{}
	once   sync.Once
}

func (p *playback) Events() <-chan model.Event    { return p.events }
func (p *playback) Send(string) error             { return errors.ErrUnsupported }
func (p *playback) SetModel(string, string) error { return errors.ErrUnsupported }
func (p *playback) Interrupt() error              { p.Close(); return nil }
func (p *playback) Close()                        { p.once.Do(func() { close(p.closed) }) }
func (p *playback) Roots() []proc.ID              { return nil }

func session(id string) model.Event { return model.Event{Kind: model.Started, Session: id} }
func done(text string) model.Event  { return model.Event{Kind: model.TurnEnd, Text: text} }

func failure(message string) model.Event {
	return model.Event{Kind: model.Failed, Failure: &model.Failure{Message: message}}
}

func retry(message string) model.Event {
	return model.Event{Kind: model.Retry, Failure: &model.Failure{Message: message}}
}

func tool(effect model.Effect, output string) model.Event {
	return model.Event{Kind: model.ToolEnd, Tool: &model.Tool{Name: "tool", Effect: effect, Output: output}}
}

func tokens(n int64) model.Event {
	return model.Event{Kind: model.Used, Usage: &model.Usage{Output: n}}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (r *rig) index(text string) {
	check(r.T, disk.Write(r.home.Config("model-index.json"), []byte(text), 0o600))
}
