package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"fleetkit/lib/model"
)

// piTurn speaks the RPC of pi, and of omp, which is a fork of it.
type piTurn struct {
	outbox
	fork    bool // it is omp
	open    calls
	unheard unheard
	effort  string    // to set once a change of model is confirmed, which resets it
	last    piMessage // the latest from the assistant
}

type piCommand struct {
	ID        string `json:"id,omitzero"`
	Type      string `json:"type"`
	Message   string `json:"message,omitzero"`
	WhenBusy  string `json:"streamingBehavior,omitzero"`
	Provider  string `json:"provider,omitzero"`
	ModelID   string `json:"modelId,omitzero"`
	Level     string `json:"level,omitzero"`
	Cancelled bool   `json:"cancelled,omitzero"`
}

type piEvent struct {
	Type, ID, Method       string
	Command, Error         string
	Success                bool
	Data                   struct{ SessionID, Disposition string }
	Message                piMessage
	ToolCallID, ToolName   string
	Args                   json.RawMessage
	IsError                bool
	ErrorMessage, From, To string
	DelayMs                float64
	IsTerminal             *bool
	Result                 struct {
		Content blocks
		Usage   *piUsage
	}
	Payload struct { // of a subagent of omp
		ID    string
		Event *piEvent
	}
}

type piMessage struct {
	Role, Provider, Model, ResponseModel string
	Content                              blocks
	Usage                                piUsage
	StopReason, ErrorMessage             string
	ErrorStatus                          int
}

type piUsage struct {
	Input, Output, CacheRead, CacheWrite int64
	Cost                                 struct{ Total float64 }
}

func newPiTurn(req Request, fork bool) *piTurn {
	p := &piTurn{fork: fork, open: calls{}}
	p.post(piCommand{Type: "get_state"})
	if fork {
		p.post(piCommand{Type: "set_subagent_subscription", Level: "events"})
	}
	_ = p.send(req.Prompt)
	return p
}

// send uses prompt and not steer, which would only queue a message that came as the agent went idle.
func (p *piTurn) send(text string) error {
	p.post(piCommand{Type: "prompt", Message: p.unheard.add(text), WhenBusy: "steer"})
	return nil
}

func (p *piTurn) setModel(model, effort string) error {
	provider, id, qualified := strings.Cut(model, "/")
	if !qualified {
		return errors.ErrUnsupported // only the command line resolves a bare id
	}
	p.effort = effort
	p.post(piCommand{Type: "set_model", Provider: provider, ModelID: id})
	return nil
}

func (p *piTurn) abort() {
	p.unheard = nil
	p.post(piCommand{Type: "abort"})
}

func (p *piTurn) decode(line []byte) []model.Event {
	var e piEvent
	if !parse(line, &e) {
		return say(model.Notice, string(line))
	}
	switch e.Type {
	case "response":
		return p.response(e)
	case "message_end":
		return p.message(e.Message)
	case "tool_execution_start", "tool_execution_end":
		return p.tool("", e)
	case "subagent_event":
		return p.subagent(e.Payload.ID, e.Payload.Event)
	case "auto_retry_start":
		f := piFailure(e.ErrorMessage, 0)
		f.RetryAfter = max(f.RetryAfter, milliseconds(e.DelayMs))
		return []model.Event{{Kind: model.Retry, Failure: f}}
	case "compaction_end", "auto_compaction_end":
		if e.Result.Usage != nil {
			return append(say(model.Notice, "compacted the conversation"), model.Event{Kind: model.Used, Usage: e.Result.Usage.usage()})
		}
	case "retry_fallback_applied":
		return say(model.Notice, "the harness moved from "+e.From+" to "+e.To)
	case "extension_ui_request":
		if e.Method == "select" || e.Method == "confirm" || e.Method == "input" || e.Method == "editor" {
			p.post(piCommand{Type: "extension_ui_response", ID: e.ID, Cancelled: true})
			return say(model.Notice, "cancelled an extension's dialog, as nobody is there to answer it")
		}
	case "agent_settled": // pi's agent_end may be followed by a retry or a compaction
		return p.settle()
	case "agent_end":
		if p.fork && (e.IsTerminal == nil || *e.IsTerminal) {
			return p.settle()
		}
	}
	return alive()
}

func (p *piTurn) tool(subagent string, e piEvent) []model.Event {
	id := subagent + e.ToolCallID // Some providers number the calls of each conversation alike.
	if e.Type == "tool_execution_end" {
		return p.open.end(id, e.Result.Content.text(), e.IsError)
	}
	return []model.Event{p.open.startBy(subagent, newTool(id, e.ToolName, e.Args))}
}

// subagent passes on a subagent's calls and usage. Its words and its failures are for the agent to deal with.
func (p *piTurn) subagent(id string, e *piEvent) []model.Event {
	switch {
	case e == nil:
	case e.Type == "tool_execution_start" || e.Type == "tool_execution_end":
		return p.tool(id, *e)
	case e.Type == "message_end" && e.Message.Role == "assistant":
		return []model.Event{{Kind: model.Used, Usage: e.Message.Usage.usage()}}
	}
	return alive()
}

func (p *piTurn) response(e piEvent) []model.Event {
	switch {
	case !e.Success && (e.Command == "prompt" || e.Command == "set_model"):
		return []model.Event{failed("", e.Error)}
	case !e.Success:
		return say(model.Notice, e.Error)
	case e.Command == "get_state":
		return []model.Event{{Kind: model.Started, Session: e.Data.SessionID}}
	case e.Command == "set_model" && p.effort != "":
		p.post(piCommand{Type: "set_thinking_level", Level: p.effort})
	case e.Data.Disposition == "handled":
		return []model.Event{failed(model.StoppedEarly, "an extension took the message, and the model never saw it")}
	}
	return nil
}

func (p *piTurn) message(m piMessage) []model.Event {
	if m.Role == "user" {
		p.unheard.heard(m.Content.text())
	}
	if m.Role != "assistant" {
		return nil
	}
	p.last = m
	used := model.Event{Kind: model.Used, Usage: m.Usage.usage()}
	used.Usage.Context = used.Usage.Tokens()
	if m.StopReason == "error" || m.StopReason == "aborted" {
		if used.Usage.Tokens() == 0 {
			return nil
		}
	} else if !p.fork { // pi adds responseModel when the server names another; omp never looks
		used.Model = m.Provider + "/" + cmp.Or(m.ResponseModel, m.Model)
	}
	return append(say(model.Text, m.Content.text()), used)
}

// settle judges the turn by its last message, since pi exits 0 whatever happened.
func (p *piTurn) settle() []model.Event {
	switch m := p.last; {
	case m.StopReason == "error":
		return []model.Event{{Kind: model.Failed, Failure: piFailure(m.ErrorMessage, m.ErrorStatus)}}
	case len(p.unheard) > 0:
		return nil
	case m.StopReason == "stop":
		return []model.Event{{Kind: model.TurnEnd, Text: m.Content.text()}}
	case m.StopReason == "aborted":
		return []model.Event{failed(model.Aborted, cmp.Or(m.ErrorMessage, "interrupted"))}
	default:
		return []model.Event{failed(model.StoppedEarly, "the model stopped without an answer: "+cmp.Or(m.StopReason, "no reply"))}
	}
}

func (p *piTurn) exited(status int, stderr string) model.Event { return exitFailure(status, stderr) }

var (
	piStatus     = lazy(`^([45]\d\d)\b`)
	piRetryAfter = lazy(`retry-after-ms=(\d{1,12})`)
)

func piFailure(message string, status int) *model.Failure {
	return &model.Failure{
		Message: cmp.Or(message, "the provider failed"), Status: cmp.Or(status, number(piStatus, message)), Code: errorCode(message),
		RetryAfter: milliseconds(float64(number(piRetryAfter, message))),
	}
}

func (u piUsage) usage() *model.Usage {
	return priced(model.Usage{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite}, u.Cost.Total)
}
