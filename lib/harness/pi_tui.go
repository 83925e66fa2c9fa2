package harness

import (
	_ "embed"
	"path/filepath"
	"slices"

	"fleetkit/lib/disk"
	"fleetkit/lib/model"
)

//go:embed pi_tui.js
var piExtension string

func (pi) beginInteractive(_ *Harness, req Request, trusted bool) (terminalLaunch, error) {
	s := piTerminalLaunch(req, false)
	s.args = slices.Concat(s.args, option("--session", req.Session), when(trusted, "--approve"), piTools(req))
	return s, nil
}

func (omp) beginInteractive(_ *Harness, req Request, _ bool) (terminalLaunch, error) {
	s := piTerminalLaunch(req, true)
	s.env = append(s.env, "FLEET_EXTENSION_FORK=1")
	s.args = append(s.args, ompSetup(req, s.files)...)
	return s, nil
}

// piTerminalLaunch talks to the harness through an extension. Unlike a paste, that keeps tabs and leaves
// alone what a person has half typed.
func piTerminalLaunch(req Request, fork bool) terminalLaunch {
	extension := filepath.Join(req.Scratch, "extension.js")
	events := filepath.Join(req.Scratch, "events.jsonl")
	inbox := filepath.Join(req.Scratch, "inbox.jsonl")
	return terminalLaunch{
		args:      slices.Concat([]string{"--extension", extension}, option("--model", req.Model), option("--thinking", req.Effort)),
		env:       []string{"FLEET_EXTENSION_DIR=" + req.Scratch},
		files:     map[string]string{extension: piExtension, events: "", inbox: ""},
		writes:    []string{events},
		post:      func(text string) error { return disk.AppendLine(inbox, encode(text), false) },
		interrupt: escape,
		observer:  &piObserver{log: follower{path: events}, turn: piTurn{fork: fork, open: calls{}}},
	}
}

// piObserver reads what the extension writes.
type piObserver struct {
	log     follower
	turn    piTurn
	session string
	state   state
	dialogs int
}

func (p *piObserver) observe(v *view) {
	p.log.read(func(line []byte) {
		var e struct {
			Type, ID string
			Aborted  bool
			Message  piMessage
		}
		parse(line, &e)
		switch {
		case e.Type == "session":
			p.session, p.state = e.ID, stateIdle
		case e.Type == "asking":
			p.dialogs++
		case e.Type == "answered":
			p.dialogs--
		case e.Type == "agent_start":
			p.state = stateBusy
		case e.Message.Role == "user":
			v.setSession(p.session) // only now is there a session to resume
			v.hear(e.Message.Content.text())
		case e.Type == "agent_settled" && e.Aborted:
			p.state = stateIdle
			v.report(failed(model.Aborted, "interrupted"))
		case e.Type == "agent_settled":
			p.state = stateIdle
			fallthrough
		default:
			v.report(p.turn.decode(line)...)
		}
	})
	v.state = p.state
	// The extension is not yet loaded when a dialog comes at the start.
	earlyDialog := p.state == stateStarting && v.showsDialog(v.screen)
	if p.dialogs > 0 || earlyDialog {
		v.state = stateDialog
	}
}
