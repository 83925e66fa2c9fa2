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
	Lose               // stop for now, with no blame on the model or the task
)

const (
	// signalPause comes before a harness that a signal has ended is started again. At a shutdown
	// our own signal arrives within it, and the run is then left to be resumed.
	signalPause = 2 * time.Second
	// maxSignals is how many starts in a row signals may end, with no progress, before the run is lost.
	maxSignals = 3
)

// Setback is an attempt that gave no answer.
type Setback struct {
	task.Failure
	Purpose  task.Purpose
	Killed   bool // by a watchdog
	Signals  int  // if a signal from outside ended it, how many starts have ended so since the last progress
	Retried  int  // times that the harness tried again by itself
	Inferred bool // the model was cooled only by inference, so it is tried just once

	// For an overflow.
	Window   int64  // of the member, if known
	Roomier  bool   // one with a larger window can be asked now
	Doubtful bool   // the model refused even the first request, and another member can be asked
	Worktree string // changes when there has been progress; never empty
}

// After decides the next step, and spends from state what that costs. Again comes with a pause.
func After(s Setback, state *task.Recovery, r home.Recovery, now time.Time) (Step, time.Duration) {
	switch {
	case s.Signals >= maxSignals:
		return Lose, 0
	case s.Signals > 0:
		return Again, signalPause
	}
	pause, retryable := retryPause(s.Failure, r, now)
	if s.Class == task.Unknown && s.Purpose == task.Auditing {
		retryable = true // an audit changes nothing, and has no other way to a verdict
	}
	switch {
	case s.Killed && state.Restarts < int(r.Restarts):
		state.Restarts++
		return Again, 0
	case !s.Killed && !s.Inferred && retryable && state.Retries+s.Retried < int(r.Retries):
		state.Retries++
		return Again, pause
	case s.Class == task.Overflow && s.Roomier:
		state.Outgrown = max(s.Window, 1)
		return Larger, 0
	case s.Class == task.Overflow && state.Overflowed != s.Worktree:
		state.Outgrown, state.Overflowed = 0, s.Worktree
		return Afresh, 0
	case s.Class == task.Overflow && s.Doubtful: // The error may have been misread, and asking another costs nothing.
		return Bar, 0
	case s.Class == task.Overflow, s.Class == task.Aborted && !s.Killed:
		return End, 0
	case s.Class == task.Aborted, s.Class == task.Refusal, s.Class == task.Unknown: // these may be the task's doing
		return Bar, 0
	}
	state.Retries, state.Restarts = 0, 0
	return Cool, 0
}

// AllowRetry reports whether to let a harness make its nth retry in a row. With no fallback
// ready its retries are the best that can be done, unless they are bound to fail or to take long.
func AllowRetry(f task.Failure, n int, fallback bool, state task.Recovery, r home.Recovery, now time.Time) bool {
	switch _, retryable := retryPause(f, r, now); {
	case f.Class == task.Overflow: // it is compacting
		return true
	case retryable:
		return !fallback || state.Retries+n <= int(r.Retries)
	}
	return f.Class == task.Auth && n == 1 && !fallback // it may be renewing its token
}

// retryPause reports whether a failure may be gone after a short pause.
func retryPause(f task.Failure, r home.Recovery, now time.Time) (pause time.Duration, retryable bool) {
	brief := f.Class == task.Transient || f.Class == task.RateLimit
	if f.RetryAt.IsZero() {
		return r.Pause.D(), brief
	}
	pause = f.RetryAt.Sub(now)
	return pause, brief && pause <= r.Short.D()
}
