package cli

import (
	"cmp"

	"fleetkit/lib/confine"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/task"
)

// Caller says who has given this command. What this host can see for itself counts before the word
// of a home that has forwarded it.
func (a *App) Caller() task.Caller {
	onLane := func(id string) bool { return remote.Listed(a.Home, id) }
	a.findCaller.Do(func() { a.caller = cmp.Or(confine.Caller(a.Home, onLane), a.forwarding.caller) })
	return a.caller
}

// Overrules says that the command does to the runs that it selects an act which task.Caller.Permit
// guards. Select then refuses those on which the caller may not do it.
func (a *App) Overrules(act string) { a.overruling = act }

// Releases says that the command lands the runs that it selects, which overrules a hold.
func (a *App) Releases() { a.releasing = true }

func (a *App) permit(t *task.Task) error {
	switch {
	case t.Run == nil: // It is escalated, and the command guards what it does with that.
	case a.overruling != "":
		return a.Caller().Permit(a.overruling, t)
	case a.releasing && t.Held():
		return a.Caller().Permit("release", t)
	}
	return nil
}

// PermitApproval guards --approve, if that is given.
func (a *App) PermitApproval(given bool) error {
	if !given {
		return nil
	}
	return a.Caller().Permit("pass --approve", nil)
}
