package cli

import (
	"fmt"

	"fleetkit/lib/escalation"
	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// escalations is how a command deals with the tasks whose routing needs a person.
type escalations struct {
	keeps   bool
	flags   []string
	selects bool
}

// KeepsEscalated makes Emit store each such task, with the flags that spawn is to start it with.
func (a *App) KeepsEscalated(flags []string) {
	a.escalations.keeps = true
	a.escalations.flags = flags
}

// SelectsEscalated makes Select deliver a stored escalated task that is named by its id. It has no Run.
func (a *App) SelectsEscalated() { a.escalations.selects = true }

// keepIfEscalated reports whether it has stored the task. One that has got a run is forgotten.
func (a *App) keepIfEscalated(t *task.Task) bool {
	if !a.escalations.keeps {
		return false
	}
	if t.Run != nil {
		_ = escalation.Drop(a.Home, t.ID) // One that is left does not count while the run is there.
	}
	if !escalation.Is(t) {
		return false
	}
	kept, err := escalation.Keep(a.Home, t, a.escalations.flags)
	if err != nil {
		a.Report(fmt.Errorf("%s: cannot be stored for control approve: %w", t.ID, err))
	}
	return kept
}

// escalated looks for an id that names no run among the escalated tasks.
func (a *App) escalated(id string, noRun error) (*task.Task, error) {
	e, err := escalation.Find(a.Home, id)
	switch {
	case err != nil:
		return nil, err
	case e == nil:
		return nil, noRun
	case a.escalations.selects:
		return e.Task, nil
	}
	return nil, fault.Refuse(fault.NoSuchRun, "has no run, since its route needs a person; %s", waysOut(id))
}

func waysOut(id string) string {
	return fmt.Sprintf("control approve %s starts it, and control rm %[1]s dismisses it", id)
}
