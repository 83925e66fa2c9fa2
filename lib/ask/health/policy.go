package health

import (
	"time"

	"fleetkit/lib/home"
	"fleetkit/lib/task"
)

// Step is what a run does after an attempt that gave no answer.
type Step int

// The steps.
const (
	Again  Step = iota // ask the same member
	Afresh             // ask in a new conversation
	Larger             // ask a member with a larger context window
	Cool               // take the model out of action for the whole home, and move on
	Bar                // ask this member no more in this run, and move on
	End                // fail
)

// Setback is an attempt that gave no answer.
type Setback struct {
	task.Failure
	Purpose task.Purpose
	Killed  bool // by a watchdog
	Retried int  // times that the harness tried again by itself

	// For an overflow.
	Window   int64  // of the member, if known
	Roomier  bool   // one with a larger window can be asked now
	Worktree string // changes when there has been progress; never empty
}

// After decides the next step, and spends from state what that costs. Again comes with a pause.
func After(s Setback, state *task.Recovery, r home.Recovery, now time.Time) (Step, time.Duration) {
	pause, retryable := patience(s.Failure, r, now)
	// An audit changes nothing and has no other way to a verdict.
	retryable = retryable || s.Class == task.Unknown && s.Purpose == task.Auditing
	switch {
	case s.Killed && state.Restarts < int(r.Restarts):
		state.Restarts++
		return Again, 0
	case !s.Killed && retryable && state.Retries+s.Retried < int(r.Retries):
		state.Retries++
		return Again, pause
	case s.Class == task.Overflow && s.Roomier:
		state.Outgrown = max(s.Window, 1)
		return Larger, 0
	case s.Class == task.Overflow && state.Overflowed != s.Worktree:
		state.Outgrown, state.Overflowed = 0, s.Worktree
		return Afresh, 0
	case s.Class == task.Overflow, s.Class == task.Aborted && !s.Killed:
		return End, 0
	case s.Class == task.Aborted, s.Class == task.Refusal, s.Class == task.Unknown: // these may be the task's doing
		return Bar, 0
	}
	state.Retries, state.Restarts = 0, 0
	return Cool, 0
}

// SitThrough reports whether to let a harness make its nth retry in a row. With no fallback
// ready its retries are the best that can be done, unless they are bound to fail or to take long.
func SitThrough(f task.Failure, n int, fallback bool, state task.Recovery, r home.Recovery, now time.Time) bool {
	switch _, retryable := patience(f, r, now); {
	case f.Class == task.Overflow: // it is compacting
		return true
	case retryable:
		return !fallback || state.Retries+n <= int(r.Retries)
	}
	return f.Class == task.Auth && n == 1 && !fallback // it may be renewing its token
}

// patience reports whether a failure may be gone after a short pause.
func patience(f task.Failure, r home.Recovery, now time.Time) (pause time.Duration, retryable bool) {
	if pause = r.Pause.D(); !f.RetryAt.IsZero() {
		pause = f.RetryAt.Sub(now)
	}
	return pause, (f.Class == task.Transient || f.Class == task.RateLimit) && (f.RetryAt.IsZero() || pause <= r.Short.D())
}
