package review

import (
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/lane/remote"
	"fleetkit/lib/task"
	"fleetkit/lib/workspace"
)

// Action is what one key does to an item.
type Action struct {
	Key, Name string
	Command   string // as run.next has them, with placeholders
	Kind      Kind

	// Confirm makes it wait for Enter. Its key asks for a reason on other tasks, and one that
	// is typed by habit must not be taken for more keys.
	Confirm bool
}

// Kind says what an action needs of the terminal.
type Kind int

// The kinds.
const (
	Background Kind = iota // The person goes on meanwhile.
	Paged                  // It has the terminal, and its output must stay there until it has been read.
	Attended               // It has the terminal, until the person leaves it.
	Shell                  // It is Attended, in the run's workspace, and has no Command.
)

const diffKey = "d"

// Actions lists what may be done to an item.
func (d *Desk) Actions(item Item) []Action {
	h := d.Queue.Home
	if item.Run != nil && item.Run.Remote && !remote.Taken(h, item.ID) {
		return nil // This home's commands do not know a run that was not sent from here.
	}
	spell := func(command string) string { return h.Command(strings.ReplaceAll(command, "{}", item.ID)) }
	if item.Run == nil {
		return []Action{{Key: "y", Name: "start", Command: item.Need.Command}, {Key: "x", Name: "dismiss", Command: spell(rejectCommand)}}
	}
	actions := slices.Concat(forward(item, spell), objections(item, spell))
	t := item.Run.Task
	if t.Run.Prepared {
		actions = append(actions, Action{Key: diffKey, Name: "diff", Command: spell("control diff {}"), Kind: Paged})
	}
	if !item.Run.Remote && t.Run.Prepared && workspace.Exists(t.Run) {
		actions = append(actions, Action{Key: "s", Name: "shell", Kind: Shell})
	}
	return actions
}

const rejectCommand = "control reject {} --reason 'REASON'"

// forward returns the actions that take a run further as it is. The command that it needs is among them,
// unless that is one of the objections.
func forward(item Item, spell func(string) string) []Action {
	t := item.Run.Task
	if item.Need == nil {
		if t.Run.State == task.Stopped {
			return []Action{{Key: "r", Name: "retry", Command: spell("control status {} | spawn --retry")}}
		}
		return nil
	}
	needed := item.Need.Command
	andLand := ""
	if t.Kind != task.Scout {
		andLand = " | " + spell("control land")
	}
	land := Action{Key: "y", Name: "land", Command: needed}
	if item.Need.Kind == task.NeedMerge {
		land.Name = "rework and land"
	}
	audit := Action{Key: "r", Name: "audit", Command: needed}
	retry := Action{Key: "r", Name: "retry", Command: needed}
	overrule := Action{Key: "o", Name: "overrule and land", Command: spell("control approve {} --reason 'REASON'") + andLand}

	switch item.Need.Kind {
	case task.NeedQuestion, task.NeedWorkspace, task.NeedStalled, task.NeedIgnoredRework:
		return nil
	case task.NeedDialog:
		return []Action{{Key: "r", Name: "attach", Command: needed, Kind: Attended}}
	case task.NeedAudit:
		if t.Kind == task.Scout {
			return []Action{audit}
		}
		return []Action{{Key: "y", Name: "audit and land", Command: needed + unlessNews(t) + andLand}, audit}
	case task.NeedNoChange:
		return []Action{{Key: "y", Name: "agree", Command: needed}}
	case task.NeedImpossible:
		return []Action{{Key: "r", Name: "amend", Command: needed}, overrule}
	}

	// A red base or a spent budget can stop more than one step, so the standing says which it was.
	switch task.Standing(item.Need.What.Text) {
	case task.StandingApproved, task.StandingHeld, task.StandingNotLanded:
		if len(t.Run.LandChecks) > 0 {
			return []Action{land, overrule}
		}
		return []Action{land}
	case task.StandingDisapproved, task.StandingNoVerdict:
		return []Action{retry, overrule}
	}
	return []Action{retry}
}

// unlessNews is a flag by which audit-run passes on only the commit that was shown, and that only if it has
// raised no flag that a person should see. Other work stays approved, and so comes back to be reviewed.
func unlessNews(t *task.Task) string {
	return fmt.Sprintf(` --jq 'select(.error or (.run.commit == %q and all(.audit.flags[]?; .routine)))'`, t.Run.Commit)
}

// objections returns the actions that tell a run's worker something, or give the run up.
func objections(item Item, spell func(string) string) []Action {
	t := item.Run.Task
	tell := Action{Key: "a", Name: "tell", Command: spell("control send {} 'MESSAGE'")}
	if t.Run.State == task.Blocked && t.Run.Reason == "" {
		tell = Action{Key: "a", Name: "answer", Command: spell("control send {} 'ANSWER'")}
	}
	switch state := t.Run.State; {
	case t.IsLanded():
		return nil
	case state == task.Finished, state == task.Idle:
		reject := Action{Key: "x", Name: "reject", Command: spell(rejectCommand)}
		return []Action{reject, {Key: "w", Name: "rework", Command: reject.Command + " --rework"}, tell}
	case state == task.Blocked, state == task.Lost:
		return []Action{tell, {Key: "x", Name: "stop", Command: spell("control stop {}"), Confirm: true}}
	case state == task.Failed:
		return []Action{tell, {Key: "x", Name: "remove", Command: spell("control rm {}"), Confirm: true}}
	}
	return []Action{tell}
}
