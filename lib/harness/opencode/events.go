package opencode

import (
	"cmp"
	"encoding/json"
	"strconv"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

// turn reads a stream that has no first event and no last, so the exit ends the turn.
type turn struct {
	session, answer, reason string
	failure                 *model.Failure // not final: after an overflow opencode compacts and goes on
	open                    wire.Calls
	refusals                wire.Refusals
}

func newTurn(req harness.Request) *turn {
	return &turn{open: wire.Calls{}, refusals: wire.Refusals{Expected: req.Permissions == model.ReadOnly}}
}

type event struct {
	Type, SessionID string
	Subagent        string // from our plugin
	Part            struct {
		Text, Tool, CallID, Reason string
		Cost                       float64
		Tokens                     struct {
			Input, Output, Reasoning int64
			Cache                    struct{ Read, Write int64 }
		}
		State struct {
			Status, Output, Error string
			Input                 json.RawMessage
			Metadata              struct{ Exit int }
		}
	}
	Error struct {
		Name string
		Data struct {
			Message, ResponseBody string
			StatusCode            int
			ResponseHeaders       map[string]string
		}
	}
}

func (o *turn) Decode(line []byte) (events []model.Event) {
	var e event
	if !wire.Parse(line, &e) {
		return wire.Say(model.Notice, string(line))
	}
	events = wire.Alive()
	if o.session == "" && e.SessionID != "" {
		o.session, events = e.SessionID, []model.Event{{Kind: model.Started, Session: e.SessionID}}
	}
	switch p := e.Part; e.Type {
	case "step_start":
		o.answer, o.reason = "", ""
	case "text":
		o.answer = p.Text
		return append(events, wire.Say(model.Text, p.Text)...)
	case "tool_start", "tool_use":
		return append(events, o.tool(e)...)
	case "step_finish":
		u := wire.Priced(model.Usage{Input: p.Tokens.Input, Output: p.Tokens.Output + p.Tokens.Reasoning, CacheRead: p.Tokens.Cache.Read, CacheWrite: p.Tokens.Cache.Write}, p.Cost)
		if e.Subagent == "" {
			u.Context = u.Tokens()
			o.reason, o.failure = p.Reason, nil
		}
		return append(events, model.Event{Kind: model.Used, Usage: u})
	case "error":
		d := e.Error.Data
		o.failure = &model.Failure{
			Message: cmp.Or(d.Message, e.Error.Name, "opencode failed"), Status: d.StatusCode,
			Code: cmp.Or(wire.ErrorCode(d.ResponseBody), e.Error.Name), RetryAfter: wire.RetryAfter(d.ResponseHeaders["retry-after"]),
		}
	}
	return events
}

var denialPattern = wire.Lazy(`^The user (rejected permission|has specified a rule)`)

// tool starts a call that it has not seen begin, since an auditor runs without our plugin.
func (o *turn) tool(e event) (events []model.Event) {
	id := e.Subagent + e.Part.CallID // Some providers number the calls of each conversation alike.
	state := e.Part.State
	if _, begun := o.open[id]; !begun {
		events = append(events, o.open.StartBy(e.Subagent, wire.NewTool(id, e.Part.Tool, state.Input)))
	}
	if e.Type == "tool_start" {
		return events
	}
	if denialPattern().MatchString(state.Error) {
		o.refusals.Refuse(o.open[id])
	}
	failed := state.Status == "error" || state.Metadata.Exit != 0
	return append(events, o.refusals.See(o.open.End(id, cmp.Or(state.Output, state.Error), failed))...)
}

var loggedErrorPattern = wire.Lazy(`message="stream error".* small=false .*error\.error=("(?:[^"\\]|\\.)*")`)

func (o *turn) DecodeStderr(line []byte) []model.Event {
	m := loggedErrorPattern().FindSubmatch(line)
	if m == nil {
		return nil
	}
	message, _ := strconv.Unquote(string(m[1]))
	return []model.Event{{Kind: model.Retry, Failure: &model.Failure{Message: cmp.Or(message, string(m[1]))}}}
}

func (o *turn) Exited(status int, stderr string) model.Event {
	switch {
	case o.failure != nil && !wire.EndedBySignal(status):
		return model.Event{Kind: model.Failed, Failure: o.failure}
	case o.failure == nil && o.reason == "stop" && (status == 0 || o.answer != ""):
		return o.refusals.LastEvent(o.answer)
	}
	return wire.ExitFailure(status, stderr)
}
