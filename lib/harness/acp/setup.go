package acp

import (
	"cmp"
	"fmt"
	"slices"

	"fleetkit/lib/harness/jsonrpc"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

// This file is the exchange before the prompt. Each step sends one request, and names the next.

const modelNotFound = "model_not_found"

func (t *Turn) greeted(reply message) []model.Event {
	if reply.Error != nil {
		return failed(failureOf(reply.Error))
	}
	if err := reply.Result.checkVersion(); err != nil {
		return failedWith(model.StoppedEarly, err.Error())
	}
	t.speaksACP = true
	method := newSession
	if t.session != "" {
		switch can := reply.Result.AgentCapabilities; {
		case can.SessionCapabilities.Resume != nil:
			method = resumeSession
		case can.LoadSession:
			method = loadSession
		default:
			return failedWith(model.ResumeFailed, "it cannot resume a conversation")
		}
	}
	t.call(method, opening(t.session, t.dir), t.opened)
	return nil
}

func (t *Turn) opened(reply message) []model.Event {
	switch {
	case reply.Error != nil && t.session != "":
		return failedWith(model.ResumeFailed, failureOf(reply.Error).Message)
	case reply.Error != nil:
		return failed(failureOf(reply.Error))
	}
	t.session = cmp.Or(t.session, reply.Result.SessionID)
	if t.session == "" {
		return failedWith(model.StoppedEarly, "it opened a session and did not name it")
	}
	t.offer = reply.Result.offer
	started := model.Event{Kind: model.Started, Session: t.session}
	if t.req.Model == "" { // Nothing else tells which model is the default.
		started.Model = t.dialect.idOf(t.offer.model().CurrentValue)
	}
	return append([]model.Event{started}, t.chooseModel()...)
}

// chooseModel goes by what the session says that it runs, because a resumed one may keep its old
// model whatever the command line says.
func (t *Turn) chooseModel() (events []model.Event) {
	models := t.offer.model()
	choices := models.choices()
	listed := slices.IndexFunc(choices, func(c choice) bool { return t.isWanted(c.Value) })
	named := slices.ContainsFunc(choices, func(c choice) bool { return c.Name == t.req.Model })
	value := t.req.Model
	if listed >= 0 {
		value = choices[listed].Value
	} else if value != "" && len(choices) > 0 && !named {
		events = wire.Say(model.Notice, fmt.Sprintf("the harness does not list the model %q", value))
	}
	onlyByArgs := models.CurrentValue == "" && t.dialect.ModelInArgs
	switch {
	case value == "", onlyByArgs, t.isWanted(models.CurrentValue):
		return append(events, t.chooseEffort()...)
	case models.ID != "":
		t.call(setOption, params{SessionID: t.session, ConfigID: models.ID, Value: value}, t.modelChosen)
	default:
		t.call(setModel, params{SessionID: t.session, ModelID: value}, t.modelChosen)
	}
	return events
}

// isWanted reports whether the agent's name for a model is that of the request's.
func (t *Turn) isWanted(value string) bool {
	return value == t.req.Model || t.dialect.idOf(value) == t.req.Model
}

func (t *Turn) modelChosen(reply message) []model.Event {
	if reply.Error != nil {
		return t.modelRefused(reply.Error)
	}
	if reply.Result.ConfigOptions != nil { // The efforts may have changed with the model.
		t.offer = reply.Result.offer
	}
	if now := reply.Result.model().CurrentValue; now != "" && !t.isWanted(now) {
		return failedWith(modelNotFound, fmt.Sprintf("it was asked for the model %q, and took %q", t.req.Model, t.dialect.idOf(now)))
	}
	return t.chooseEffort()
}

func (t *Turn) modelRefused(e *jsonrpc.Error) []model.Event {
	switch {
	case e.Code == methodNotFound && t.dialect.ModelInArgs:
		return t.chooseEffort()
	case e.Code == methodNotFound:
		return failedWith(modelNotFound, `it cannot be given a model over ACP; put {model} in its "acp" command line in fleet.json`)
	case e.Code == loginNeeded:
		return failed(failureOf(e))
	}
	return failedWith(modelNotFound, failureOf(e).Message)
}

// chooseEffort lets the work go on without an effort that the agent does not take.
func (t *Turn) chooseEffort() []model.Event {
	efforts := t.offer.effort()
	switch {
	case t.req.Effort == "", t.dialect.EffortInArgs:
		return t.begin()
	case !slices.Contains(efforts.values(), t.req.Effort):
		return t.beginWithoutEffort("it is not offered")
	}
	t.call(setOption, params{SessionID: t.session, ConfigID: efforts.ID, Value: t.req.Effort}, t.effortChosen)
	return nil
}

func (t *Turn) effortChosen(reply message) []model.Event {
	if reply.Error != nil {
		return t.beginWithoutEffort(failureOf(reply.Error).Message)
	}
	return t.begin()
}

func (t *Turn) beginWithoutEffort(why string) []model.Event {
	notice := wire.Say(model.Notice, fmt.Sprintf("the effort %q is not applied: %s", t.req.Effort, why))
	return append(notice, t.begin()...)
}

func (t *Turn) begin() []model.Event { return t.prompt(t.req.Prompt) }
