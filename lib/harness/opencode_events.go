package harness

import (
	"cmp"
	"encoding/json"
	"strconv"

	"fleetkit/lib/model"
)

// opencodeTurn reads a stream that has no first event and no last, so the exit ends the turn.
type opencodeTurn struct {
	session, answer, reason string
	failure                 *model.Failure // not final: after an overflow opencode compacts and goes on
	open                    calls
	refusals                refusals
}

func newOpencodeTurn(req Request) *opencodeTurn {
	return &opencodeTurn{open: calls{}, refusals: refusals{expected: req.Permissions == model.ReadOnly}}
}

type opencodeEvent struct {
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

func (o *opencodeTurn) decode(line []byte) (events []model.Event) {
	var e opencodeEvent
	if !parse(line, &e) {
		return say(model.Notice, string(line))
	}
	events = alive()
	if o.session == "" && e.SessionID != "" {
		o.session, events = e.SessionID, []model.Event{{Kind: model.Started, Session: e.SessionID}}
	}
	switch p := e.Part; e.Type {
	case "step_start":
		o.answer, o.reason = "", ""
	case "text":
		o.answer = p.Text
		return append(events, say(model.Text, p.Text)...)
	case "tool_start", "tool_use":
		return append(events, o.tool(e)...)
	case "step_finish":
		u := priced(model.Usage{Input: p.Tokens.Input, Output: p.Tokens.Output + p.Tokens.Reasoning, CacheRead: p.Tokens.Cache.Read, CacheWrite: p.Tokens.Cache.Write}, p.Cost)
		if e.Subagent == "" {
			u.Context = u.Tokens()
			o.reason, o.failure = p.Reason, nil
		}
		return append(events, model.Event{Kind: model.Used, Usage: u})
	case "error":
		d := e.Error.Data
		o.failure = &model.Failure{
			Message: cmp.Or(d.Message, e.Error.Name, "opencode failed"), Status: d.StatusCode,
			Code: cmp.Or(errorCode(d.ResponseBody), e.Error.Name), RetryAfter: retryAfter(d.ResponseHeaders["retry-after"]),
		}
	}
	return events
}

var opencodeDenial = lazy(`^The user (rejected permission|has specified a rule)`)

// tool starts a call that it has not seen begin, since an auditor runs without our plugin.
func (o *opencodeTurn) tool(e opencodeEvent) (events []model.Event) {
	id := e.Subagent + e.Part.CallID // Some providers number the calls of each conversation alike.
	state := e.Part.State
	if _, begun := o.open[id]; !begun {
		events = append(events, o.open.startBy(e.Subagent, newTool(id, e.Part.Tool, state.Input)))
	}
	if e.Type == "tool_start" {
		return events
	}
	if opencodeDenial().MatchString(state.Error) {
		o.refusals.refuse(o.open[id])
	}
	failed := state.Status == "error" || state.Metadata.Exit != 0
	return append(events, o.refusals.see(o.open.end(id, cmp.Or(state.Output, state.Error), failed))...)
}

var opencodeLogged = lazy(`message="stream error".* small=false .*error\.error=("(?:[^"\\]|\\.)*")`)

func (o *opencodeTurn) decodeStderr(line []byte) []model.Event {
	m := opencodeLogged().FindSubmatch(line)
	if m == nil {
		return nil
	}
	message, _ := strconv.Unquote(string(m[1]))
	return []model.Event{{Kind: model.Retry, Failure: &model.Failure{Message: cmp.Or(message, string(m[1]))}}}
}

func (o *opencodeTurn) exited(status int, stderr string) model.Event {
	switch {
	case o.failure != nil && endingSignals[status] == "":
		return model.Event{Kind: model.Failed, Failure: o.failure}
	case o.failure == nil && o.reason == "stop" && (status == 0 || o.answer != ""):
		return o.refusals.lastEvent(o.answer)
	}
	return exitFailure(status, stderr)
}
