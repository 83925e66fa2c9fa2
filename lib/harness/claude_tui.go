package harness

import (
	"os"
	"strings"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/model"
)

func (claude) beginInteractive(h *Harness, req Request, _ bool) (terminalLaunch, error) {
	return terminalLaunch{
		args: claudeArgs(req), env: claudeEnv(req),
		// It submits a piped prompt after its dialogs, whole, and then reads the terminal. A paste would lose its tabs.
		stdin: req.Prompt, told: true, interrupt: escape, clear: ctrlC,
		observer: &claudeObserver{
			config: h.configDir(), dir: req.Dir, started: time.Now().Truncate(time.Millisecond),
			open: calls{}, subagents: claudeSubagents{}, sidechains: map[string]*follower{},
		},
	}, nil
}

// claudeObserver reads the file in which claude keeps its status, and the session's transcript.
// Its hooks would miss an interrupt.
type claudeObserver struct {
	config, dir string
	started     time.Time

	statusFile string
	status     claudeStatus
	session    string // of the transcript
	transcript follower
	subagents  claudeSubagents
	sidechains map[string]*follower // the subagents' transcripts, by path
	open       calls
	reply      string    // the id of the latest reply; each of its blocks repeats its usage
	active     time.Time // when it was last seen to be doing something
}

type claudeStatus struct {
	SessionID, CWD, Kind, Status string
	StartedAt                    int64
}

type claudeEntry struct {
	Type, Error, AgentID                   string
	Timestamp                              time.Time
	IsSidechain, IsMeta, IsAPIErrorMessage bool
	IsCompactSummary                       bool
	RowSource                              string // set on what is not said to the model
	APIErrorStatus                         int
	Attachment                             struct {
		Type   string
		Prompt blocks
	}
	Message struct {
		claudeMessage
		StopReason string `json:"stop_reason"`
	}
}

func (c *claudeObserver) observe(v *view) {
	c.readStatus() // first, so that the transcript is at least as new
	if c.session != c.status.SessionID {
		if found := find(c.config, "projects/*/"+c.status.SessionID+".jsonl"); len(found) > 0 {
			c.session, c.transcript = c.status.SessionID, follower{path: found[0]}
		}
	}
	c.readSubagents(v)
	c.transcript.read(func(line []byte) {
		var e claudeEntry
		if parse(line, &e) && !e.IsSidechain && !e.Timestamp.Before(c.started) {
			c.active = time.Now()
			c.enter(v, e)
		}
	})
	was := v.state
	v.state = map[string]state{"idle": stateIdle, "busy": stateBusy, "shell": stateBackground, "waiting": stateDialog}[c.status.Status]
	switch {
	case v.state == stateStarting && v.showsDialog(v.screen):
		v.state = stateDialog
	case v.state != stateIdle:
		c.active = time.Now()
	case was == stateBackground: // the end of a background task wakes the agent
		v.outcome = nil
	case v.outcome == nil && time.Since(c.active) > 2*time.Second: // an interrupt leaves no sure trace
		v.report(failed(model.Aborted, "interrupted"))
	}
}

// readSubagents follows the transcripts that subagents keep in a directory beside the session's.
func (c *claudeObserver) readSubagents(v *view) {
	if c.session == "" {
		return
	}
	for _, path := range find(strings.TrimSuffix(c.transcript.path, ".jsonl"), "subagents/*.jsonl") {
		if c.sidechains[path] == nil {
			c.sidechains[path] = &follower{path: path}
		}
		c.sidechains[path].read(func(line []byte) {
			var e claudeEntry
			if parse(line, &e) && !e.Timestamp.Before(c.started) {
				v.report(c.subagents.see(e.AgentID, e.Message.claudeMessage, c.open)...)
			}
		})
	}
}

// readStatus finds the file by its content: it is named by a pid, and ours may be a wrapper's.
func (c *claudeObserver) readStatus() {
	paths := []string{c.statusFile}
	if c.statusFile == "" {
		paths = find(c.config, "sessions/*.json")
	}
	for _, path := range paths {
		var s claudeStatus
		text, _ := os.ReadFile(path) // claude may be rewriting it, and the next look reads it again
		if parse(text, &s) && (path == c.statusFile || c.isOurs(s)) {
			c.statusFile, c.status = path, s
		}
	}
}

// isOurs reports whether a status is that of the claude which we started.
func (c *claudeObserver) isOurs(s claudeStatus) bool {
	return s.Kind == "interactive" && s.StartedAt >= c.started.UnixMilli() && disk.Same(s.CWD, c.dir)
}

func (c *claudeObserver) enter(v *view, e claudeEntry) {
	m := e.Message
	switch text := m.Content.text(); {
	case e.Attachment.Type == "queued_command":
		v.hear(e.Attachment.Prompt.text())
	case e.Type == "user" && text != "" && !e.IsMeta && !e.IsCompactSummary && e.RowSource == "":
		v.setSession(c.session)
		v.hear(text)
	case e.Type == "user":
		for _, b := range m.Content {
			v.report(c.open.end(b.ToolUseID, b.Content.text(), b.IsError)...)
		}
	case e.IsAPIErrorMessage:
		v.report(model.Event{Kind: model.Failed, Failure: &model.Failure{Message: text, Status: e.APIErrorStatus, Code: e.Error}})
	case e.Type == "assistant" && m.Model != "<synthetic>":
		v.outcome = nil
		if m.ID != c.reply {
			u := m.Usage.usage()
			u.Context, c.reply = u.Tokens(), m.ID
			v.report(model.Event{Kind: model.Used, Model: m.Model, Usage: &u})
		}
		v.report(say(model.Text, text)...)
		for _, b := range m.Content {
			if b.Type == "tool_use" {
				v.report(c.open.start(newTool(b.ID, b.Name, b.Input)))
			}
		}
		if m.StopReason != "tool_use" && text != "" {
			v.report(model.Event{Kind: model.TurnEnd, Text: text})
		}
	}
}
