package model

import (
	"encoding/json"
	"fmt"
	"strings"
)

// obj is JSON that is only ever written.
type obj = map[string]any

// call is a tool call. The input is JSON, or free text for a custom tool.
type call struct {
	name, input string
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

// toolCall words a step for the harness that is asking. It calls a tool that was not offered
// all the same, as a model may, which is how tests learn that read-only holds.
func toolCall(req *Request, s step) *call {
	if s.verb == "todo" {
		return todoCall(req, s.text)
	}
	if req.API == "responses" {
		return codexCall(req, s)
	}
	write, read, run, path := "write", "read", "bash", "path"
	if req.API == "messages" {
		write, read, run, path = "Write", "Read", "Bash", "file_path"
	} else if strings.Contains(req.raw, `"filePath":{`) {
		path = "filePath"
	}
	switch s.verb {
	case "write":
		return function(write, obj{path: s.arg, "content": s.text})
	case "read":
		return function(read, obj{path: s.arg})
	}
	args := obj{"command": s.text}
	if path == "filePath" {
		args["description"] = "Run a command"
	}
	return function(run, args)
}

func codexCall(req *Request, s step) *call {
	switch s.verb {
	case "write":
		added := "+" + strings.ReplaceAll(strings.TrimSuffix(s.text, "\n"), "\n", "\n+")
		patch := "*** Begin Patch\n*** Add File: " + s.arg + "\n" + added + "\n"
		return inCode(req, &call{name: "apply_patch", input: patch + "*** End Patch", custom: true})
	case "read":
		s.text = "cat " + s.arg
	}
	return inCode(req, function("exec_command", obj{"cmd": s.text, "login": false, "yield_time_ms": 30000}))
}

// inCode wraps a call in JavaScript where that is the only way to reach a tool.
func inCode(req *Request, c *call) *call {
	if req.offers(c.name) {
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
