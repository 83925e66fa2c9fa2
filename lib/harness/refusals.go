package harness

import "fleetkit/lib/model"

// refusals notices a turn that ends well only because the agent gave up after being denied.
type refusals struct {
	expected bool   // the turn is read-only
	edited   bool   // some edit went through
	standing string // the latest refused tool, until a later command may have done its work
}

func (r *refusals) refuse(t model.Tool) {
	if t.Effect == model.Edits || t.Effect == model.Runs {
		r.standing = t.Name
	}
}

// see passes on events, and takes note of the tool calls that end in them.
func (r *refusals) see(events []model.Event) []model.Event {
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

// lastEvent is the last event of a turn that the harness calls a success.
func (r *refusals) lastEvent(answer string) model.Event {
	if r.expected || r.edited || r.standing == "" {
		return model.Event{Kind: model.TurnEnd, Text: answer}
	}
	return failed(model.Denied, "the harness denied "+r.standing+", and nothing was edited; allow it in the harness's settings, or use permissions: bypass")
}
