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

// strong reports whether the member is a strong model that works until the given trigger.
func (at *attempt) strong(until model.Trigger) bool {
	return at.member.Then != nil && at.member.Then.After == until
}

func (at *attempt) planning() bool { return at.strong(model.Plan) }

func (at *attempt) planningInstruction() string {
	switch {
	case at.planning():
		return planOnly
	case at.strong(model.FirstEdit):
		return planAndBegin
	}
	return ""
}

// switchToCheap moves the run to the cheap model for good, and leaves that an instruction.
func (at *attempt) switchToCheap(instruction string) {
	at.thread.Cheap = true
	at.thread.Heard = digest(at.prompt.Text)
	at.thread.Next = instruction
	at.state.On = at.member.Then.String()
}

// switchAfterEdit acts on a successful edit, and gives the rest of the turn to a new attempt. Where
// the harness cannot change model in mid-turn, it is interrupted, and the next attempt resumes it.
func (at *attempt) switchAfterEdit() error {
	awaitsTodoList := at.member.agent.HasTodo && !at.thread.Listed
	if at.settled || at.switching || at.leaving || !at.strong(model.FirstEdit) || awaitsTodoList {
		return nil
	}
	at.switchToCheap(carryOn)
	onEachAccount, err := at.lookUp(at.member.Member)
	if err != nil {
		return err
	}
	cheap := at.ownAccountFirst(onEachAccount)[0]
	if !at.switchInPlace(cheap) {
		at.switching = true
		at.interrupt()
		return at.write("")
	}
	at.thread.Next, at.state.On = "", cheap.String()
	if err := at.close(); err != nil {
		return err
	}
	at.member = cheap
	at.watchdog.Window = cheap.ContextWindow
	at.watchdog.Endpoint = canPing(cheap.Endpoint)
	return at.open(at.Session)
}

// switchInPlace moves the running harness to the cheap model, and reports whether it could.
func (at *attempt) switchInPlace(cheap *candidate) bool {
	available := cheap.Standing == health.Standing{}
	if !available || cheap.agent != at.member.agent || cheap.Permissions != at.member.Permissions {
		return false
	}
	if err := at.conversation.SetModel(cheap.Model, cheap.Effort); err != nil {
		return false
	}
	return at.conversation.Send(carryOn) == nil
}

// prepareNextStep reports whether an answer is only a step of the turn, and if so prepares the next.
func (at *attempt) prepareNextStep() bool {
	if at.switching || at.leaving {
		return true
	}
	if _, question := task.ReadAnswer(at.answer); question != "" {
		return false
	}
	switch {
	case at.planning():
		at.switchToCheap(accepted)
		at.thread.Plan = clip(at.answer, maxPlan)
	case at.strong(model.FirstEdit) && !at.thread.Nudged && !at.edited && !at.changed():
		at.thread.Nudged = true
		at.thread.Next = nudge
		at.thread.Plan = clip(at.answer, maxPlan)
	default:
		return false
	}
	return true
}
