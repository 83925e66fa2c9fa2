package model

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
)

// obj is JSON that is only ever written.
type obj = map[string]any

// call is a tool call. The input is JSON, or free text for a custom tool.
type call struct {
	name, input string
	namespace   string
	custom      bool
}

func function(name string, args obj) *call { return &call{name: name, input: encode(args)} }

func encode(v any) string {
	text, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// toolCall turns a step into a call for the harness that is asking. Like a real model, it may
// call a tool that was not offered. Tests use that to see that a read-only harness refuses.
func toolCall(req *Request, s step) *call {
	if s.verb == "todo" {
		return todoCall(req, s.text)
	}
	if req.API == "responses" {
		return codexCall(req, s)
	}
	tools := toolsOf(req)
	switch s.verb {
	case "call":
		return &call{name: s.arg, input: s.text}
	case "delegate":
		return tools.delegate(s.text)
	case "write":
		return function(tools.write, obj{tools.path: tools.locate(req, s.arg), tools.content: s.text})
	case "read":
		return function(tools.read, obj{tools.path: tools.locate(req, s.arg)})
	}
	args := obj{"command": s.text}
	maps.Copy(args, tools.runArgs)
	for name, value := range tools.backgroundArgs {
		if s.verb == "background" && req.offersArgument(name) {
			args[name] = value
		}
	}
	return function(tools.run, args)
}

func codexCall(req *Request, s step) *call {
	switch s.verb {
	case "write":
		added := "+" + strings.ReplaceAll(strings.TrimSuffix(s.text, "\n"), "\n", "\n+")
		patch := "*** Begin Patch\n*** Add File: " + s.arg + "\n" + added + "\n"
		return inCode(req, &call{name: "apply_patch", input: patch + "*** End Patch", custom: true})
	case "call":
		return inCode(req, &call{name: s.arg, input: s.text})
	case "delegate":
		return inCode(req, function("spawn_agent", obj{"task_name": "helper", "message": s.text, "fork_turns": "none"}))
	case "background":
		return inCode(req, function("exec_command", obj{"cmd": s.text, "login": false, "yield_time_ms": 250}))
	case "read":
		s.text = "cat " + s.arg
	}
	return inCode(req, function("exec_command", obj{"cmd": s.text, "login": false, "yield_time_ms": 30000}))
}

// inCode wraps a call in JavaScript where that is the only way to reach a tool.
func inCode(req *Request, c *call) *call {
	if req.offers(c.name) {
		c.namespace = req.namespaces[c.name]
		return c
	}
	if c.custom {
		c.input = encode(c.input)
	}
	code := fmt.Sprintf("// @exec: {\"yield_time_ms\": 60000}\ntext(JSON.stringify(await tools.%s(%s)))", c.name, c.input)
	return &call{name: "exec", input: code, custom: true}
}

// todoCall returns a finished list of one item, since an open one makes some harnesses prompt
// the model again. It is nil when there is no todo tool.
func todoCall(req *Request, item string) *call {
	switch {
	case req.offers("TodoWrite"):
		return function("TodoWrite", obj{"todos": []obj{{"content": item, "activeForm": item, "status": "completed"}}})
	case req.offers("TaskCreate"):
		return function("TaskCreate", obj{"subject": item, "description": item})
	case req.offers("todowrite"):
		return function("todowrite", obj{"todos": []obj{{"content": item, "priority": "high", "status": "completed"}}})
	case req.offers("todo"): // which cannot make an item that is already finished
		return function("todo", obj{"op": "init", "list": []obj{{"phase": "Work", "items": []string{item}}}})
	case req.API == "responses" && strings.Contains(req.raw, "update_plan"):
		return inCode(req, function("update_plan", obj{"plan": []obj{{"step": item, "status": "completed"}}}))
	}
	return nil
}
