package task

// NeedKind says what a task needs of a person. Each kind has one form of command, and a test runs
// that command for every kind that is declared here.
type NeedKind string

// Before the work is done.
const (
	NeedEscalated     NeedKind = "escalated"      // Its route waits for an approval, so it has no run.
	NeedQuestion      NeedKind = "question"       // The worker has asked one.
	NeedDialog        NeedKind = "dialog"         // The harness shows one.
	NeedWorkspace     NeedKind = "workspace"      // The work cannot be taken from it as it is.
	NeedDepsConflict  NeedKind = "needs-conflict" // Landing its dependencies will settle their conflict.
	NeedDepsApart     NeedKind = "needs-apart"    // They conflict, and have landed or are for other branches.
	NeedSetup         NeedKind = "setup"          // The workspace could not be set up.
	NeedFailed        NeedKind = "failed"         // The work has failed or was lost.
	NeedBudget        NeedKind = "budget"         // The work or its audit has spent it.
	NeedBudgetRaised  NeedKind = "budget-raised"  // It was spent, and has been raised since.
	NeedIgnoredRework NeedKind = "ignored-rework" // The worker has changed nothing after a rejection.
)

// In the audit.
const (
	NeedAudit       NeedKind = "unaudited"   // Nobody has started it.
	NeedNoVerdict   NeedKind = "no-verdict"  // It has ended without one.
	NeedBaseRed     NeedKind = "base-red"    // A check fails without the work too.
	NeedDisapproved NeedKind = "disapproved" // One more rework may help.
	NeedStalled     NeedKind = "stalled"     // Reworks have changed nothing.
	NeedImpossible  NeedKind = "impossible"  // The task has to be amended.
	NeedNoChange    NeedKind = "no-change"   // The worker found nothing to change.
)

// In the landing.
const (
	NeedLanding    NeedKind = "approved"   // Nobody has started it.
	NeedHeld       NeedKind = "held"       // The project wants a person to see the work first.
	NeedMerge      NeedKind = "merge"      // The work conflicts with the branch, or breaks a check there.
	NeedBranch     NeedKind = "branch"     // A person has to say where it lands.
	NeedPush       NeedKind = "push"       // It can land, but cannot be pushed.
	NeedDependency NeedKind = "dependency" // A dependency has to land first.
	NeedObstacle   NeedKind = "obstacle"   // The cause is outside the run, such as a file in the way.
)
