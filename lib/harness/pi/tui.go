package pi

import (
	_ "embed"
	"path/filepath"
	"slices"

	"fleetkit/lib/disk"
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/model"
)

//go:embed tui.js
var extensionSource string

func (adapter) BeginInteractive(_ *harness.Harness, req harness.Request, trusted bool) (harness.TerminalLaunch, error) {
	s := TerminalLaunch(req, false)
	s.Args = slices.Concat(s.Args, harness.Option("--session", req.Session), harness.When(trusted, "--approve"), tools(req))
	return s, nil
}

// TerminalLaunch talks to the harness through an extension. Unlike a paste, that keeps tabs and leaves
// alone what a person has half typed.
func TerminalLaunch(req harness.Request, fork bool) harness.TerminalLaunch {
	extension := filepath.Join(req.Scratch, "extension.js")
	events := filepath.Join(req.Scratch, "events.jsonl")
	inbox := filepath.Join(req.Scratch, "inbox.jsonl")
	return harness.TerminalLaunch{
		Args:      slices.Concat([]string{"--extension", extension}, harness.Option("--model", req.Model), harness.Option("--thinking", req.Effort)),
		Env:       []string{"FLEET_EXTENSION_DIR=" + req.Scratch},
		Files:     map[string]string{extension: extensionSource, events: "", inbox: ""},
		Writes:    []string{events},
		Post:      func(text string) error { return disk.AppendLine(inbox, wire.Encode(text), false) },
		Interrupt: harness.Escape,
		Observer:  &observer{log: wire.Follower{Path: events}, turn: Turn{fork: fork, open: wire.Calls{}}},
	}
}

// observer reads what the extension writes.
type observer struct {
	log     wire.Follower
	turn    Turn
	session string
	state   harness.State
	dialogs int
}

func (p *observer) Observe(v *harness.View) {
	p.log.Read(func(line []byte) {
		var e struct {
			Type, ID string
			Aborted  bool
			Message  message
		}
		wire.Parse(line, &e)
		switch {
		case e.Type == "session":
			p.session, p.state = e.ID, harness.StateIdle
		case e.Type == "asking":
			p.dialogs++
		case e.Type == "answered":
			p.dialogs--
		case e.Type == "agent_start":
			p.state = harness.StateBusy
		case e.Message.Role == "user":
			v.SetSession(p.session) // only now is there a session to resume
			v.Hear(e.Message.Content.Text())
		case e.Type == "agent_settled" && e.Aborted:
			p.state = harness.StateIdle
			v.Report(wire.Failed(model.Aborted, "interrupted"))
		case e.Type == "agent_settled":
			p.state = harness.StateIdle
			fallthrough
		default:
			v.Report(p.turn.Decode(line)...)
		}
	})
	v.State = p.state
	// The extension is not yet loaded when a dialog comes at the start.
	earlyDialog := p.state == harness.StateStarting && v.ShowsDialog(v.Screen)
	if p.dialogs > 0 || earlyDialog {
		v.State = harness.StateDialog
	}
}
