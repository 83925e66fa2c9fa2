package acp

import (
	"cmp"
	"encoding/json"
	"slices"

	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

// toolCall is a report on a call, which need hold only what has changed.
type toolCall struct {
	ToolCallID, Title, Kind, Status string
	Content                         contents
	Locations                       []location
	RawInput, RawOutput             json.RawMessage
}

type location struct {
	Path string `json:"path"`
	Line int    `json:"line,omitzero"`
}

// call is all that is known of one.
type call struct {
	toolCall
	hints          model.Tool // from the dialect
	tool           model.Tool // as its start was reported
	started, ended bool
}

var effects = map[string]model.Effect{"edit": model.Edits, "delete": model.Edits, "move": model.Edits, "execute": model.Runs}

// callOf returns the call that a report is about. Agents use an id again once its call has ended.
func (t *Turn) callOf(report toolCall, mayBeNew bool) *call {
	c := t.calls[report.ToolCallID]
	if c == nil || (c.ended && mayBeNew) {
		c = &call{toolCall: toolCall{ToolCallID: report.ToolCallID}}
		t.calls[report.ToolCallID] = c
	}
	return c
}

func (c *call) merge(report toolCall) {
	c.Title = cmp.Or(report.Title, c.Title)
	c.Kind = cmp.Or(c.Kind, report.Kind) // A request for permission may give the kind of one step only.
	c.Status = cmp.Or(report.Status, c.Status)
	if len(report.Locations) > 0 {
		c.Locations = report.Locations
	}
	if !isEmpty(report.RawInput) {
		c.RawInput = report.RawInput
	}
}

func isEmpty(value json.RawMessage) bool {
	return slices.Contains([]string{"", "null", "{}", `""`}, string(value))
}

func (t *Turn) toolUpdated(u update, found []model.Event) []model.Event {
	c := t.callOf(u.toolCall, u.SessionUpdate == "tool_call")
	if c.ended {
		return nil
	}
	c.merge(u.toolCall)
	c.takeHints(found)
	events := wire.Alive()
	if c.isUnderWay() {
		events = t.start(c)
	}
	if c.Status == "completed" || c.Status == "failed" {
		return append(events, t.end(c, cmp.Or(c.hints.Output, u.output(), c.Content.text()), c.Status == "failed" || c.hints.Failed)...)
	}
	if u.SessionUpdate == "tool_call_update" && u.Content != nil { // Its end need not repeat the output.
		c.Content = u.Content
	}
	return events
}

func (c *call) takeHints(found []model.Event) {
	for _, e := range found {
		if e.Tool != nil {
			c.hints.Name = cmp.Or(e.Tool.Name, c.hints.Name)
			c.hints.Subagent = cmp.Or(e.Tool.Subagent, c.hints.Subagent)
			c.hints.Output, c.hints.Failed = e.Tool.Output, e.Tool.Failed
		}
	}
}

// isUnderWay tells a call from the announcement of one whose arguments the model is still writing.
func (c *call) isUnderWay() bool {
	if c.Status != "" && c.Status != "pending" {
		return true
	}
	if effects[c.Kind] == model.Runs {
		return c.command() != ""
	}
	return !isEmpty(c.RawInput)
}

func (c *call) command() string {
	var args struct{ Command string }
	wire.Parse(c.RawInput, &args)
	return args.Command
}

// input falls back on the words meant for a person, since an agent need not show the arguments.
func (c *call) input() string {
	switch {
	case effects[c.Kind] == model.Runs:
		return cmp.Or(c.command(), string(c.RawInput), c.Title)
	case !isEmpty(c.RawInput):
		return string(c.RawInput)
	}
	return string(wire.Encode(struct {
		Title     string     `json:"title"`
		Locations []location `json:"locations,omitempty"`
	}{c.Title, c.Locations}))
}

func (report toolCall) output() string {
	var text string
	var fields struct{ Content, Output, Message string }
	_ = json.Unmarshal(report.RawOutput, &text) // It has one of these two shapes, or neither.
	wire.Parse(report.RawOutput, &fields)
	return cmp.Or(report.Content.text(), text, fields.Content, fields.Output, fields.Message)
}

// start reports a call once. What the agent has said before it was no answer.
func (t *Turn) start(c *call) []model.Event {
	if c.started {
		return wire.Alive()
	}
	c.started = true
	c.tool = model.Tool{
		ID: c.ToolCallID, Name: cmp.Or(c.hints.Name, c.Kind, "other"), Effect: effects[c.Kind], Input: c.input(), Subagent: c.hints.Subagent,
	}
	events := append(t.endSpeech(), t.meter.book()...)
	t.speech.answer = ""
	t.modelReplied()
	return append(events, model.Event{Kind: model.ToolStart, Tool: new(c.tool)})
}

// end reports a call's result. What was said while it ran, such as by a subagent, was no answer either.
func (t *Turn) end(c *call, output string, failed bool) []model.Event {
	tool := c.tool
	tool.Output, tool.Failed = output, failed
	*c = call{ended: true}
	events := append(t.endSpeech(), model.Event{Kind: model.ToolEnd, Tool: &tool})
	t.speech.answer = ""
	if tool.Effect == model.Edits && !failed && t.req.Permissions == model.ReadOnly {
		return append(events, wire.Failed(model.Denied,
			`the harness edited a file in a read-only turn, and did not ask; make it ask, or give it "read_only" arguments in fleet.json`))
	}
	return t.refusals.See(events)
}
