package ask

import (
	"fleetkit/lib/ask/health"
	"fleetkit/lib/model"
	"fleetkit/lib/task"
)

// What the strong model and the cheap one are told.
const (
	planAndBegin = "First study the code and make a plan. List its 5 to 9 steps, with your todo tool if you have one, " +
		"and then begin on the first step without waiting for approval."
	planOnly = "In this turn, only plan: you cannot change files yet. Study the code, and answer with numbered steps " +
		"that name every file to change and say how the result will be checked."
	nudge    = "That is the plan. Now carry it out, starting with the first step."
	accepted = "The plan is accepted, and you can now change files. Carry it out. " + reminder
	carryOn  = "Carry on with the remaining steps. " + reminder
	reminder = "Cover every site that needs the change, keep the diff small, and run the whole test file before you finish."

	maxPlan = 64 << 10
)

func (at *attempt) strong(until model.Trigger) bool {
	return at.seat.Then != nil && at.seat.Then.After == until
}

func (at *attempt) planning() bool { return at.strong(model.Plan) }

func (at *attempt) strongBrief() string {
	switch {
	case at.planning():
		return planOnly
	case at.strong(model.FirstEdit):
		return planAndBegin
	}
	return ""
}

// turnCheap moves the run to the cheap model for good, and leaves that an instruction.
func (at *attempt) turnCheap(instruction string) {
	at.thread.Cheap, at.thread.Heard, at.thread.Next = true, digest(at.prompt.Text), instruction
	at.state.On = at.seat.Then.String()
}

// move acts on a successful edit, and gives the rest of the turn to a new attempt. Where the
// harness cannot change model in mid-turn, it is interrupted, and the next attempt resumes it.
func (at *attempt) move() error {
	if at.over || at.moving || !at.strong(model.FirstEdit) || at.seat.agent.HasTodo && !at.thread.Listed {
		return nil
	}
	cooldowns, err := health.Read(at.Home)
	if err != nil {
		return err
	}
	at.turnCheap(carryOn)
	cheap := at.turn.seat(at.seat.Member, cooldowns)
	fits := cheap.Standing == health.Standing{} && cheap.agent == at.seat.agent && cheap.Permissions == at.seat.Permissions
	if at.moving = !fits || at.talk.SetModel(cheap.Model, cheap.Effort) != nil || at.talk.Send(carryOn) != nil; at.moving {
		if at.talk.Interrupt() != nil {
			at.talk.Close()
		}
		return at.write("")
	}
	at.thread.Next, at.state.On = "", cheap.String()
	if err := at.close(); err != nil {
		return err
	}
	at.seat, at.dog.Window, at.dog.Endpoint = cheap, cheap.ContextWindow, reachable(cheap.Endpoint)
	return at.open(at.Session)
}

// goesOn reports whether an answer is only a step of the turn, and if so prepares the next.
func (at *attempt) goesOn() bool {
	if at.moving {
		return true
	}
	if _, question := task.ReadAnswer(at.answer); question != "" {
		return false
	}
	switch {
	case at.planning():
		at.turnCheap(accepted)
		at.thread.Plan = clip(at.answer, maxPlan)
	case at.strong(model.FirstEdit) && !at.thread.Nudged && !at.edited && !at.changed():
		at.thread.Nudged, at.thread.Next, at.thread.Plan = true, nudge, clip(at.answer, maxPlan)
	default:
		return false
	}
	return true
}
