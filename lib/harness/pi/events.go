package pi

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

// Turn speaks the RPC of pi, and of omp, which is a fork of it.
type Turn struct {
	wire.Outbox
	fork    bool // it is omp
	open    wire.Calls
	unheard wire.Unheard
	effort  string  // to set once a change of model is confirmed, which resets it
	last    message // the latest from the assistant
}

type command struct {
	ID        string `json:"id,omitzero"`
	Type      string `json:"type"`
	Message   string `json:"message,omitzero"`
	WhenBusy  string `json:"streamingBehavior,omitzero"`
	Provider  string `json:"provider,omitzero"`
	ModelID   string `json:"modelId,omitzero"`
	Level     string `json:"level,omitzero"`
	Cancelled bool   `json:"cancelled,omitzero"`
}

type event struct {
	Type, ID, Method       string
	Command, Error         string
	Success                bool
	Data                   struct{ SessionID, Disposition string }
	Message                message
	ToolCallID, ToolName   string
	Args                   json.RawMessage
	IsError                bool
	ErrorMessage, From, To string
	DelayMs                float64
	IsTerminal             *bool
	Result                 struct {
		Content wire.Blocks
		Usage   *usage
	}
	Payload struct { // of a subagent of omp
		ID    string
		Event *event
	}
}

type message struct {
	Role, Provider, Model, ResponseModel string
	Content                              wire.Blocks
	Usage                                usage
	StopReason, ErrorMessage             string
	ErrorStatus                          int
}

type usage struct {
	Input, Output, CacheRead, CacheWrite int64
	Cost                                 struct{ Total float64 }
}

// NewTurn posts the prompt. fork is set for omp.
func NewTurn(req harness.Request, fork bool) *Turn {
	p := &Turn{fork: fork, open: wire.Calls{}}
	p.Post(command{Type: "get_state"})
	if fork {
		p.Post(command{Type: "set_subagent_subscription", Level: "events"})
	}
	_ = p.Send(req.Prompt)
	return p
}

// Send uses prompt and not steer, which would only queue a message that came as the agent went idle.
func (p *Turn) Send(text string) error {
	p.Post(command{Type: "prompt", Message: p.unheard.Add(text), WhenBusy: "steer"})
	return nil
}

func (p *Turn) SetModel(model, effort string) error {
	provider, id, qualified := strings.Cut(model, "/")
	if !qualified {
		return errors.ErrUnsupported // only the command line resolves a bare id
	}
	p.effort = effort
	p.Post(command{Type: "set_model", Provider: provider, ModelID: id})
	return nil
}

func (p *Turn) Abort() {
	p.unheard = nil
	p.Post(command{Type: "abort"})
}

func (p *Turn) Decode(line []byte) []model.Event {
	var e event
	if !wire.Parse(line, &e) {
		return wire.Say(model.Notice, string(line))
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
		f := failure(e.ErrorMessage, 0)
		f.RetryAfter = max(f.RetryAfter, wire.Milliseconds(e.DelayMs))
		return []model.Event{{Kind: model.Retry, Failure: f}}
	case "compaction_end", "auto_compaction_end":
		if e.Result.Usage != nil {
			return append(wire.Say(model.Notice, "compacted the conversation"), model.Event{Kind: model.Used, Usage: e.Result.Usage.usage()})
		}
	case "retry_fallback_applied":
		return wire.Say(model.Notice, "the harness moved from "+e.From+" to "+e.To)
	case "extension_ui_request":
		if e.Method == "select" || e.Method == "confirm" || e.Method == "input" || e.Method == "editor" {
			p.Post(command{Type: "extension_ui_response", ID: e.ID, Cancelled: true})
			return wire.Say(model.Notice, "cancelled an extension's dialog, as nobody is there to answer it")
		}
	case "agent_settled": // pi's agent_end may be followed by a retry or a compaction
		return p.settle()
	case "agent_end":
		if p.fork && (e.IsTerminal == nil || *e.IsTerminal) {
			return p.settle()
		}
	}
	return wire.Alive()
}

func (p *Turn) tool(subagent string, e event) []model.Event {
	id := subagent + e.ToolCallID // Some providers number the calls of each conversation alike.
	if e.Type == "tool_execution_end" {
		return p.open.End(id, e.Result.Content.Text(), e.IsError)
	}
	return []model.Event{p.open.StartBy(subagent, wire.NewTool(id, e.ToolName, e.Args))}
}

// subagent passes on a subagent's calls and usage. Its words and its failures are for the agent to deal with.
func (p *Turn) subagent(id string, e *event) []model.Event {
	switch {
	case e == nil:
	case e.Type == "tool_execution_start" || e.Type == "tool_execution_end":
		return p.tool(id, *e)
	case e.Type == "message_end" && e.Message.Role == "assistant":
		return []model.Event{{Kind: model.Used, Usage: e.Message.Usage.usage()}}
	}
	return wire.Alive()
}

func (p *Turn) response(e event) []model.Event {
	switch {
	case !e.Success && (e.Command == "prompt" || e.Command == "set_model"):
		return []model.Event{wire.Failed("", e.Error)}
	case !e.Success:
		return wire.Say(model.Notice, e.Error)
	case e.Command == "get_state":
		return []model.Event{{Kind: model.Started, Session: e.Data.SessionID}}
	case e.Command == "set_model" && p.effort != "":
		p.Post(command{Type: "set_thinking_level", Level: p.effort})
	case e.Data.Disposition == "handled":
		return []model.Event{wire.Failed(model.StoppedEarly, "an extension took the message, and the model never saw it")}
	}
	return nil
}

func (p *Turn) message(m message) []model.Event {
	if m.Role == "user" {
		p.unheard.Heard(m.Content.Text())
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
	return append(wire.Say(model.Text, m.Content.Text()), used)
}

// settle judges the turn by its last message, since pi exits 0 whatever happened.
func (p *Turn) settle() []model.Event {
	switch m := p.last; {
	case m.StopReason == "error":
		return []model.Event{{Kind: model.Failed, Failure: failure(m.ErrorMessage, m.ErrorStatus)}}
	case len(p.unheard) > 0:
		return nil
	case m.StopReason == "stop":
		return []model.Event{{Kind: model.TurnEnd, Text: m.Content.Text()}}
	case m.StopReason == "aborted":
		return []model.Event{wire.Failed(model.Aborted, cmp.Or(m.ErrorMessage, "interrupted"))}
	default:
		return []model.Event{wire.Failed(model.StoppedEarly, "the model stopped without an answer: "+cmp.Or(m.StopReason, "no reply"))}
	}
}

func (p *Turn) Exited(status int, stderr string) model.Event { return wire.ExitFailure(status, stderr) }

var (
	statusPattern     = wire.Lazy(`^([45]\d\d)\b`)
	retryAfterPattern = wire.Lazy(`retry-after-ms=(\d{1,12})`)
)

func failure(message string, status int) *model.Failure {
	return &model.Failure{
		Message: cmp.Or(message, "the provider failed"), Status: cmp.Or(status, wire.Number(statusPattern, message)), Code: wire.ErrorCode(message),
		RetryAfter: wire.Milliseconds(float64(wire.Number(retryAfterPattern, message))),
	}
}

func (u usage) usage() *model.Usage {
	return wire.Priced(model.Usage{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite}, u.Cost.Total)
}
