package wire

import (
	"strings"

	"fleetkit/lib/model"
)

// effects covers the tool names of every harness, in lower case.
var effects = map[string]model.Effect{
	"write": model.Edits, "edit": model.Edits, "multiedit": model.Edits, "notebookedit": model.Edits, "ast_edit": model.Edits, "apply_patch": model.Edits,
	"bash": model.Runs, "shell": model.Runs, "eval": model.Runs,
	"todo": model.Plans, "todowrite": model.Plans, "taskcreate": model.Plans, "taskupdate": model.Plans, "update_plan": model.Plans,
}

// NewTool describes a call, and knows its effect by its name.
func NewTool(id, name string, input []byte) model.Tool {
	t := model.Tool{ID: id, Name: name, Effect: effects[strings.ToLower(name)], Input: string(input)}
	var args struct{ Command string }
	if t.Effect == model.Runs && Parse(input, &args) && args.Command != "" {
		t.Input = args.Command
	}
	return t
}

// Calls remembers the open tool calls, so that an end can repeat what its start said.
type Calls map[string]model.Tool

// Start opens a call, and returns its event.
func (c Calls) Start(t model.Tool) model.Event {
	c[t.ID] = t
	return model.Event{Kind: model.ToolStart, Tool: &t}
}

// StartBy is Start for a call that a subagent may have made.
func (c Calls) StartBy(subagent string, t model.Tool) model.Event {
	t.Subagent = subagent
	return c.Start(t)
}

// End closes a call, and returns its event if the call was open.
func (c Calls) End(id, output string, failed bool) []model.Event {
	t, open := c[id]
	if !open {
		return nil
	}
	delete(c, id)
	t.Output, t.Failed = output, failed
	return []model.Event{{Kind: model.ToolEnd, Tool: &t}}
}
