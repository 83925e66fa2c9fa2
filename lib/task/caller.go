package task

import (
	"os"

	"fleetkit/lib/fault"
)

// Caller is who has given a command: the id of the run whose agent, setup or check has, or a Person.
type Caller string

const (
	// Person is anybody who is no run of this home, be it a script or an orchestrating agent.
	Person Caller = ""
	// SomeRun is a run that cannot be named. No id looks like it.
	SomeRun Caller = "?"
)

// Words names the caller in a sentence.
func (c Caller) Words() string {
	switch c {
	case Person:
		return "a person"
	case SomeRun:
		return "a run's check"
	}
	return "the agent of " + string(c)
}

// Permit is the one guard of the acts that overrule a run's terms or its evidence. A person may
// do them, and so may the agent that spawned the run. The act is worded to follow "cannot".
// With no task, it is one that only a person may do.
func (c Caller) Permit(act string, t *Task) error {
	const askInstead = "end the turn with a Question: line, and a person will decide"
	switch {
	case t != nil && c.On(t.ID) == Caller(t.ID):
		return fault.Refuse(fault.OwnTask, "an agent cannot %s its own task; %s", act, askInstead)
	case c == Person:
		return nil
	case t == nil:
		return fault.Refuse(fault.NotAPerson, "%s cannot %s; %s", c.Words(), act, askInstead)
	case c == SomeRun, t.Run.SpawnedBy != c:
		return fault.Refuse(fault.NotAPerson, "%s cannot %s a run that it did not spawn; %s", c.Words(), act, askInstead)
	}
	return nil
}

// On returns the caller of a command on one run. The run's own agent is also known by FLEET_TASK,
// which is all that an earlier release's supervisor gives it. The notify command has that too, beside FLEET_EVENT.
func (c Caller) On(id string) Caller {
	if c == Person && os.Getenv("FLEET_TASK") == id && os.Getenv("FLEET_EVENT") == "" {
		return Caller(id)
	}
	return c
}
