package codex

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/jsonrpc"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

// turn speaks the app server's JSON-RPC.
type turn struct {
	jsonrpc.Peer
	req          harness.Request
	sandbox      string
	thread, turn string
	unheard      wire.Unheard
	open         wire.Calls
	refusals     wire.Refusals
	total        int64 // the tokens of the agent's own thread so far
	answer       string
	subagents    map[string]*subagent // by thread
	wakes        int                  // how often the agent has been prompted for its subagents
	unreported   int                  // the agent's replies still to come, up to the first that knows what its subagents have said
	awaiting     bool                 // the agent has answered, and its subagents are still at work
	reasoning    bool                 // the model is at that, and codex passes on nothing of it
	begun        bool                 // codex has taken the prompt
	converting   bool                 // the previous model is compacting the conversation for this one
}

type params struct {
	ClientInfo     map[string]string `json:"clientInfo,omitzero"`
	ThreadID       string            `json:"threadId,omitzero"`
	TurnID         string            `json:"turnId,omitzero"`
	ExpectedTurnID string            `json:"expectedTurnId,omitzero"`
	Model          string            `json:"model,omitzero"`
	Effort         string            `json:"effort,omitzero"`
	Sandbox        string            `json:"sandbox,omitzero"`
	ExcludeTurns   bool              `json:"excludeTurns,omitzero"`
	Input          []input           `json:"input,omitzero"`
}

type input struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type serverError struct {
	Message string
	Details string          `json:"additionalDetails"`
	Info    json.RawMessage `json:"codexErrorInfo"`
}

type event struct {
	jsonrpc.Header
	Error  *serverError
	Result struct {
		Thread struct{ ID string }
		Model  string
	}
	Params struct {
		ThreadID, TurnID, ToModel, Message string
		Item                               item
		Plan                               json.RawMessage
		Error                              serverError
		WillRetry                          bool
		TokenUsage                         struct{ Total, Last tokens }
		Turn                               struct {
			ID, Status string
			Error      serverError
		}
	}
}

type item struct {
	Type, ID, Text, Status, Tool, Query string
	Command, AggregatedOutput           string
	Changes, Arguments                  json.RawMessage
	Content                             wire.Blocks
	Result                              struct{ Content wire.Blocks }
}

type tokens struct{ InputTokens, CachedInputTokens, CacheWriteInputTokens, OutputTokens int64 }

func newTurn(req harness.Request, sandbox string) *turn {
	c := &turn{req: req, sandbox: sandbox, open: wire.Calls{}, subagents: map[string]*subagent{}}
	c.OmitVersion = true
	c.refusals.Expected = req.Permissions == model.ReadOnly
	c.unheard.Add(req.Prompt)
	c.Call("initialize", params{ClientInfo: map[string]string{"name": "fleetkit", "version": "1"}})
	return c
}

// startTurn sends every message that codex has not taken in.
func (c *turn) startTurn() {
	c.turn = ""
	c.awaiting = false
	c.Call("turn/start", params{ThreadID: c.thread, Effort: c.req.Effort, Input: []input{{"text", strings.Join(c.unheard, "\n\n")}}})
}

// Send can fail or come too early to steer; the message then starts a turn after this one.
func (c *turn) Send(text string) error {
	text = c.unheard.Add(text)
	if c.awaiting {
		c.startTurn()
	} else if c.turn != "" {
		c.Call("turn/steer", params{ThreadID: c.thread, ExpectedTurnID: c.turn, Input: []input{{"text", text}}})
	}
	return nil
}

func (c *turn) SetModel(string, string) error { return errors.ErrUnsupported }

func (c *turn) Abort() {
	c.awaiting = false
	c.Call("turn/interrupt", params{ThreadID: c.thread, TurnID: c.turn})
}

func (c *turn) Decode(line []byte) []model.Event {
	var e event
	switch {
	case !wire.Parse(line, &e):
		return wire.Say(model.Notice, string(line))
	case e.IsReply():
		return c.response(e)
	case e.Method == "account/rateLimits/updated":
		return limitEvent(line)
	case e.IsRequest():
		c.Decline(e.ID)
		return wire.Say(model.Notice, "declined codex's request "+e.Method)
	case e.Params.ThreadID == "":
		return c.alive()
	case e.Params.ThreadID != c.thread:
		return c.subagent(e)
	}
	switch p := e.Params; e.Method {
	case "turn/started":
		c.turn = p.Turn.ID
	case "item/started":
		return c.started(p.Item)
	case "item/completed":
		return c.completed(p.Item)
	case "turn/plan/updated":
		return append([]model.Event{c.open.Start(wire.NewTool("plan", "update_plan", p.Plan))}, c.open.End("plan", "", false)...)
	case "thread/tokenUsage/updated":
		c.unreported = max(0, c.unreported-1)
		last := p.TokenUsage.Last.usage()
		last.Context = last.Tokens()
		return countOnce(&c.total, p.TokenUsage.Total, last, p.TurnID == c.turn)
	case "model/rerouted":
		return []model.Event{{Kind: model.Notice, Model: p.ToModel, Text: "the provider answered with " + p.ToModel}}
	case "warning":
		return wire.Say(model.Notice, p.Message)
	case "error":
		c.reasoning = false
		if c.converting { // the error is not this model's
			return []model.Event{wire.Failed(model.ResumeFailed, "the previous model could not compact the conversation: "+p.Error.failure().Message)}
		}
		if p.WillRetry {
			return []model.Event{{Kind: model.Retry, Failure: p.Error.failure()}}
		}
	case "turn/completed":
		return c.end(p.Turn.Status, p.Turn.Error)
	}
	return c.alive()
}

func (c *turn) alive() []model.Event {
	return []model.Event{{Kind: model.Progress, Reasoning: c.reasoning}}
}

func (c *turn) response(e event) []model.Event {
	switch method := e.RepliesTo(); {
	case e.Error != nil && method == "thread/resume" && strings.Contains(e.Error.Message, "already has an active writer"):
		// A codex that could not be ended, as on a failed Slurm node, keeps its thread locked. A fork has the same history.
		c.Call("thread/fork", c.threadParams())
	case e.Error != nil && method != "turn/steer":
		return []model.Event{{Kind: model.Failed, Failure: e.Error.failure()}}
	case method == "initialize":
		c.Notify("initialized", nil)
		if c.req.Session == "" {
			c.Call("thread/start", c.threadParams())
		} else {
			c.Call("thread/resume", c.threadParams())
		}
	case method == "thread/start" || method == "thread/resume" || method == "thread/fork":
		c.thread = e.Result.Thread.ID
		c.startTurn()
		started := model.Event{Kind: model.Started, Session: c.thread}
		if c.req.Model == "" { // Nothing else tells which model is the default.
			started.Model = e.Result.Model
		}
		return []model.Event{started}
	}
	return nil
}

// threadParams names no directory, since that would mark it as trusted in the user's config.
func (c *turn) threadParams() params {
	return params{ThreadID: c.req.Session, Model: c.req.Model, Sandbox: c.sandbox, ExcludeTurns: c.req.Session != ""}
}

func (i item) tool() (model.Tool, bool) {
	switch i.Type {
	case "commandExecution":
		return wire.NewTool(i.ID, "shell", []byte(i.Command)), true
	case "fileChange":
		return wire.NewTool(i.ID, "apply_patch", i.Changes), true
	case "mcpToolCall", "dynamicToolCall", "collabAgentToolCall", "webSearch", "sleep":
		return model.Tool{ID: i.ID, Name: cmp.Or(i.Tool, i.Type), Input: cmp.Or(string(i.Arguments), i.Query)}, true
	}
	return model.Tool{}, false
}

func (c *turn) started(i item) []model.Event {
	c.reasoning = i.Type == "reasoning"
	switch i.Type {
	case "userMessage":
		c.begun = true
	case "contextCompaction":
		if c.req.Session != "" && !c.begun {
			c.converting = true
		}
	}
	if t, ok := i.tool(); ok && !c.waitsForSubagents(i) {
		return []model.Event{c.open.Start(t)}
	}
	return c.alive()
}

func (c *turn) completed(i item) []model.Event {
	switch i.Type {
	case "userMessage":
		c.unheard.Heard(i.Content.Text())
	case "reasoning":
		c.reasoning = false
		return c.alive()
	case "agentMessage":
		c.answer = i.Text
		return wire.Say(model.Text, i.Text)
	case "contextCompaction":
		c.converting = false
		return wire.Say(model.Notice, "compacted the conversation")
	}
	return c.toolEnded(i)
}

func (c *turn) toolEnded(i item) []model.Event {
	bad := i.Status == "failed" || i.Status == "declined"
	if i.Type == "fileChange" && bad { // a patch that merely does not fit never becomes an item
		c.refusals.Refuse(c.open[i.ID])
	}
	return c.refusals.See(c.open.End(i.ID, cmp.Or(i.AggregatedOutput, i.Result.Content.Text()), bad))
}

func (u tokens) usage() model.Usage {
	return model.Usage{
		Input: max(0, u.InputTokens-u.CachedInputTokens-u.CacheWriteInputTokens), Output: u.OutputTokens,
		CacheRead: u.CachedInputTokens, CacheWrite: u.CacheWriteInputTokens,
	}
}

// countOnce reports a thread's last call if it is of the present turn and has raised the thread's total
// above known. codex repeats its figures after a resume, a compaction or an error.
func countOnce(known *int64, total tokens, last model.Usage, present bool) []model.Event {
	before := *known
	*known = total.InputTokens + total.OutputTokens
	if *known <= before || !present {
		return nil
	}
	return []model.Event{{Kind: model.Used, Usage: &last}}
}

func (c *turn) end(status string, cause serverError) []model.Event {
	switch {
	case status == "interrupted":
		return []model.Event{wire.Failed(model.Aborted, "interrupted")}
	case status != "completed":
		return []model.Event{{Kind: model.Failed, Failure: cause.failure()}}
	case len(c.unheard) > 0 && c.answer != "":
		c.answer = ""
		c.startTurn()
		return nil
	case c.subagentsAreWorking():
		c.awaiting = true
		c.answer = ""
		return wire.Say(model.Notice, "waiting for the agent's subagents")
	case c.unreported > 0:
		c.answer = ""
		return c.wake()
	case c.answer == "":
		return []model.Event{wire.Failed(model.StoppedEarly, "codex ended its turn without an answer")}
	}
	return []model.Event{c.refusals.LastEvent(c.answer)}
}

func (c *turn) Exited(status int, stderr string) model.Event {
	return wire.ServerExitFailure(status, stderr)
}

var (
	statusPattern = wire.Lazy(`(?:"httpStatusCode":|\bstatus:? )(\d{3})\b`)
	codePattern   = wire.Lazy(`^\{?"(\w+)"`) // a word, or an object with that one key
)

func (e serverError) failure() *model.Failure {
	message := cmp.Or(e.Details, e.Message, "codex failed") // a retry's own message is only "Reconnecting"
	if e.Details != "" && !strings.HasPrefix(e.Message, "Reconnecting") {
		message = e.Message + ": " + e.Details
	}
	f := &model.Failure{Message: message, Status: wire.Number(statusPattern, string(e.Info)+" "+message)}
	if m := codePattern().FindSubmatch(e.Info); m != nil && string(m[1]) != "other" {
		f.Code = string(m[1])
	}
	return f
}
