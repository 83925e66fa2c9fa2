package task

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
)

// Next says why a run is not moving, and which command moves it or shows more.
type Next struct {
	Why     string   `json:"why"`
	Command string   `json:"command"`         // Its words in capitals are Placeholders.
	Person  bool     `json:"person,omitzero"` // Nothing more happens until a person acts.
	Kind    NeedKind `json:"kind,omitzero"`   // It is set exactly when Person is.
}

// Placeholders are the words that stand for a person's own text in a command.
var Placeholders = []string{"ANSWER", "MESSAGE", "REASON", "BRIEF", "STATEMENT"}

// SeenFrom tells a record through which home it is reached, which its next command may have to name.
func (t *Task) SeenFrom(h *home.Home) {
	t.home = h
	t.Describe()
}

// Next works out what a run waits for. It is nil for one that is being worked on, or is done.
//
// A command for a person must be one that takes the run further. It holds no text from a task or an
// agent, but for ids, so it is safe to paste.
func (t *Task) Next() *Next {
	next := t.nextOfWork()
	if t.Run.State == Finished || t.Run.State == Idle {
		next = t.nextOfPipeline()
	}
	if job := t.Run.PendingJob(); job != nil {
		next = waits("pending in Slurm: "+job.Pending, strings.TrimSuffix("squeue --job "+job.ID, " --job "))
	}
	if next == nil {
		return nil
	}
	next.Why = strings.TrimSpace(next.Why)
	next.Command = t.home.Command(strings.ReplaceAll(next.Command, "{}", t.ID))
	return next
}

const (
	retryCommand = "control status {} | spawn --retry"
	sendCommand  = "control send {} 'MESSAGE'"
)

func waits(why, command string) *Next { return &Next{Why: why, Command: command} }

// Needing returns the Next of a task that will not move until a person acts.
func Needing(kind NeedKind, why, command string) *Next {
	return &Next{Why: why, Command: command, Person: true, Kind: kind}
}

// resumeOr returns control resume for a run that it takes up, and else another command. It acts on one
// home, so it does not reach a lane.
func (t *Task) resumeOr(command string) string {
	if t.Lane == "" && t.Resumable() {
		return "control resume"
	}
	return command
}

func (t *Task) nextOfWork() *Next {
	r := t.Run
	switch r.State {
	case Queued:
		return waits(t.whyQueued(), t.resumeOr("control queue"))
	case Waiting:
		return waits(r.Reason, "control health")
	case Blocked:
		return t.afterBlock()
	case Failed, Lost:
		return t.afterFailure()
	case Stopped:
		return waits("it was stopped", retryCommand)
	case Skipped:
		return waits(r.Reason, "control status "+strings.Join(t.Needs, " "))
	}
	return nil
}

func (t *Task) whyQueued() string {
	switch needs := strings.Join(t.Needs, ", "); {
	case t.Run.AwaitsLandings():
		return "its dependencies conflict, so it waits until they have landed: " + needs
	case needs != "" && !t.Run.Prepared:
		return "it waits for its turn in the queue, and for what it needs: " + needs
	}
	return "it waits for its turn in the queue"
}

func (t *Task) afterFailure() *Next {
	r := t.Run
	switch {
	case r.Cause == fault.Budget, r.Cause == "" && r.lastAttempt().KilledBy == "budget":
		return t.afterBudget(r.Reason, "spawn --retry")
	case r.Cause == fault.Setup:
		// The record has the project's setup as it was, and the mend may be in today's file.
		return Needing(NeedSetup, r.Reason, retryCommand+" --update")
	}
	return Needing(NeedFailed, r.Reason, t.resumeOr(retryCommand))
}

func (t *Task) afterBlock() *Next {
	switch r := t.Run; {
	case r.AwaitsLandings():
		return Needing(NeedDepsConflict, r.Reason, "control land --rework "+strings.Join(t.Needs, " "))
	case !r.Prepared:
		// Only a conflict of its dependencies blocks a run so early. It has done no work, and today's
		// base has all that has landed.
		return Needing(NeedDepsApart, r.Reason, "control rm {} | spawn")
	case r.Reason == "":
		// A question stays on the record through the next turn, so any other reason is the newer one.
		return Needing(NeedQuestion, r.Question, "control send {} 'ANSWER'")
	case r.ShowsDialog():
		return Needing(NeedDialog, r.Reason, "control attach {}")
	default:
		return Needing(NeedWorkspace, r.Reason, sendCommand)
	}
}

func (t *Task) nextOfPipeline() *Next {
	r := t.Run
	switch {
	case t.RejectionError() != nil:
		return t.afterRejection()
	case t.IsLanded(), r.Step != "", r.Finishing() && r.Supervised:
		return nil
	case r.Finishing():
		return t.nextOfPlan()
	case t.AwaitsMending():
		return t.afterRedBase()
	}
	switch t.Judged() {
	case StandingDisapproved:
		return t.afterDisapproval()
	case StandingImpossible:
		return t.afterImpossible()
	case StandingNoVerdict:
		return t.afterNoVerdict()
	case StandingHeld:
		return Needing(NeedHeld, t.whyHeld(), t.landCommand())
	case StandingNotLanded:
		return t.afterRefusedLanding()
	case StandingApproved:
		if t.Kind == Scout {
			return nil
		}
		return Needing(NeedLanding, "it is approved, and has not landed", t.landCommand())
	}
	return t.beforeAudit()
}

// afterRejection needs a person only if they have asked for other work, and have not got it.
func (t *Task) afterRejection() *Next {
	const sendBack = "control reject {} --rework --reason 'REASON'"
	rejection := t.Rejection()
	if rejection.Rework {
		return Needing(NeedIgnoredRework, "its worker has changed nothing since it "+rejection.String(), sendBack)
	}
	return waits("it "+rejection.String(), sendBack)
}

// nextOfPlan is for a stored plan that goes on by itself.
func (t *Task) nextOfPlan() *Next {
	switch r := t.Run; {
	case !r.WakeAt.IsZero() && r.LandError != nil:
		return waits(r.LandError.Message+"; it is tried again by itself", "control land {}")
	case r.Finish.Land && t.Judged() == StandingApproved && t.Kind != Scout:
		return waits("it waits for its turn to land in "+r.Into, "control queue landings")
	case !r.WakeAt.IsZero():
		return waits("every auditor is out of action", "control health")
	}
	return waits("it waits for its turn to be audited or landed", "control wait {}")
}

func (t *Task) beforeAudit() *Next {
	switch {
	case t.Run.State == Idle:
		return waits("its agent waits for a message", sendCommand)
	case t.Kind == Scout && len(t.Contract()) == 0:
		// Its report is all that was asked for.
		return waits("its work has not been audited", "audit-run {}")
	case t.Audit != nil:
		return Needing(NeedAudit, "its work or its terms have changed since its audit", t.auditCommand()+" {}")
	}
	return Needing(NeedAudit, "its work has not been audited", t.auditCommand()+" {}")
}

// auditCommand audits as the stored plan would have.
func (t *Task) auditCommand() string {
	switch plan := t.Run.Finish; {
	case plan != nil && plan.ChecksOnly && len(t.Contract().Checks()) > 0:
		return "audit-run --checks-only"
	case plan != nil && plan.Independent:
		return "audit-run --independent"
	}
	return "audit-run"
}

func (t *Task) landCommand() string {
	if t.Run.Into == "" {
		return "control land {} --into BRANCH"
	}
	return "control land {}"
}

// afterRedBase is for a run that goes on by itself once a person has mended its branch. The command does so at once.
func (t *Task) afterRedBase() *Next {
	why := t.Outcome().Error() + "; it is tried again when " + t.Run.Into + " moves"
	if t.Verdict() == Approved {
		return Needing(NeedBaseRed, why, "control land {}")
	}
	return Needing(NeedBaseRed, why, "control refresh {} | "+t.auditCommand())
}

func (t *Task) afterDisapproval() *Next {
	a := t.Audit
	why := cmp.Or(a.Reason, strings.Join(a.Fixes, "; "))
	if a.Stalled >= Patience {
		why = fmt.Sprintf("%d reworks have changed nothing, so tell the worker what it misses: %s", a.Stalled, why)
		return Needing(NeedStalled, why, sendCommand)
	}
	return Needing(NeedDisapproved, why, fmt.Sprintf("%s {} --rework %d", t.auditCommand(), a.Reworks()+1))
}

func (t *Task) afterImpossible() *Next {
	a := t.Audit
	if a.NoChange {
		return Needing(NeedNoChange, a.Reason, "control approve {} --reason 'REASON'")
	}
	amend := func(why, flags string) *Next {
		return Needing(NeedImpossible, why, "control amend {} "+flags+" | "+t.auditCommand())
	}
	statements := t.Contract().Statements()
	unmet := slices.IndexFunc(a.Items, func(item Item) bool { return !item.Met && 1 <= item.Item && item.Item <= len(statements) })
	number := 1
	switch {
	case unmet >= 0:
		number = a.Items[unmet].Item
	case len(statements) == 0, len(a.Items) > 0:
		return amend(a.Reason, "--brief 'BRIEF'")
	case len(statements) > 1:
		// The auditor has not said which it means.
		return amend(a.Reason, "--reword NUMBER --claim 'STATEMENT'")
	}
	why := fmt.Sprintf("%q cannot be met: %s", statements[number-1], a.Reason)
	return amend(why, "--reword "+strconv.Itoa(number)+" --claim 'STATEMENT'")
}

func (t *Task) afterNoVerdict() *Next {
	var why string
	if t.Verdict() == NoVerdict {
		why = t.Audit.Reason
	}
	if err := t.auditError(); err != nil {
		why = err.Message
		if err.Code == fault.Unsound {
			return Needing(NeedWorkspace, why, sendCommand)
		}
	}
	switch {
	case t.Verdict() == NoVerdict && t.Audit.BaseRed:
		return Needing(NeedBaseRed, t.Audit.Reason, "control refresh {} | "+t.auditCommand())
	case strings.Contains(why, OverBudget):
		return t.afterBudget(why, t.auditCommand())
	}
	return Needing(NeedNoVerdict, why, t.resumeOr(t.auditCommand()+" {}"))
}

// afterRefusedLanding adds --rework to the flags that a landing does not remember. Without it, a
// conflict would ask for a command that lacks them, and that one would ask for them again.
func (t *Task) afterRefusedLanding() *Next {
	err := t.landError()
	switch err.Code {
	case fault.Conflict, fault.MergeCheckFailed:
		return Needing(NeedMerge, err.Message, t.landCommand()+" --rework")
	case fault.NoBranch, fault.NeedRemoved, fault.NeedDropped, fault.NeedElsewhere:
		return Needing(NeedBranch, err.Message, "control land {} --into BRANCH --rework")
	case fault.NoUpstream, fault.NeedUnpushed:
		return Needing(NeedPush, err.Message, "control land {} --no-push --rework")
	case fault.Unsound:
		return Needing(NeedWorkspace, err.Message, sendCommand)
	case fault.NeedsUnlanded:
		return Needing(NeedDependency, err.Message, "control land "+strings.Join(t.Needs, " ")+" {}")
	}
	return Needing(NeedObstacle, err.Message, t.resumeOr(t.landCommand()))
}
