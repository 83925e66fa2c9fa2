package acp

import (
	"cmp"
	"errors"
	"fmt"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/jsonrpc"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

const (
	// Some agents end their turn when a call is denied. They are told to go on, up to maxNudges times.
	nudge     = "That call is not allowed in this run, and nobody is there to allow it. Go on without it."
	maxNudges = 5
)

// Turn is the exchange with one process of an agent.
type Turn struct {
	jsonrpc.Peer
	dialect Dialect
	req     harness.Request
	dir     string // where the agent has started

	awaited string                      // the method whose reply is due
	then    func(message) []model.Event // reads that reply

	speaksACP bool
	session   string
	offer     offer
	prompted  bool
	aborted   bool
	nudges    int

	speech   speech
	calls    map[string]*call
	denied   bool // a call has been, since the latest prompt
	refusals wire.Refusals
	meter    meter
	failure  *model.Failure // what the agent has reported since the model last replied
	retrying *model.Failure // why it is asking the model again
}

var (
	_ harness.LiveDecoder   = (*Turn)(nil)
	_ harness.StderrDecoder = (*Turn)(nil)
)

// Launch returns a turn of an agent, to which the caller adds the command line. An isolated one
// starts in an empty directory, since the protocol cannot keep out what a project tells an agent.
func Launch(d Dialect, req harness.Request) harness.Launch {
	elsewhere, prompt := harness.StartElsewhere(req)
	req.Prompt = wire.AsMessage(prompt)
	t := &Turn{
		dialect: d, req: req, dir: cmp.Or(elsewhere, req.Dir), session: req.Session, calls: map[string]*call{},
		refusals: wire.Refusals{Expected: req.Permissions == model.ReadOnly},
		meter:    meter{meaning: d.Usage, booked: req.SessionUSD},
	}
	t.call(initialize, d.greeting(), t.greeted)
	return harness.Launch{Dir: elsewhere, Decoder: t}
}

// call sends a request. At most one is open at a time.
func (t *Turn) call(method string, params any, then func(message) []model.Event) {
	t.awaited, t.then = method, then
	t.Call(method, params)
}

func (t *Turn) prompt(text string) []model.Event {
	if t.aborted {
		return failedWith(model.Aborted, "interrupted")
	}
	t.prompted = true
	t.call(sendPrompt, params{SessionID: t.session, Prompt: []textBlock{{"text", text}}}, t.promptEnded)
	return nil
}

// Send cannot act, because a second prompt would cancel the first.
func (*Turn) Send(string) error { return errors.ErrUnsupported }

// SetModel cannot act, because the protocol does not say that a prompt under way would follow.
func (*Turn) SetModel(string, string) error { return errors.ErrUnsupported }

// Abort cancels the prompt, or keeps it from being sent.
func (t *Turn) Abort() {
	t.aborted = true
	if t.prompted {
		t.Notify(cancelPrompt, params{SessionID: t.session})
	}
}

// Decode reads one line from the agent.
func (t *Turn) Decode(line []byte) []model.Event {
	var m message
	switch {
	case !wire.Parse(line, &m):
		return wire.Say(model.Notice, string(line))
	case m.IsRequest():
		return t.requested(m, line)
	case m.answers(t.awaited):
		events := t.adopt(t.dialect.Events(line))
		return append(events, t.then(m)...)
	case m.IsReply():
		return wire.Say(model.Notice, string(line))
	case !t.prompted:
		return nil
	}
	return t.notified(m, t.dialect.Events(line))
}

// DecodeStderr passes on what the dialect finds there. Lines of stderr come in no fixed order with
// those of stdout, so they change nothing of what we know of the turn.
func (t *Turn) DecodeStderr(line []byte) []model.Event { return t.dialect.Stderr(line) }

func (t *Turn) requested(m message, line []byte) []model.Event {
	if m.Method == "session/request_permission" {
		return t.askedPermission(m)
	}
	t.Decline(m.ID)
	if found := t.dialect.Events(line); len(found) > 0 {
		return t.adopt(found)
	}
	return wire.Say(model.Notice, "declined the harness's request "+m.Method)
}

func (t *Turn) promptEnded(reply message) []model.Event {
	events := append(t.endSpeech(), t.meter.settle(reply.Result.Usage)...)
	stop := reply.Result.StopReason
	ordinary := stop == "end_turn" || stop == "cancelled"
	switch {
	case reply.Error != nil:
		return append(events, failed(failureOf(reply.Error))...)
	case t.failure != nil || t.retrying != nil:
		return append(events, failed(cmp.Or(t.failure, t.retrying))...)
	case stop == "end_turn" && t.speech.answer != "":
		return append(events, t.refusals.LastEvent(t.speech.answer))
	case ordinary && t.denied && t.nudges < maxNudges:
		t.nudges++
		t.denied = false
		return append(events, t.prompt(nudge)...)
	case ordinary && t.denied:
		return append(events, wire.Failed(model.Denied, "the agent kept stopping at calls that its permissions deny; use a level that allows them"))
	case stop == "cancelled" && !t.aborted: // An agent that catches a signal may end its turn like this.
		return append(events, wire.Signalled(0))
	case stop == "refusal":
		return append(events, wire.Failed("content_filter", "the model refused to go on"))
	}
	return append(events, wire.Failed(model.StoppedEarly, fmt.Sprintf("the harness ended its turn without a full answer, for the reason %q", stop)))
}

// Exited describes an agent that has gone before it answered.
func (t *Turn) Exited(status int, stderr string) model.Event {
	if t.speaksACP {
		return wire.ServerExitFailure(status, stderr)
	}
	if status == 0 {
		return wire.ExitFailure(status, "it never answered in ACP; check its command line\n"+stderr)
	}
	return wire.ExitFailure(status, stderr)
}

func failed(f *model.Failure) []model.Event { return []model.Event{{Kind: model.Failed, Failure: f}} }

func failedWith(code, message string) []model.Event { return []model.Event{wire.Failed(code, message)} }
