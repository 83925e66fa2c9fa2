package lifecycle

import (
	"slices"
	"strings"

	"fleetkit/lib/task"
)

// standings is a set of standings, under the name that the manual gives it.
type standings struct {
	name    string
	members []task.Standing
}

func only(states ...task.State) standings {
	var set standings
	var names []string
	for _, state := range states {
		set.members = append(set.members, task.Standing(state))
		names = append(names, string(state))
	}
	set.name = strings.Join(names, ", ")
	return set
}

func union(name string, sets ...standings) standings {
	all := standings{name: name}
	for _, set := range sets {
		all.members = slices.Concat(all.members, set.members)
	}
	return all
}

var (
	unsubmitted = union("nothing", only(""))
	pending     = only(task.Queued, task.Waiting)
	live        = union("*live*", only(task.Starting, task.Working, task.Idle, task.Blocked))
	done        = standings{"*finished*", task.FinishedStandings}
	unended     = union("*live*, queued, waiting", live, pending)
	judgeable   = union("*finished*, idle", done, only(task.Idle))
	ended       = union("*ended*", done, only(task.Failed, task.Stopped, task.Lost, task.Skipped))
	anyStanding = union("*any*", pending, live, ended)
)

// condition narrows a row of the table.
type condition struct {
	name  string
	holds func(*task.Run, Event) bool
}

func when(name string, holds func(*task.Run) bool) condition {
	return condition{name, func(r *task.Run, _ Event) bool { return holds(r) }}
}

var (
	always       = when("", func(*task.Run) bool { return true })
	supervised   = when("it has a supervisor", func(r *task.Run) bool { return r.Supervised })
	unsupervised = when("it has no supervisor", func(r *task.Run) bool { return !r.Supervised })
	stopAsked    = when("a stop is asked for", func(r *task.Run) bool { return r.Stop })
	unprepared   = when("its workspace is not ready", func(r *task.Run) bool { return !r.Prepared })
	hasAlarm     = when("it waits for a time", func(r *task.Run) bool { return !r.WakeAt.IsZero() })
	resting      = when("its agent is between turns", (*task.Run).Resting)
	over         = when("nothing works on it or is due to", (*task.Run).Over)

	awaitsTerminal = when("no terminal has taken this foreground run", func(r *task.Run) bool { return r.Mode == task.Foreground })
	awaitsLandings = when("its dependencies conflict", (*task.Run).AwaitsLandings)

	hasMoreToDo = when("a message or a relaunch waits", func(r *task.Run) bool {
		return r.Supervised && r.HasMoreToDo()
	})
	relaunchAsked = when("a relaunch waits", func(r *task.Run) bool {
		return r.Supervised && r.Relaunch.Is(task.Asked)
	})
	hasQuestion = when("the agent has asked a question", func(r *task.Run) bool {
		return r.Supervised && r.Question != ""
	})
	interruptedInTerminal = when("it is interactive, and was interrupted", func(r *task.Run) bool {
		return r.Interrupt && r.Mode != task.Headless && len(r.Unanswered()) == 0
	})
	planAwaitsSupervisor = when("its plan is due, with no supervisor", func(r *task.Run) bool {
		return r.Finishing() && !r.Supervised
	})
	planStopAsked  = when("a stop is asked of its plan's supervisor", func(r *task.Run) bool { return r.Stop && r.SupervisesPlan() })
	supervisesPlan = when("its supervisor is there for its plan", (*task.Run).SupervisesPlan)

	planIsNew = condition{"the plan is new, so the agent is to be closed", func(r *task.Run, e Event) bool {
		return r.Finish == nil || !r.Finish.SameSteps(e.(Plan).Finish)
	}}
	hasNothingToAsk = condition{"it has answered, and there is no note or window", func(r *task.Run, e Event) bool {
		asked := r.State == task.Blocked && r.Question != ""
		answered := r.State == task.Finished || asked
		return answered && r.Mode != task.Tmux && e.(Relaunch).Note == ""
	}}
)
