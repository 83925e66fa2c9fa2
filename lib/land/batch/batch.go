// Package batch decides what becomes of a batch of changes, from the outcomes of their checks alone.
//
// The changes are stacked on the branch's tip, oldest first. A batch that passes lands, and the next
// may be twice the size. One that fails is bisected for its first bad change; those before that land,
// and the next batch is half the size. Nobody is blamed for what happens in company: that change is
// then tried alone on the tip, and only there is it retried and found guilty.
package batch

import (
	"maps"
	"slices"
)

// FirstSize is how many changes the first batch of a queue may have.
const FirstSize = 8

// maxSize bounds the doubling. A queue is seldom that long.
const maxSize = 1024

// Check names one command, as it is run after one setup.
type Check string

// Reason is why a change must pass a check.
type Reason int

// The reasons. Where several hold, the first of them counts.
const (
	Own     Reason = iota // It is the task's own.
	Project               // Every task of the project has it.
	Landed                // It is that of a task which has landed since the change began.
)

// Change is the checks that one change must pass.
type Change map[Check]Reason

// Result is how a check has ended.
type Result int

// The results.
const (
	Passed Result = iota
	Failed
	Unready // Its setup has failed.
)

// Failures holds the checks that have not passed.
type Failures map[Check]Result

func (f Failures) checks() []Check { return sortedKeys(f) }

// Lab runs checks. It is asked about the tip with the first n changes on it, so 0 is the tip alone.
// It remembers what it has found, and runs nothing twice unless Retry asks for that.
type Lab interface {
	// Prove runs checks with the commands that their tasks list before them, which may build what they need.
	Prove(n int, checks []Check) (Failures, error)
	// Probe runs only these, so a failure may be for want of the others.
	Probe(n int, checks []Check) (Failures, error)
	// Retry is Prove for checks that have failed.
	Retry(n int, checks []Check) (Failures, error)
	// PassesOnBase reports whether a check passes on the base of the change with that index.
	PassesOnBase(change int, check Check) (bool, error)
}

// Decision is what becomes of a batch. A change that it does not name stays in the queue.
type Decision struct {
	Land     int              // The first so many changes land.
	Guilty   []Check          // The batch's one change has broken these.
	Stranded map[int]Failures // By index: these changes fail on checks that the tip fails without them.
	Alone    []int            // These are to be tried by themselves next, in this order.
	LeftOut  []Check          // These checks of landed tasks fail on the tip alone, so nobody has to pass them.
	NextSize int
}

// Decide tries a batch that was filled up to size.
func Decide(lab Lab, changes []Change, size int) (Decision, error) {
	t := trial{lab: lab, changes: changes, Decision: Decision{NextSize: size}}
	err := t.run()
	return t.Decision, err
}

type trial struct {
	Decision
	lab     Lab
	changes []Change
}

func (t *trial) run() error {
	n := len(t.changes)
	failures, err := t.prove(n)
	if err != nil {
		return err
	}
	if len(failures) == 0 {
		t.Land = n
		if n >= t.NextSize {
			t.NextSize = min(2*t.NextSize, maxSize)
		}
		return nil
	}
	if n == 1 {
		return t.judgeAlone(failures)
	}
	if err := t.strand(failures); err != nil {
		return err
	}
	if len(t.Stranded) > 0 {
		// On a red tip the rest are likely to end alike, so one run may as well show that.
		t.NextSize = maxSize
		return nil
	}
	t.NextSize = max(n/2, 1)
	return t.landPrefix(n, failures)
}

// needed lists the checks of the first n changes.
func (t *trial) needed(n int) []Check {
	all := map[Check]bool{}
	for _, change := range t.changes[:n] {
		for check, reason := range change {
			if reason != Landed || !slices.Contains(t.LeftOut, check) {
				all[check] = true
			}
		}
	}
	return sortedKeys(all)
}

// prove runs all that the first n changes need, and leaves out the landed checks that the tip fails too.
func (t *trial) prove(n int) (Failures, error) {
	failures, err := t.lab.Prove(n, t.needed(n))
	if err != nil {
		return nil, err
	}
	var landed []Check
	for _, check := range failures.checks() {
		if slices.ContainsFunc(t.changes[:n], func(c Change) bool { return c[check] == Landed }) {
			landed = append(landed, check)
		}
	}
	onTip, err := t.onTip(landed)
	t.LeftOut = append(t.LeftOut, onTip.checks()...)
	return only(failures, t.needed(n)), err
}

func (t *trial) onTip(checks []Check) (Failures, error) {
	doubtful, err := t.lab.Probe(0, checks)
	if err != nil {
		return nil, err
	}
	return t.lab.Prove(0, doubtful.checks())
}

// judgeAlone decides on a single change that has failed.
func (t *trial) judgeAlone(failures Failures) error {
	failures, err := t.lab.Retry(1, failures.checks())
	if err != nil {
		return err
	}
	if len(failures) == 0 {
		t.Land = 1
		return nil
	}
	if err := t.strand(failures); err != nil || len(t.Stranded) > 0 {
		return err
	}
	t.Guilty = failures.checks()
	return nil
}

// strand finds the changes whose failure is the branch's fault. It looks only at what the first change
// needs: if the tip is red for a later one, that shows when its turn comes.
func (t *trial) strand(failures Failures) error {
	onTip, err := t.onTip(only(failures, t.needed(1)).checks())
	if err != nil || len(onTip) == 0 {
		return err
	}
	stranded := map[int]Failures{}
	var mayMend []int
	for i := range t.changes {
		excused, mends, err := t.excuses(i, onTip)
		switch {
		case err != nil:
			return err
		case len(excused) > 0:
			stranded[i] = excused
		case mends:
			mayMend = append(mayMend, i)
		}
	}
	if len(stranded) > 0 {
		t.Stranded = stranded
		t.Alone = mayMend
	}
	return nil
}

// excuses returns those of the tip's failures that a change is not to answer for. A change that has
// passed a check which its base fails may be the mend, unless it has been seen to fail by itself.
func (t *trial) excuses(i int, onTip Failures) (excused Failures, mayMend bool, err error) {
	excused = Failures{}
	for _, check := range onTip.checks() {
		reason, needed := t.changes[i][check]
		if !needed || reason == Landed {
			continue
		}
		blameless := onTip[check] == Unready || (reason == Project && len(t.changes) == 1)
		if !blameless {
			if blameless, err = t.lab.PassesOnBase(i, check); err != nil {
				return nil, false, err
			}
		}
		if blameless {
			excused[check] = onTip[check]
		} else {
			mayMend = true
		}
	}
	return excused, mayMend, nil
}

// landPrefix lands the changes before the first bad one among n. The bisection has run only the checks
// that failed, so they may yet fail another, and are then bisected in turn.
func (t *trial) landPrefix(n int, failures Failures) error {
	for len(failures) > 0 {
		bad, err := t.bisect(n, failures.checks())
		if err != nil {
			return err
		}
		n = bad - 1
		t.Alone = []int{n}
		if failures, err = t.prove(n); err != nil {
			return err
		}
	}
	t.Land = n
	return nil
}

// bisect returns the length of a prefix that fails one of the checks, where the one before it does not.
func (t *trial) bisect(bad int, checks []Check) (int, error) {
	for good := 0; bad-good > 1; {
		middle := (good + bad) / 2

		// A task's own check would fail for want of that task.
		needed := t.needed(middle)
		relevant := slices.DeleteFunc(slices.Clone(checks), func(c Check) bool { return !slices.Contains(needed, c) })
		failures, err := t.lab.Probe(middle, relevant)
		if err != nil {
			return 0, err
		}
		if len(failures) == 0 {
			good = middle
		} else {
			bad = middle
			checks = failures.checks()
		}
	}
	return bad, nil
}

func only(failures Failures, checks []Check) Failures {
	kept := Failures{}
	for _, check := range checks {
		if result, failed := failures[check]; failed {
			kept[check] = result
		}
	}
	return kept
}

func sortedKeys[V any](m map[Check]V) []Check { return slices.Sorted(maps.Keys(m)) }
