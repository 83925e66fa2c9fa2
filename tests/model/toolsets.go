package model

import (
	"path/filepath"
	"strings"
)

// toolset is how one harness names its tools and their arguments.
type toolset struct {
	write, read, run string
	path, content    string
	runArgs          obj // what run needs besides a command
	backgroundArgs   obj
	delegate         func(prompt string) *call

	// directoryLabel stands before the working directory in the prompt of a harness whose tools take only absolute paths.
	directoryLabel string
}

var piTools = toolset{
	write: "write", read: "read", run: "bash", path: "path", content: "content",
	backgroundArgs: obj{"run_in_background": true},
	delegate: func(prompt string) *call {
		return function("task", obj{"i": "Help", "context": "None.", "tasks": []obj{{"task": prompt}}})
	},
}

var claudeTools = toolset{
	write: "Write", read: "Read", run: "Bash", path: "file_path", content: "content",
	backgroundArgs: obj{"run_in_background": true},
	delegate: func(prompt string) *call {
		return function("Agent", obj{"description": "Help", "prompt": prompt})
	},
}

var opencodeTools = toolset{
	write: "write", read: "read", run: "bash", path: "filePath", content: "content",
	runArgs: obj{"description": "Run a command"},
	delegate: func(prompt string) *call {
		return function("task", obj{"description": "Help", "prompt": prompt, "subagent_type": "general"})
	},
}

var geminiTools = toolset{
	write: "write_file", read: "read_file", run: "run_shell_command", path: "file_path", content: "content",
	backgroundArgs: obj{"is_background": true},
	delegate: func(prompt string) *call {
		return function("invoke_agent", obj{"agent_name": "generalist", "prompt": prompt})
	},
}

var qwenTools = toolset{
	write: "write_file", read: "read_file", run: "run_shell_command", path: "file_path", content: "content",
	backgroundArgs: obj{"is_background": true},
	delegate: func(prompt string) *call {
		return function("agent", obj{"description": "Help", "prompt": prompt})
	},
	directoryLabel: "working in the directory: ",
}

var copilotTools = toolset{
	write: "create", read: "view", run: "bash", path: "path", content: "file_text",
	runArgs:        obj{"description": "Run a command"},
	backgroundArgs: obj{"mode": "async"},
	delegate: func(prompt string) *call {
		return function("task", obj{"name": "helper", "description": "Help", "prompt": prompt, "agent_type": "general-purpose", "mode": "background"})
	},
	directoryLabel: "Current working directory: ",
}

// toolsOf tells harnesses that share an API apart by their tool for reading, which each of them always offers.
func toolsOf(req *Request) toolset {
	switch {
	case req.API == "messages":
		return claudeTools
	case req.API == "gemini":
		return geminiTools
	case req.offers(qwenTools.read):
		return qwenTools
	case req.offers(copilotTools.read):
		return copilotTools
	case req.offersArgument(opencodeTools.path):
		return opencodeTools
	}
	return piTools
}

// locate returns a path as the harness's tools take it.
func (t toolset) locate(req *Request, path string) string {
	if t.directoryLabel == "" || filepath.IsAbs(path) {
		return path
	}
	_, rest, _ := strings.Cut(req.System, t.directoryLabel)
	dir, _, _ := strings.Cut(rest, "\n")
	return filepath.Join(dir, path)
}
