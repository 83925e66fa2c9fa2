package harness

import (
	"fleetkit/lib/model"

	_ "embed"
	"path/filepath"
	"slices"

	"fleetkit/lib/disk"
)

//go:embed pi_tui.js
var piDesk string

func (pi) sit(_ *Harness, req Request, trusted string) (seat, error) {
	s := piSeat(req, false)
	s.args = slices.Concat(s.args, option("--session", req.Session), when(trusted != "", "--approve"), piTools(req))
	return s, nil
}

func (omp) sit(_ *Harness, req Request, _ string) (seat, error) {
	s, settings := piSeat(req, true), filepath.Join(req.Scratch, "omp-settings.yml")
	s.files[settings], s.env = ompSettings, append(s.env, "FLEET_DESK_FORK=1")
	s.args = slices.Concat(s.args, []string{"--config", settings}, option("--resume", req.Session),
		when(req.Permissions == model.ReadOnly, "--tools read,grep,glob --no-lsp"), when(req.Permissions == model.Bypass, "--auto-approve"))
	return s, nil
}

// piSeat talks to the harness through an extension. Unlike a paste, that keeps tabs and leaves
// alone what a person has half typed.
func piSeat(req Request, fork bool) seat {
	extension, events, inbox := filepath.Join(req.Scratch, "desk.js"), filepath.Join(req.Scratch, "events.jsonl"), filepath.Join(req.Scratch, "inbox.jsonl")
	return seat{
		args:      slices.Concat([]string{"--extension", extension}, option("--model", req.Model), option("--thinking", req.Effort)),
		env:       []string{"FLEET_DESK=" + req.Scratch},
		files:     map[string]string{extension: piDesk, events: "", inbox: ""},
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
	mood    mood
	dialogs int
}

func (p *piObserver) observe(v *view) {
	p.log.read(func(line []byte) {
		var e struct {
			Type, ID string
			Aborted  bool
			Message  piMessage
		}
		switch parse(line, &e); {
		case e.Type == "session":
			p.session, p.mood = e.ID, resting
		case e.Type == "asking":
			p.dialogs++
		case e.Type == "answered":
			p.dialogs--
		case e.Type == "agent_start":
			p.mood = busy
		case e.Message.Role == "user":
			v.setSession(p.session) // only now is there a session to resume
			v.hear(e.Message.Content.text())
		case e.Type == "agent_settled" && e.Aborted:
			p.mood = resting
			v.report(failed(model.Aborted, "interrupted"))
		case e.Type == "agent_settled":
			p.mood = resting
			fallthrough
		default:
			v.report(p.turn.decode(line)...)
		}
	})
	if v.mood = p.mood; p.dialogs > 0 || p.mood == booting && v.showsDialog(v.screen) {
		v.mood = asking
	}
}
