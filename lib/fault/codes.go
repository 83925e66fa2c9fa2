package fault

// Code is the stable word by which a script tells one error from another. A release may add
// codes, and changes none. schemas/errors.md says what each means, and a test holds the two
// lists to each other.
type Code string

// Any command.
const (
	Usage         Code = "usage"
	Other         Code = "error"
	NoHome        Code = "no-home"
	NotInstalled  Code = "not-installed"
	NoTerminal    Code = "no-terminal"
	Unreadable    Code = "unreadable"
	Unwritable    Code = "unwritable"
	NewerFormat   Code = "newer-format"
	CorruptRecord Code = "corrupt-record"
	Timeout       Code = "timeout"
	CannotListen  Code = "cannot-listen"
)

// Input.
const (
	BadJSON        Code = "bad-json"
	BadText        Code = "bad-text"
	BadValue       Code = "bad-value"
	UnknownKey     Code = "unknown-key"
	DuplicateKey   Code = "duplicate-key"
	SecondDocument Code = "second-document"
	TooLarge       Code = "too-large"
	TooDeep        Code = "too-deep"
	BadJQ          Code = "bad-jq"
	BadConfig      Code = "bad-config"
	BadAccount     Code = "bad-account"
	BadTask        Code = "bad-task"
	BadID          Code = "bad-id"
	BadPlan        Code = "bad-plan"
	Cycle          Code = "cycle"
	UnknownNeed    Code = "unknown-need"
)

// Models and routing.
const (
	Absent             Code = "absent"
	Retired            Code = "retired"
	Forbidden          Code = "forbidden"
	Unverified         Code = "unverified"
	Disabled           Code = "disabled"
	UnknownHarness     Code = "unknown-harness"
	NoHarness          Code = "no-harness"
	UnknownRole        Code = "unknown-role"
	NoEntry            Code = "no-entry"
	NoStandIn          Code = "no-stand-in"
	BadProfile         Code = "bad-profile"
	BadEffort          Code = "bad-effort"
	BadName            Code = "bad-name"
	BadEdit            Code = "bad-edit"
	Exists             Code = "exists"
	Published          Code = "published"
	Changed            Code = "changed"
	UnknownGeneration  Code = "unknown-generation"
	UnknownRule        Code = "unknown-rule"
	BadRoute           Code = "bad-route"
	Ambiguous          Code = "ambiguous"
	Escalate           Code = "escalate"
	JudgeCooling       Code = "judge-cooling"
	NoModel            Code = "no-model"
	GaveUp             Code = "gave-up"
	Budget             Code = "budget"
	UnmeasurableBudget Code = "unmeasurable-budget"
	ContextOverflow    Code = "context-overflow"
	Aborted            Code = "aborted"
	WrongMode          Code = "wrong-mode"
)

// Runs.
const (
	NoSuchRun     Code = "no-such-run"
	IDTaken       Code = "id-taken"
	Removed       Code = "removed"
	BadRepo       Code = "bad-repo"
	BadBase       Code = "bad-base"
	BranchTaken   Code = "branch-taken"
	Slurm         Code = "slurm"
	CannotConfine Code = "cannot-confine"
	NestedSpawn   Code = "nested-spawn"
	Tmux          Code = "tmux"
	Setup         Code = "setup"
	Milestone     Code = "milestone"
	Failed        Code = "failed"
	Stopped       Code = "stopped"
	Lost          Code = "lost"
	Skipped       Code = "skipped"
	Blocked       Code = "blocked"
	Ended         Code = "ended"
	Live          Code = "live"
	Busy          Code = "busy"
	NotQueued     Code = "not-queued"
	Queued        Code = "queued"
	Stopping      Code = "stopping"
	Survivors     Code = "survivors"
	NoWindow      Code = "no-window"
	NotStarted    Code = "not-started"
	StoppedEarly  Code = "stopped-early"
)

// Audits.
const (
	Unfinished  Code = "unfinished"
	NoChecks    Code = "no-checks"
	Disapproved Code = "disapproved"
	Impossible  Code = "impossible"
	NoVerdict   Code = "no-verdict"
	BaseRed     Code = "base-red"
	Rejected    Code = "rejected"
	Held        Code = "held"
	NotAPerson  Code = "not-a-person"
	OwnTask     Code = "own-task"
	Landed      Code = "landed"
)

// Landing and removing.
const (
	NotApproved         Code = "not-approved"
	NoBranch            Code = "no-branch"
	Conflict            Code = "conflict"
	MergeCheckFailed    Code = "merge-check-failed"
	InTheWay            Code = "in-the-way"
	NeedsUnlanded       Code = "needs-unlanded"
	NeedRemoved         Code = "need-removed"
	NeedDropped         Code = "need-dropped"
	NeedElsewhere       Code = "need-elsewhere"
	NeedUnpushed        Code = "need-unpushed"
	BaseRewritten       Code = "base-rewritten"
	CannotSign          Code = "cannot-sign"
	NoUpstream          Code = "no-upstream"
	UpstreamUnreachable Code = "upstream-unreachable"
	PushRejected        Code = "push-rejected"
	NotLanded           Code = "not-landed"
	Reverted            Code = "reverted"
	Unsound             Code = "unsound"
	Moved               Code = "moved"
	Uncommitted         Code = "uncommitted"
	Unlanded            Code = "unlanded"
	InUse               Code = "in-use"
)

// Lanes.
const (
	UnknownLane     Code = "unknown-lane"
	LaneUnreachable Code = "lane-unreachable"
	LaneRefused     Code = "lane-refused"
	VersionMismatch Code = "version-mismatch"
	BadCall         Code = "bad-call"
	Killed          Code = "killed"
	SameHome        Code = "same-home"
	BadPack         Code = "bad-pack"
	BadDigest       Code = "bad-digest"
	Withheld        Code = "withheld"
	Tracked         Code = "tracked"
	ForeignLink     Code = "foreign-link"
	NotAFile        Code = "not-a-file"
	Superseded      Code = "superseded"
	Drifted         Code = "drifted"
	Untold          Code = "untold"
	UnmappedRepo    Code = "unmapped-repo"
	Diverged        Code = "diverged"
)
