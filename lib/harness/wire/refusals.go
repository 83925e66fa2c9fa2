package wire

import "fleetkit/lib/model"

// Refusals notices a turn that ends well only because the agent gave up after being denied.
type Refusals struct {
	Expected bool   // the turn is read-only
	edited   bool   // some edit went through
	standing string // the latest refused tool, until a later command may have done its work
}

// Refuse notes that the harness has denied a call.
func (r *Refusals) Refuse(t model.Tool) {
	if t.Effect == model.Edits || t.Effect == model.Runs {
		r.standing = t.Name
	}
}

// See passes on events, and takes note of the tool calls that end in them.
func (r *Refusals) See(events []model.Event) []model.Event {
	for _, e := range events {
		switch {
		case e.Kind != model.ToolEnd || e.Tool.Failed:
		case e.Tool.Effect == model.Edits:
			r.edited = true
		case e.Tool.Effect == model.Runs:
			r.standing = ""
		}
	}
	return events
}

// LastEvent is the last event of a turn that the harness calls a success.
func (r *Refusals) LastEvent(answer string) model.Event {
	if r.Expected || r.edited || r.standing == "" {
		return model.Event{Kind: model.TurnEnd, Text: answer}
	}
	return Failed(model.Denied, "the harness denied "+r.standing+", and nothing was edited; allow it in the harness's settings, or use permissions: bypass")
}
