package codex

import (
	"bufio"
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

func (adapter) BeginInteractive(h *harness.Harness, req harness.Request, _ bool) (harness.TerminalLaunch, error) {
	permissions := harness.Option("--sandbox", sandboxMode(req))
	if req.Permissions == model.Bypass {
		permissions = []string{"--dangerously-bypass-approvals-and-sandbox"}
	}
	// On a busy machine, codex may never submit a prompt that comes as an argument of resume, so that one is pasted.
	asArgument := req.Session == "" && req.Prompt != "" && harness.FitsArgument(req.Prompt)
	s := harness.TerminalLaunch{Interrupt: harness.Escape, Told: asArgument}
	// A shared daemon would do the work outside our process family, with another environment.
	s.Args = slices.Concat(harness.When(req.Session != "", "resume"), strings.Fields("--no-daemon -c tools.update_plan.enabled=true"), permissions,
		harness.Option("--model", req.Model), setting("model_reasoning_effort", req.Effort))
	s.Args = append(s.Args, harness.When(req.Session != "", req.Session)...)
	if s.Told {
		s.Args = append(s.Args, "--", req.Prompt)
	}
	c := &observer{config: h.ConfigDir(), dir: req.Dir, started: time.Now().Truncate(time.Millisecond), open: wire.Calls{}, examined: map[string]bool{}}
	if found := wire.Find(c.config, "sessions/*/*/*/rollout-*-"+req.Session+".jsonl"); len(found) > 0 {
		c.session, c.rollout.Path = req.Session, found[0]
	}
	s.Observer = c
	return s, nil
}

// observer reads the session's rollout file. Only the screen tells that codex is ready
// for a first message, or shows a dialog.
type observer struct {
	config, dir string
	started     time.Time

	session   string
	rollout   wire.Follower
	subagents []*subagentLog
	examined  map[string]bool // rollouts, by path
	searched  time.Time
	ready     bool
	working   bool
	open      wire.Calls
}

type rolloutEntry struct {
	Type      string
	Timestamp time.Time
	Payload   struct {
		Type, ID, CWD, Name, Input, Arguments string
		Source                                json.RawMessage // a word, or for a subagent an object
		CallID                                string          `json:"call_id"`
		ThreadID                              string          `json:"thread_id"`
		Answer                                string          `json:"last_agent_message"`
		Output                                texts
		Item                                  struct {
			Type, ID, Status string
			Content          texts
			Changes          json.RawMessage
		}
		Error *struct {
			Message string
			Info    json.RawMessage `json:"codex_error_info"`
		}
		Usage struct {
			Input  int64 `json:"input_tokens"`
			Cached int64 `json:"cached_input_tokens"`
			Output int64 `json:"output_tokens"`
		}
	}
}

func (e rolloutEntry) usage() model.Usage {
	u := e.Payload.Usage
	return model.Usage{Input: u.Input - u.Cached, CacheRead: u.Cached, Output: u.Output}
}

// call returns the start or the end of a tool call, if the entry is one.
func (e rolloutEntry) call(subagent string, open wire.Calls) []model.Event {
	p := e.Payload
	id := subagent + p.CallID
	switch p.Type {
	case "function_call", "custom_tool_call":
		return []model.Event{open.StartBy(subagent, wire.NewTool(id, p.Name, []byte(p.Input+p.Arguments)))}
	case "function_call_output", "custom_tool_call_output":
		return open.End(id, p.Output.text(), false)
	}
	return nil
}

// texts is content, whose blocks of text go by several names.
type texts struct{ wire.Blocks }

func (c texts) text() (text string) {
	for _, b := range c.Blocks {
		text += b.Text
	}
	return text
}

func (c *observer) Observe(v *harness.View) {
	if time.Since(c.searched) > time.Second/4 {
		c.search()
	}
	c.readSubagents(v)
	answered := false
	c.rollout.Read(func(line []byte) {
		var e rolloutEntry
		if wire.Parse(line, &e) && !e.Timestamp.Before(c.started) {
			c.enter(v, e)
			answered = answered || e.Payload.Type == "task_complete"
		}
	})

	// The agent can start a subagent and answer between two searches, and is not idle then.
	if answered {
		c.search()
		c.readSubagents(v)
	}

	// Its editor has this hint below it, and a dialog takes the editor's place.
	footer := strings.Join(harness.LastLines(v.Screen, 2), "\n")
	showsEditor := strings.Contains(footer, "for shortcuts") && v.StillFor(time.Second)
	if showsEditor || c.working {
		c.ready = true
	}
	switch {
	case v.ShowsDialog(footer):
		v.State = harness.StateDialog
	case c.working || c.subagentsAreWorking():
		v.State = harness.StateBusy
	case c.ready:
		v.State = harness.StateIdle
	default:
		v.State = harness.StateStarting
	}
}

func (c *observer) readSubagents(v *harness.View) {
	for _, s := range c.subagents {
		s.read(v, c.open)
	}
}

func (c *observer) subagentsAreWorking() bool {
	return slices.ContainsFunc(c.subagents, func(s *subagentLog) bool { return s.working })
}

// search looks for new sessions in our directory. codex makes a file at the first message,
// another after /new, and one for each subagent.
func (c *observer) search() {
	c.searched = time.Now()
	for _, day := range slices.Compact([]string{c.started.Format("2006/01/02"), c.searched.Format("2006/01/02")}) {
		for _, path := range wire.Find(c.config, "sessions/"+day+"/rollout-*.jsonl") {
			var meta rolloutEntry
			if c.examined[path] || !wire.Parse(firstLine(path), &meta) {
				continue
			}
			c.examined[path] = true
			if meta.Timestamp.Before(c.started) || !disk.Same(meta.Payload.CWD, c.dir) {
				continue
			}
			switch source := string(meta.Payload.Source); {
			case source == `"cli"`:
				c.session, c.rollout = meta.Payload.ID, wire.Follower{Path: path}
			case strings.Contains(source, `"thread_spawn"`):
				c.subagents = append(c.subagents, &subagentLog{thread: meta.Payload.ID, rollout: wire.Follower{Path: path}})
			}
		}
	}
}

func firstLine(path string) []byte {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	line, _ := bufio.NewReader(f).ReadBytes('\n') // half a line is no JSON
	return line
}

func (c *observer) enter(v *harness.View, e rolloutEntry) {
	p := e.Payload
	switch cmp.Or(p.Item.Type, p.Type, e.Type) {
	case "task_started":
		c.working, v.Outcome = true, nil
		v.SetSession(c.session)
	case "UserMessage":
		v.Hear(p.Item.Content.text())
	case "AgentMessage":
		v.Report(wire.Say(model.Text, p.Item.Content.text())...)
	case "FileChange":
		v.Report(c.open.Start(wire.NewTool(p.Item.ID, "apply_patch", p.Item.Changes)))
		v.Report(c.open.End(p.Item.ID, "", p.Item.Status != "completed")...)
	case "function_call", "custom_tool_call", "function_call_output", "custom_tool_call_output":
		if p.Name != "wait_agent" || !c.subagentsAreWorking() { // See waitsForSubagents.
			v.Report(e.call("", c.open)...)
		}
	case "token_usage_record":
		u := e.usage()
		u.Context = u.Tokens()
		v.Report(model.Event{Kind: model.Used, Usage: &u})
	case "turn_aborted":
		c.working = false
		v.Report(wire.Failed(model.Aborted, "interrupted"))
	case "task_complete":
		c.working = false
		if p.Error != nil {
			v.Report(model.Event{Kind: model.Failed, Failure: serverError{Message: p.Error.Message, Info: p.Error.Info}.failure()})
		} else {
			v.Report(model.Event{Kind: model.TurnEnd, Text: p.Answer})
		}
	default:
		v.Report(wire.Alive()...)
	}
}
