package cli

import (
	"errors"
	"fmt"

	"fleetkit/lib/escalation"
	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// escalations is how a command deals with the tasks whose routing needs a person.
type escalations struct {
	keep    func(*task.Task) (bool, error) // nil for a command that stores none
	flags   []string
	selects bool
}

// KeepsEscalated makes Emit store each such task, and each that needs one, with the flags that spawn is to start it with.
func (a *App) KeepsEscalated(flags []string) {
	a.escalations.keep = func(t *task.Task) (bool, error) { return escalation.Keep(a.Home, t, flags) }
	a.escalations.flags = flags
}

// KeepsRouted is KeepsEscalated for a command that only routes.
func (a *App) KeepsRouted() {
	a.escalations.keep = func(t *task.Task) (bool, error) { return escalation.KeepRouted(a.Home, t) }
}

// SelectsEscalated makes Select deliver a stored escalated task that is named by its id. It has no Run.
func (a *App) SelectsEscalated() { a.escalations.selects = true }

// keepIfEscalated stores a task that waits for an approval, and returns the words that tell a person so, or "".
// One that has got a run is forgotten.
func (a *App) keepIfEscalated(t *task.Task, refusal error) (hint string) {
	var kept bool
	var err error
	awaited, isDependent := errors.AsType[escalation.Awaited](refusal)
	switch {
	case a.escalations.keep == nil:
	case t.Run != nil:
		_ = escalation.Drop(a.Home, t.ID) // One that is left does not count while the run is there.
	case escalation.Is(t):
		kept, err = a.escalations.keep(t)
		hint = waysOut(t.ID)
	case isDependent:
		kept, err = escalation.KeepDependent(a.Home, t, a.escalations.flags, awaited)
		hint = "that starts this one too"
	}
	if err != nil {
		a.Report(fmt.Errorf("%s: cannot be stored for control approve: %w", t.ID, err))
	}
	if !kept {
		return ""
	}
	return hint
}

// escalated looks for an id that names no run among the escalated tasks.
func (a *App) escalated(id string, noRun error) (*task.Task, error) {
	e, err := escalation.Find(a.Home, id)
	switch {
	case err != nil:
		return nil, err
	case e == nil:
		if awaited := escalation.AwaitedBy(a.Home, id); awaited != "" {
			return nil, fault.Refuse(fault.NoSuchRun, "has no run yet: %v", awaited)
		}
		return nil, noRun
	case a.escalations.selects:
		return e.Task, nil
	}
	return nil, fault.Refuse(fault.NoSuchRun, "has no run, since its route needs a person; %s", waysOut(id))
}

func waysOut(id string) string {
	return fmt.Sprintf("control approve %s starts it, and control rm %[1]s dismisses it", id)
}
