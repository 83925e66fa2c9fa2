package harness

import (
	"bufio"
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/model"
)

func (codex) beginInteractive(h *Harness, req Request, _ bool) (terminalLaunch, error) {
	permissions := option("--sandbox", codexSandboxMode(req))
	if req.Permissions == model.Bypass {
		permissions = []string{"--dangerously-bypass-approvals-and-sandbox"}
	}
	s := terminalLaunch{interrupt: escape, told: req.Prompt != "" && len(req.Prompt) < maxArgument && !strings.Contains(req.Prompt, "\x00")}
	// A shared daemon would do the work outside our process family, with another environment.
	s.args = slices.Concat(when(req.Session != "", "resume"), strings.Fields("--no-daemon -c tools.update_plan.enabled=true"), permissions,
		option("--model", req.Model), setting("model_reasoning_effort", req.Effort))
	s.args = append(s.args, when(req.Session != "", req.Session)...)
	if s.told {
		s.args = append(s.args, "--", req.Prompt)
	}
	c := &codexObserver{config: h.configDir(), dir: req.Dir, started: time.Now().Truncate(time.Millisecond), open: calls{}, examined: map[string]bool{}}
	if found := find(c.config, "sessions/*/*/*/rollout-*-"+req.Session+".jsonl"); len(found) > 0 {
		c.session, c.rollout.path = req.Session, found[0]
	}
	s.observer = c
	return s, nil
}

// codexObserver reads the session's rollout file. Only the screen tells that codex is ready
// for a first message, or shows a dialog.
type codexObserver struct {
	config, dir string
	started     time.Time

	session   string
	rollout   follower
	subagents []*codexSubagentLog
	examined  map[string]bool // rollouts, by path
	searched  time.Time
	ready     bool
	working   bool
	open      calls
}

type codexEntry struct {
	Type      string
	Timestamp time.Time
	Payload   struct {
		Type, ID, CWD, Name, Input, Arguments string
		Source                                json.RawMessage // a word, or for a subagent an object
		CallID                                string          `json:"call_id"`
		ThreadID                              string          `json:"thread_id"`
		Answer                                string          `json:"last_agent_message"`
		Output                                codexTexts
		Item                                  struct {
			Type, ID, Status string
			Content          codexTexts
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

func (e codexEntry) usage() model.Usage {
	u := e.Payload.Usage
	return model.Usage{Input: u.Input - u.Cached, CacheRead: u.Cached, Output: u.Output}
}

// call returns the start or the end of a tool call, if the entry is one.
func (e codexEntry) call(subagent string, open calls) []model.Event {
	p := e.Payload
	id := subagent + p.CallID
	switch p.Type {
	case "function_call", "custom_tool_call":
		return []model.Event{open.startBy(subagent, newTool(id, p.Name, []byte(p.Input+p.Arguments)))}
	case "function_call_output", "custom_tool_call_output":
		return open.end(id, p.Output.text(), false)
	}
	return nil
}

// codexTexts is content, whose blocks of text go by several names.
type codexTexts struct{ blocks }

func (c codexTexts) text() (text string) {
	for _, b := range c.blocks {
		text += b.Text
	}
	return text
}

func (c *codexObserver) observe(v *view) {
	if time.Since(c.searched) > time.Second/4 {
		c.search()
	}
	for _, s := range c.subagents {
		s.read(v, c.open)
	}
	c.rollout.read(func(line []byte) {
		var e codexEntry
		if parse(line, &e) && !e.Timestamp.Before(c.started) {
			c.enter(v, e)
		}
	})
	// Its editor has this hint below it, and a dialog takes the editor's place.
	footer := strings.Join(lastLines(v.screen, 2), "\n")
	showsEditor := strings.Contains(footer, "for shortcuts") && v.stillFor(time.Second)
	if showsEditor || c.working {
		c.ready = true
	}
	switch {
	case v.showsDialog(footer):
		v.state = stateDialog
	case c.working || c.subagentsAreWorking():
		v.state = stateBusy
	case c.ready:
		v.state = stateIdle
	default:
		v.state = stateStarting
	}
}

func (c *codexObserver) subagentsAreWorking() bool {
	return slices.ContainsFunc(c.subagents, func(s *codexSubagentLog) bool { return s.working })
}

// search looks for new sessions in our directory. codex makes a file at the first message,
// another after /new, and one for each subagent.
func (c *codexObserver) search() {
	c.searched = time.Now()
	for _, day := range slices.Compact([]string{c.started.Format("2006/01/02"), c.searched.Format("2006/01/02")}) {
		for _, path := range find(c.config, "sessions/"+day+"/rollout-*.jsonl") {
			var meta codexEntry
			if c.examined[path] || !parse(firstLine(path), &meta) {
				continue
			}
			c.examined[path] = true
			if meta.Timestamp.Before(c.started) || !disk.Same(meta.Payload.CWD, c.dir) {
				continue
			}
			switch source := string(meta.Payload.Source); {
			case source == `"cli"`:
				c.session, c.rollout = meta.Payload.ID, follower{path: path}
			case strings.Contains(source, `"thread_spawn"`):
				c.subagents = append(c.subagents, &codexSubagentLog{thread: meta.Payload.ID, rollout: follower{path: path}})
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

func (c *codexObserver) enter(v *view, e codexEntry) {
	p := e.Payload
	switch cmp.Or(p.Item.Type, p.Type, e.Type) {
	case "task_started":
		c.working, v.outcome = true, nil
		v.setSession(c.session)
	case "UserMessage":
		v.hear(p.Item.Content.text())
	case "AgentMessage":
		v.report(say(model.Text, p.Item.Content.text())...)
	case "FileChange":
		v.report(c.open.start(newTool(p.Item.ID, "apply_patch", p.Item.Changes)))
		v.report(c.open.end(p.Item.ID, "", p.Item.Status != "completed")...)
	case "function_call", "custom_tool_call", "function_call_output", "custom_tool_call_output":
		if p.Name != "wait_agent" || !c.subagentsAreWorking() { // See waitsForSubagents.
			v.report(e.call("", c.open)...)
		}
	case "token_usage_record":
		u := e.usage()
		u.Context = u.Tokens()
		v.report(model.Event{Kind: model.Used, Usage: &u})
	case "turn_aborted":
		c.working = false
		v.report(failed(model.Aborted, "interrupted"))
	case "task_complete":
		c.working = false
		if p.Error != nil {
			v.report(model.Event{Kind: model.Failed, Failure: codexError{Message: p.Error.Message, Info: p.Error.Info}.failure()})
		} else {
			v.report(model.Event{Kind: model.TurnEnd, Text: p.Answer})
		}
	default:
		v.report(alive()...)
	}
}
