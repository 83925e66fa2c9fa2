package claude

import (
	"os"
	"strings"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

func (adapter) BeginInteractive(h *harness.Harness, req harness.Request, _ bool) (harness.TerminalLaunch, error) {
	return harness.TerminalLaunch{
		Args: commonArgs(req), Env: commonEnv(req),
		// It submits a piped prompt after its dialogs, whole, and then reads the terminal. A paste would lose its tabs.
		Stdin: req.Prompt, Told: true, Interrupt: harness.Escape, Clear: harness.CtrlC,
		Observer: &observer{
			config: h.ConfigDir(), dir: req.Dir, started: time.Now().Truncate(time.Millisecond),
			open: wire.Calls{}, subagents: subagents{}, sidechains: map[string]*wire.Follower{},
		},
	}, nil
}

// observer reads the file in which claude keeps its status, and the session's transcript.
// Its hooks would miss an interrupt.
type observer struct {
	config, dir string
	started     time.Time

	statusFile string
	status     status
	session    string // of the transcript
	transcript wire.Follower
	subagents  subagents
	sidechains map[string]*wire.Follower // the subagents' transcripts, by path
	open       wire.Calls
	reply      string    // the id of the latest reply; each of its blocks repeats its usage
	active     time.Time // when it was last seen to be doing something
}

type status struct {
	SessionID, CWD, Kind, Status string
	StartedAt                    int64
}

type transcriptEntry struct {
	Type, Error, AgentID                   string
	Timestamp                              time.Time
	IsSidechain, IsMeta, IsAPIErrorMessage bool
	IsCompactSummary                       bool
	RowSource                              string // set on what is not said to the model
	APIErrorStatus                         int
	Attachment                             struct {
		Type   string
		Prompt wire.Blocks
	}
	Message struct {
		message
		StopReason string `json:"stop_reason"`
	}
}

func (c *observer) Observe(v *harness.View) {
	c.readStatus() // first, so that the transcript is at least as new
	if c.session != c.status.SessionID {
		if found := wire.Find(c.config, "projects/*/"+c.status.SessionID+".jsonl"); len(found) > 0 {
			c.session, c.transcript = c.status.SessionID, wire.Follower{Path: found[0]}
		}
	}
	c.readSubagents(v)
	c.transcript.Read(func(line []byte) {
		var e transcriptEntry
		if wire.Parse(line, &e) && !e.IsSidechain && !e.Timestamp.Before(c.started) {
			c.active = time.Now()
			c.enter(v, e)
		}
	})
	was := v.State
	v.State = map[string]harness.State{"idle": harness.StateIdle, "busy": harness.StateBusy, "shell": harness.StateBackground, "waiting": harness.StateDialog}[c.status.Status]
	switch {
	case v.State == harness.StateStarting && v.ShowsDialog(v.Screen):
		v.State = harness.StateDialog
	case v.State != harness.StateIdle:
		c.active = time.Now()
	case was == harness.StateBackground: // the end of a background task wakes the agent
		v.Outcome = nil
	case v.Outcome == nil && time.Since(c.active) > 2*time.Second: // an interrupt leaves no sure trace
		v.Report(wire.Failed(model.Aborted, "interrupted"))
	}
}

// readSubagents follows the transcripts that subagents keep in a directory beside the session's.
func (c *observer) readSubagents(v *harness.View) {
	if c.session == "" {
		return
	}
	for _, path := range wire.Find(strings.TrimSuffix(c.transcript.Path, ".jsonl"), "subagents/*.jsonl") {
		if c.sidechains[path] == nil {
			c.sidechains[path] = &wire.Follower{Path: path}
		}
		c.sidechains[path].Read(func(line []byte) {
			var e transcriptEntry
			if wire.Parse(line, &e) && !e.Timestamp.Before(c.started) {
				v.Report(c.subagents.see(e.AgentID, e.Message.message, c.open)...)
			}
		})
	}
}

// readStatus finds the file by its content: it is named by a pid, and ours may be a wrapper's.
func (c *observer) readStatus() {
	paths := []string{c.statusFile}
	if c.statusFile == "" {
		paths = wire.Find(c.config, "sessions/*.json")
	}
	for _, path := range paths {
		var s status
		text, _ := os.ReadFile(path) // claude may be rewriting it, and the next look reads it again
		if wire.Parse(text, &s) && (path == c.statusFile || c.isOurs(s)) {
			c.statusFile, c.status = path, s
		}
	}
}

// isOurs reports whether a status is that of the claude which we started.
func (c *observer) isOurs(s status) bool {
	return s.Kind == "interactive" && s.StartedAt >= c.started.UnixMilli() && disk.Same(s.CWD, c.dir)
}

func (c *observer) enter(v *harness.View, e transcriptEntry) {
	m := e.Message
	switch text := m.Content.Text(); {
	case e.Attachment.Type == "queued_command":
		v.Hear(e.Attachment.Prompt.Text())
	case e.Type == "user" && text != "" && !e.IsMeta && !e.IsCompactSummary && e.RowSource == "":
		v.SetSession(c.session)
		v.Hear(text)
	case e.Type == "user":
		for _, b := range m.Content {
			v.Report(c.open.End(b.ToolUseID, b.Content.Text(), b.IsError)...)
		}
	case e.IsAPIErrorMessage:
		v.Report(model.Event{Kind: model.Failed, Failure: &model.Failure{Message: text, Status: e.APIErrorStatus, Code: e.Error}})
	case e.Type == "assistant" && m.Model != "<synthetic>":
		v.Outcome = nil
		if m.ID != c.reply {
			u := m.Usage.usage()
			u.Context, c.reply = u.Tokens(), m.ID
			v.Report(model.Event{Kind: model.Used, Model: m.Model, Usage: &u})
		}
		v.Report(wire.Say(model.Text, text)...)
		for _, b := range m.Content {
			if b.Type == "tool_use" {
				v.Report(c.open.Start(wire.NewTool(b.ID, b.Name, b.Input)))
			}
		}
		if m.StopReason != "tool_use" && text != "" {
			v.Report(model.Event{Kind: model.TurnEnd, Text: text})
		}
	}
}
