package claude

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

// turn speaks claude's stream-json.
type turn struct {
	wire.Outbox
	unheard      wire.Unheard
	open         wire.Calls
	refusals     wire.Refusals
	errCode      string      // of the latest API error, which the result does not repeat
	call         tokens      // of the reply that is streaming
	counted      model.Usage // since the latest result
	subagents    subagents
	expectsLogin bool // it has a subscription, and has not yet said what it charges
}

type command struct {
	Type      string          `json:"type"`
	RequestID string          `json:"request_id,omitzero"`
	Request   *controlRequest `json:"request,omitzero"`
	Message   struct {
		Role    string `json:"role"`
		Content string `json:"content"`
	} `json:"message,omitzero"`
}

type controlRequest struct {
	Subtype  string            `json:"subtype"`
	Model    string            `json:"model,omitzero"`
	Detail   string            `json:"detail,omitzero"`
	Settings map[string]string `json:"settings,omitzero"`
}

type event struct {
	Type, Subtype, Content, Error string
	APIKeySource                  string
	Session                       string `json:"session_id"`
	Parent                        string `json:"parent_tool_use_id"`
	ToolUseID                     string `json:"tool_use_id"`
	IsReplay                      bool
	LocalCommand                  *struct{} `json:"local_command_run"`
	Message                       message
	Event                         struct {
		Type    string
		Message message
		Usage   tokens
	}
	Response struct {
		Subtype, Error string
		RequestID      string `json:"request_id"`
	}
	ErrorStatus int     `json:"error_status"`
	RetryDelay  float64 `json:"retry_delay_ms"`

	Result  string
	Errors  []string
	IsError bool   `json:"is_error"`
	Status  int    `json:"api_error_status"`
	Reason  string `json:"terminal_reason"`
	// The other totals of a result include earlier turns, or leave out subagents.
	Spent map[string]struct {
		InputTokens, OutputTokens, CacheReadInputTokens, CacheCreationInputTokens int64
		CostUSD                                                                   float64
	} `json:"model_usage_since_last_result"`
}

type message struct {
	ID, Model string
	Content   wire.Blocks
	Usage     tokens
}

type tokens struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

func (u tokens) usage() model.Usage {
	return model.Usage{Input: u.Input, Output: u.Output, CacheRead: u.CacheRead, CacheWrite: u.CacheWrite}
}

func newTurn(req harness.Request) *turn {
	c := &turn{open: wire.Calls{}, subagents: subagents{}, expectsLogin: req.Subscribed}
	c.refusals.Expected = req.Permissions == model.ReadOnly
	_ = c.Send(req.Prompt)
	return c
}

func control(r controlRequest) command {
	return command{Type: "control_request", RequestID: r.Subtype, Request: &r}
}

func (c *turn) Send(text string) error {
	command := command{Type: "user"}
	command.Message.Role, command.Message.Content = "user", c.unheard.Add(text)
	c.Post(command)
	return nil
}

func (c *turn) SetModel(model, effort string) error {
	c.Post(control(controlRequest{Subtype: "set_model", Model: cmp.Or(model, "default")}))
	if effort != "" {
		c.Post(control(controlRequest{Subtype: "apply_flag_settings", Settings: map[string]string{"effortLevel": effort}}))
	}
	return nil
}

func (c *turn) Abort() {
	c.unheard = nil
	c.Post(control(controlRequest{Subtype: "interrupt"}))
}

func (c *turn) Decode(line []byte) []model.Event {
	var e event
	switch {
	case !wire.Parse(line, &e):
		return wire.Say(model.Notice, string(line))
	case e.Parent != "":
		return c.subagent(e)
	}
	switch e.Type {
	case "system":
		return c.system(e)
	case "stream_event":
		return c.stream(e)
	case "assistant":
		return c.assistant(e)
	case "user":
		return c.user(e)
	case "result":
		return append(c.remainingUsage(e), c.end(e)...)
	case "rate_limit_event":
		return limitEvent(line)
	case "control_response":
		if e.Response.Subtype == "error" && e.Response.RequestID == "set_model" {
			return []model.Event{wire.Failed("", e.Response.Error)}
		}
		return wire.Say(model.Notice, e.Response.Error)
	}
	return wire.Alive()
}

func (c *turn) system(e event) []model.Event {
	switch e.Subtype {
	case "init":
		return append([]model.Event{{Kind: model.Started, Session: e.Session}}, c.keyNotice(e.APIKeySource)...)
	case "api_retry":
		f := &model.Failure{Status: e.ErrorStatus, Code: e.Error, Message: fmt.Sprintf("API error %d: %s", e.ErrorStatus, e.Error)}
		f.RetryAfter = wire.Milliseconds(e.RetryDelay)
		if e.ErrorStatus == 0 {
			f.Code, f.Message = "connection_failed", "connection error: the API gave no complete response"
		}
		return []model.Event{{Kind: model.Retry, Failure: f}}
	case "model_fallback":
		return wire.Say(model.Notice, e.Content)
	case "compact_boundary":
		return wire.Say(model.Notice, "compacted the conversation")
	case "permission_denied":
		c.refusals.Refuse(c.open[e.ToolUseID])
	}
	return wire.Alive()
}

// keyNotice tells, once, of an API key that has won over the subscription. Only claude knows of one in a project's settings.
func (c *turn) keyNotice(source string) []model.Event {
	if !c.expectsLogin || !slices.Contains([]string{"ANTHROPIC_API_KEY", "apiKeyHelper"}, source) {
		return nil
	}
	c.expectsLogin = false
	return wire.Say(model.Notice, "claude is charging the key from "+source+" instead of using its subscription; remove that from the environment, your settings or the project's .claude")
}

// stream counts each reply as it ends, so that a budget need not wait for the result.
func (c *turn) stream(e event) []model.Event {
	switch e.Event.Type {
	case "message_start":
		c.call = e.Event.Message.Usage
	case "message_delta":
		end := e.Event.Usage
		u := model.Usage{
			Input: max(c.call.Input, end.Input), Output: end.Output,
			CacheRead: max(c.call.CacheRead, end.CacheRead), CacheWrite: max(c.call.CacheWrite, end.CacheWrite),
		}
		c.counted = c.counted.Plus(u)
		u.Context = u.Tokens()
		return []model.Event{{Kind: model.Used, Usage: &u}}
	}
	return wire.Alive()
}

func (c *turn) assistant(e event) (events []model.Event) {
	c.errCode = e.Error
	if e.Message.Model == "<synthetic>" { // claude's own words, not the model's
		return nil
	}
	events = wire.Say(model.Text, e.Message.Content.Text())
	for _, b := range e.Message.Content {
		if b.Type == "tool_use" {
			events = append(events, c.open.Start(wire.NewTool(b.ID, b.Name, b.Input)))
		}
	}
	for i := range events {
		events[i].Model = e.Message.Model
	}
	return events
}

func (c *turn) user(e event) (events []model.Event) {
	if e.IsReplay && e.LocalCommand == nil {
		c.unheard.Heard(e.Message.Content.Text())
	}
	for _, b := range e.Message.Content {
		if b.Type == "tool_result" {
			events = append(events, c.refusals.See(c.open.End(b.ToolUseID, b.Content.Text(), b.IsError))...)
		}
	}
	return events
}

// subagent takes in a message of a subagent. Its replies are not streamed, so their usage is as at their start.
func (c *turn) subagent(e event) []model.Event {
	events := c.subagents.see(e.Parent, e.Message, c.open)
	for _, each := range events {
		if each.Kind == model.Used {
			c.counted = c.counted.Plus(*each.Usage)
		}
	}
	return append(c.refusals.See(events), wire.Alive()...)
}

// remainingUsage reports the cost, and the tokens that were not streamed: subagents' output, and compactions'.
func (c *turn) remainingUsage(e event) []model.Event {
	var all model.Usage
	for _, m := range e.Spent {
		all = all.Plus(*wire.Priced(model.Usage{Input: m.InputTokens, Output: m.OutputTokens, CacheRead: m.CacheReadInputTokens, CacheWrite: m.CacheCreationInputTokens}, m.CostUSD))
	}
	all.Input, all.Output = max(0, all.Input-c.counted.Input), max(0, all.Output-c.counted.Output)
	all.CacheRead, all.CacheWrite = max(0, all.CacheRead-c.counted.CacheRead), max(0, all.CacheWrite-c.counted.CacheWrite)
	c.counted = model.Usage{}
	if all == (model.Usage{}) {
		return nil
	}
	return []model.Event{{Kind: model.Used, Usage: &all}}
}

// end goes by is_error, as the subtype of a failed result is "success" too.
func (c *turn) end(e event) []model.Event {
	switch {
	case strings.HasPrefix(e.Reason, "aborted_"): // unless we have interrupted it, this is its answer to SIGINT
		return []model.Event{wire.Signalled(wire.StatusInterrupted)}
	case e.IsError:
		if e.Reason == "prompt_too_long" {
			c.errCode = e.Reason
		}
		message := cmp.Or(e.Result, strings.Join(e.Errors, "\n"), e.Subtype, "claude failed")
		return []model.Event{{Kind: model.Failed, Failure: &model.Failure{Message: message, Status: e.Status, Code: cmp.Or(c.errCode, e.Reason)}}}
	case len(c.unheard) > 0:
		return nil
	case e.Reason != "completed" && e.Reason != "":
		return []model.Event{wire.Failed(model.StoppedEarly, "claude stopped without an answer: "+e.Reason)}
	}
	return []model.Event{c.refusals.LastEvent(e.Result)}
}

func (c *turn) Exited(status int, stderr string) model.Event {
	return wire.ServerExitFailure(status, stderr)
}
