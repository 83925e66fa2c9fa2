package harness

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"fleetkit/lib/model"
)

// codexTurn speaks the app server's JSON-RPC. A request's id is its method.
type codexTurn struct {
	outbox
	req          Request
	sandbox      string
	thread, turn string
	unheard      unheard
	open         calls
	refusals     refusals
	total        int64 // the tokens of the agent's own thread so far
	answer       string
	subagents    map[string]*codexSubagent // by thread
	wakes        int                       // how often the agent has been prompted for its subagents
	unreported   int                       // the agent's replies still to come, up to the first that knows what its subagents have said
	awaiting     bool                      // the agent has answered, and its subagents are still at work
	reasoning    bool                      // the model is at that, and codex passes on nothing of it
	begun        bool                      // codex has taken the prompt
	converting   bool                      // the previous model is compacting the conversation for this one
}

type codexCommand struct {
	ID     any          `json:"id,omitzero"`
	Method string       `json:"method,omitzero"`
	Params *codexParams `json:"params,omitzero"` // A request needs them even when they are empty.
	Error  *codexError  `json:"error,omitzero"`
}

type codexParams struct {
	ClientInfo     map[string]string `json:"clientInfo,omitzero"`
	ThreadID       string            `json:"threadId,omitzero"`
	TurnID         string            `json:"turnId,omitzero"`
	ExpectedTurnID string            `json:"expectedTurnId,omitzero"`
	Model          string            `json:"model,omitzero"`
	Effort         string            `json:"effort,omitzero"`
	Sandbox        string            `json:"sandbox,omitzero"`
	ExcludeTurns   bool              `json:"excludeTurns,omitzero"`
	Input          []codexInput      `json:"input,omitzero"`
}

type codexInput struct {
	Type string `json:"type"`
	Text string `json:"text"`
}

type codexError struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Details string          `json:"additionalDetails,omitzero"`
	Info    json.RawMessage `json:"codexErrorInfo,omitzero"`
}

type codexEvent struct {
	ID     json.RawMessage
	Method string
	Error  *codexError
	Result struct {
		Thread struct{ ID string }
		Model  string
	}
	Params struct {
		ThreadID, TurnID, ToModel, Message string
		Item                               codexItem
		Plan                               json.RawMessage
		Error                              codexError
		WillRetry                          bool
		TokenUsage                         struct{ Total, Last codexUsage }
		Turn                               struct {
			ID, Status string
			Error      codexError
		}
	}
}

type codexItem struct {
	Type, ID, Text, Status, Tool, Query string
	Command, AggregatedOutput           string
	Changes, Arguments                  json.RawMessage
	Content                             blocks
	Result                              struct{ Content blocks }
}

type codexUsage struct{ InputTokens, CachedInputTokens, CacheWriteInputTokens, OutputTokens int64 }

func newCodexTurn(req Request, sandbox string) *codexTurn {
	c := &codexTurn{req: req, sandbox: sandbox, open: calls{}, subagents: map[string]*codexSubagent{}}
	c.refusals.expected = req.Permissions == model.ReadOnly
	c.unheard.add(req.Prompt)
	c.call("initialize", codexParams{ClientInfo: map[string]string{"name": "fleetkit", "version": "1"}})
	return c
}

func (c *codexTurn) call(method string, params codexParams) {
	c.post(codexCommand{ID: method, Method: method, Params: &params})
}

// startTurn sends every message that codex has not taken in.
func (c *codexTurn) startTurn() {
	c.turn = ""
	c.awaiting = false
	c.call("turn/start", codexParams{ThreadID: c.thread, Effort: c.req.Effort, Input: []codexInput{{"text", strings.Join(c.unheard, "\n\n")}}})
}

// send can fail or come too early to steer; the message then starts a turn after this one.
func (c *codexTurn) send(text string) error {
	text = c.unheard.add(text)
	if c.awaiting {
		c.startTurn()
	} else if c.turn != "" {
		c.call("turn/steer", codexParams{ThreadID: c.thread, ExpectedTurnID: c.turn, Input: []codexInput{{"text", text}}})
	}
	return nil
}

func (c *codexTurn) setModel(string, string) error { return errors.ErrUnsupported }

func (c *codexTurn) abort() {
	c.awaiting = false
	c.call("turn/interrupt", codexParams{ThreadID: c.thread, TurnID: c.turn})
}

func (c *codexTurn) decode(line []byte) []model.Event {
	var e codexEvent
	switch {
	case !parse(line, &e):
		return say(model.Notice, string(line))
	case e.Method == "":
		return c.response(e)
	case e.Method == "account/rateLimits/updated":
		return codexLimitEvent(line)
	case e.ID != nil:
		c.post(codexCommand{ID: e.ID, Error: &codexError{Code: -32601, Message: "nobody is there to answer"}})
		return say(model.Notice, "declined codex's request "+e.Method)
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
		return append([]model.Event{c.open.start(newTool("plan", "update_plan", p.Plan))}, c.open.end("plan", "", false)...)
	case "thread/tokenUsage/updated":
		c.unreported = max(0, c.unreported-1)
		last := p.TokenUsage.Last.usage()
		last.Context = last.Tokens()
		return countOnce(&c.total, p.TokenUsage.Total, last, p.TurnID == c.turn)
	case "model/rerouted":
		return []model.Event{{Kind: model.Notice, Model: p.ToModel, Text: "the provider answered with " + p.ToModel}}
	case "warning":
		return say(model.Notice, p.Message)
	case "error":
		c.reasoning = false
		if c.converting { // the error is not this model's
			return []model.Event{failed(model.ResumeFailed, "the previous model could not compact the conversation: "+p.Error.failure().Message)}
		}
		if p.WillRetry {
			return []model.Event{{Kind: model.Retry, Failure: p.Error.failure()}}
		}
	case "turn/completed":
		return c.end(p.Turn.Status, p.Turn.Error)
	}
	return c.alive()
}

func (c *codexTurn) alive() []model.Event {
	return []model.Event{{Kind: model.Progress, Reasoning: c.reasoning}}
}

func (c *codexTurn) response(e codexEvent) []model.Event {
	switch method := strings.Trim(string(e.ID), `"`); {
	case e.Error != nil && method != "turn/steer":
		return []model.Event{{Kind: model.Failed, Failure: e.Error.failure()}}
	case method == "initialize":
		c.post(codexCommand{Method: "initialized"})
		// Naming a directory here would mark it as trusted in the user's config.
		params := codexParams{ThreadID: c.req.Session, Model: c.req.Model, Sandbox: c.sandbox, ExcludeTurns: c.req.Session != ""}
		if c.req.Session == "" {
			c.call("thread/start", params)
		} else {
			c.call("thread/resume", params)
		}
	case method == "thread/start" || method == "thread/resume":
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

func (i codexItem) tool() (model.Tool, bool) {
	switch i.Type {
	case "commandExecution":
		return newTool(i.ID, "shell", []byte(i.Command)), true
	case "fileChange":
		return newTool(i.ID, "apply_patch", i.Changes), true
	case "mcpToolCall", "dynamicToolCall", "collabAgentToolCall", "webSearch", "sleep":
		return model.Tool{ID: i.ID, Name: cmp.Or(i.Tool, i.Type), Input: cmp.Or(string(i.Arguments), i.Query)}, true
	}
	return model.Tool{}, false
}

func (c *codexTurn) started(i codexItem) []model.Event {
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
		return []model.Event{c.open.start(t)}
	}
	return c.alive()
}

func (c *codexTurn) completed(i codexItem) []model.Event {
	switch i.Type {
	case "userMessage":
		c.unheard.heard(i.Content.text())
	case "reasoning":
		c.reasoning = false
		return c.alive()
	case "agentMessage":
		c.answer = i.Text
		return say(model.Text, i.Text)
	case "contextCompaction":
		c.converting = false
		return say(model.Notice, "compacted the conversation")
	}
	return c.toolEnded(i)
}

func (c *codexTurn) toolEnded(i codexItem) []model.Event {
	bad := i.Status == "failed" || i.Status == "declined"
	if i.Type == "fileChange" && bad { // a patch that merely does not fit never becomes an item
		c.refusals.refuse(c.open[i.ID])
	}
	return c.refusals.see(c.open.end(i.ID, cmp.Or(i.AggregatedOutput, i.Result.Content.text()), bad))
}

func (u codexUsage) usage() model.Usage {
	return model.Usage{
		Input: max(0, u.InputTokens-u.CachedInputTokens-u.CacheWriteInputTokens), Output: u.OutputTokens,
		CacheRead: u.CachedInputTokens, CacheWrite: u.CacheWriteInputTokens,
	}
}

// countOnce reports a thread's last call if it is of the present turn and has raised the thread's total
// above known. codex repeats its figures after a resume, a compaction or an error.
func countOnce(known *int64, total codexUsage, last model.Usage, present bool) []model.Event {
	before := *known
	*known = total.InputTokens + total.OutputTokens
	if *known <= before || !present {
		return nil
	}
	return []model.Event{{Kind: model.Used, Usage: &last}}
}

func (c *codexTurn) end(status string, cause codexError) []model.Event {
	switch {
	case status == "interrupted":
		return []model.Event{failed(model.Aborted, "interrupted")}
	case status != "completed":
		return []model.Event{{Kind: model.Failed, Failure: cause.failure()}}
	case len(c.unheard) > 0 && c.answer != "":
		c.answer = ""
		c.startTurn()
		return nil
	case c.subagentsAreWorking():
		c.awaiting = true
		c.answer = ""
		return say(model.Notice, "waiting for the agent's subagents")
	case c.unreported > 0:
		c.answer = ""
		return c.wake()
	case c.answer == "":
		return []model.Event{failed(model.StoppedEarly, "codex ended its turn without an answer")}
	}
	return []model.Event{c.refusals.lastEvent(c.answer)}
}

func (c *codexTurn) exited(status int, stderr string) model.Event {
	return serverExitFailure(status, stderr)
}

var (
	codexStatus = lazy(`(?:"httpStatusCode":|\bstatus:? )(\d{3})\b`)
	codexCode   = lazy(`^\{?"(\w+)"`) // a word, or an object with that one key
)

func (e codexError) failure() *model.Failure {
	message := cmp.Or(e.Details, e.Message, "codex failed") // a retry's own message is only "Reconnecting"
	if e.Details != "" && !strings.HasPrefix(e.Message, "Reconnecting") {
		message = e.Message + ": " + e.Details
	}
	f := &model.Failure{Message: message, Status: number(codexStatus, string(e.Info)+" "+message)}
	if m := codexCode().FindSubmatch(e.Info); m != nil && string(m[1]) != "other" {
		f.Code = string(m[1])
	}
	return f
}
