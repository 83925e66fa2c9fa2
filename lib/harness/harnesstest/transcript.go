package harnesstest

import (
	"cmp"
	"encoding/json"
	"slices"
	"testing"

	"fleetkit/lib/model"
)

// Transcript is the events of a turn.
type Transcript []model.Event

func (tr Transcript) String() (text string) {
	for _, e := range tr {
		line, _ := json.Marshal(e)
		text += string(line) + "\n"
	}
	return text
}

// Last returns the event that ended the turn.
func (tr Transcript) Last() model.Event { return tr[len(tr)-1] }

// Answered ends the test unless the turn ended with this answer.
func (tr Transcript) Answered(t *testing.T, want string) {
	t.Helper()
	if e := tr.Last(); e.Kind != model.TurnEnd || e.Text != want {
		t.Fatalf("the turn did not end with %q", want)
	}
}

// Summary returns the turn's session, the model that answered, and all that was used.
func (tr Transcript) Summary() (session, served string, usage model.Usage) {
	for _, e := range tr {
		session, served = cmp.Or(e.Session, session), cmp.Or(e.Model, served)
		if e.Kind == model.Used {
			usage = usage.Plus(*e.Usage)
		}
	}
	return session, served, usage
}

// Ended returns the first call with an effect that both started and ended.
func (tr Transcript) Ended(t *testing.T, effect model.Effect) *model.Tool {
	t.Helper()
	for i, e := range tr {
		if e.Kind == model.ToolEnd && e.Tool.Effect == effect &&
			slices.ContainsFunc(tr[:i], func(s model.Event) bool { return s.Kind == model.ToolStart && s.Tool.ID == e.Tool.ID }) {
			return e.Tool
		}
	}
	t.Fatalf("no %s call started and ended", effect)
	return nil
}
