package land

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"fleetkit/lib/checkout"
	"fleetkit/lib/fault"
	"fleetkit/lib/land/batch"
	"fleetkit/lib/land/line"
	"fleetkit/lib/task"
)

// lab runs the checks of a batch, each in a fresh clone with the setup and the copies of its task.
type lab struct {
	ctx      context.Context
	leader   *leader
	stack    *stack
	starting func() // This is called before the first command.

	commands map[batch.Check]*command
	order    []batch.Check
	owed     []batch.Change
	approved map[found]bool // An audit has seen these pass.

	hooks  map[string]string
	gains  map[string]gain
	landed map[string]*task.Task
	runs   int
}

func newLab(ctx context.Context, l *leader, s *stack) *lab {
	return &lab{
		ctx: ctx, leader: l, stack: s,
		commands: map[batch.Check]*command{}, approved: map[found]bool{}, gains: map[string]gain{}, landed: map[string]*task.Task{},
	}
}

// command is how a check is run.
type command struct {
	run   string
	hook  string        // It runs the hook of this name.
	of    *task.Task    // Its checkout is prepared as this task's.
	after []batch.Check // These come before it in that task.
	env   []string

	timeout    time.Duration
	onlyLanded bool // It is in the batch for no member, so the change that it judges is that of its own task.
}

// preparation is the same for tasks whose checks can share a checkout.
func preparation(t *task.Task) string {
	return fmt.Sprintf("%q %q %s", t.SetupCommand(), t.CopyPatterns(), t.Run.Confined)
}

// define adds a command to the batch, unless it is there. One that is the project's runs once, however
// the tasks that have it are set up.
func (l *lab) define(c command, reason batch.Reason) batch.Check {
	check := batch.Check(c.run + "\x00" + preparation(c.of))
	if reason == batch.Project {
		if i := slices.IndexFunc(l.order, func(other batch.Check) bool { return l.commands[other].run == c.run && !l.commands[other].onlyLanded }); i >= 0 {
			check = l.order[i]
		}
	}
	if l.commands[check] == nil {
		c.onlyLanded = true
		l.commands[check] = &c
		l.order = append(l.order, check)
	}
	known := l.commands[check]
	var flag time.Duration
	if c.of.Audit != nil {
		flag = c.of.Audit.CheckTimeout.D()
	}
	known.timeout = max(known.timeout, c.of.CheckTimeout(flag))
	known.onlyLanded = known.onlyLanded && reason == batch.Landed
	return check
}

// envOf returns the environment that another process would have run an entry's checks in, if it is known.
func (l *lab) envOf(e *line.Entry) []string {
	if e.Owner == l.leader.owner {
		return nil
	}
	env, _ := l.leader.Queue.Env(e.ID) // Without it, this process's own is used.
	return env
}

// target is a commit that checks run on.
type target struct {
	base, commit, tree string
	isCandidate        bool
}

// key tells a hook's results apart by commit, since it also judges the message and what is staged.
func (l *lab) key(on target, check batch.Check) found {
	if l.commands[check].hook != "" {
		return found{on.base + on.commit, check}
	}
	return found{on.tree, check}
}

func (l *lab) target(n int) (target, error) {
	if n == 0 {
		return l.bare(l.stack.tip)
	}
	s := l.stack.steps[n-1]
	return target{l.stack.tip, s.commit, s.tree, true}, nil
}

// bare is a commit by itself, with no change to judge.
func (l *lab) bare(commit string) (target, error) {
	trees, err := l.stack.repo.Trees(commit)
	if err != nil {
		return target{}, err
	}
	return target{base: commit, commit: commit, tree: trees[0]}, nil
}

// found returns the result of a check that batch has asked about.
func (l *lab) found(n int, check batch.Check) result {
	on, _ := l.target(n) // That has worked before.
	return l.leader.results[l.key(on, check)]
}

// thoroughness is how checks are asked for.
type thoroughness int

const (
	probing thoroughness = iota
	proving
	retrying
)

func (l *lab) Probe(n int, checks []batch.Check) (batch.Failures, error) {
	return l.onStack(n, checks, probing)
}

func (l *lab) Prove(n int, checks []batch.Check) (batch.Failures, error) {
	return l.onStack(n, checks, proving)
}

func (l *lab) Retry(n int, checks []batch.Check) (batch.Failures, error) {
	return l.onStack(n, checks, retrying)
}

func (l *lab) onStack(n int, checks []batch.Check, how thoroughness) (batch.Failures, error) {
	if len(checks) == 0 {
		return nil, nil
	}
	on, err := l.target(n)
	if err != nil {
		return nil, err
	}
	return l.test(on, checks, how)
}

func (l *lab) PassesOnBase(change int, check batch.Check) (bool, error) {
	s := l.stack.steps[change]
	if s.Revert {
		return false, nil // It may well be the mend.
	}
	if s.Without {
		return false, nil // Its base has work that the branch is not meant to have.
	}

	// For one of the project's this decides only what is tried next, so the audit's word will do.
	seen := func(c task.Check) bool { return c.Run == l.commands[check].run && c.OnBase == task.PassedOnBase }
	if l.owed[change][check] == batch.Project && slices.ContainsFunc(s.task.Audit.Checks, seen) {
		return true, nil
	}
	on, err := l.bare(s.task.Run.BaseCommit)
	if err != nil {
		return false, err
	}
	failures, err := l.test(on, []batch.Check{check}, proving)
	return len(failures) == 0, err
}

// test runs those of the checks whose result is not known, and returns all that fail.
func (l *lab) test(on target, checks []batch.Check, how thoroughness) (batch.Failures, error) {
	wanted := map[batch.Check]bool{}
	for _, check := range checks {
		if l.known(on, check, how) {
			continue
		}
		wanted[check] = true
		if how != probing {
			for _, earlier := range l.commands[check].after {
				wanted[earlier] = true
			}
		}
	}
	for _, group := range l.groups(wanted) {
		if err := l.run(on, group); err != nil {
			return nil, err
		}
	}

	failures := batch.Failures{}
	for _, check := range checks {
		switch r := l.leader.results[l.key(on, check)]; {
		case on.isCandidate && l.approved[l.key(on, check)]:
		case r.unready != nil:
			failures[check] = batch.Unready
		case r.failed():
			failures[check] = batch.Failed
		}
	}
	return failures, nil
}

func (l *lab) known(on target, check batch.Check, how thoroughness) bool {
	r, ok := l.leader.results[l.key(on, check)]
	switch {
	case on.isCandidate && l.approved[l.key(on, check)]:
		return true
	case how == retrying:
		return r.check.Exit == checkout.TimedOut
	case r.old:
		// Nobody is found guilty on the strength of an old pass of the tip.
		return on.isCandidate || len(l.stack.steps) > 1
	}
	return ok && (!r.doubt || how == probing)
}

// groups sorts checks by the checkout that they need. They keep their order there, and hooks come last,
// since one may rewrite files.
func (l *lab) groups(wanted map[batch.Check]bool) (groups [][]batch.Check) {
	order := slices.Clone(l.order)
	rank := func(check batch.Check) int { return min(len(l.commands[check].hook), 1) }
	slices.SortStableFunc(order, func(a, b batch.Check) int { return rank(a) - rank(b) })
	places := map[string]int{}
	for _, check := range order {
		if !wanted[check] {
			continue
		}
		key := preparation(l.commands[check].of)
		if _, ok := places[key]; !ok {
			places[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], check)
	}
	return groups
}

// run runs a group of checks in one fresh checkout, and keeps their results. Once a check has changed
// files there, as a formatter or a generator does, those of other tasks get another checkout.
func (l *lab) run(on target, group []batch.Check) error {
	first := l.commands[group[0]].of.ID
	shared := slices.ContainsFunc(group, func(check batch.Check) bool { return l.commands[check].of.ID != first })
	return l.runTogether(on, group, shared)
}

func (l *lab) runTogether(on target, group []batch.Check, shared bool) error {
	if l.runs == 0 {
		l.starting()
	}
	l.runs++
	first := l.commands[group[0]]
	in := l.leader.line
	c, err := checkout.Fresh(l.leader.Queue.Home, l.answerable(first.of), on.commit, in.Path("checkout"), l.logs(on))
	if err != nil {
		return err
	}
	defer c.Discard()
	c.Base = on.base
	c.Env = first.env
	unready := c.Prepare(l.ctx, first.of)
	if unready != nil && !fault.Is(unready, fault.Setup) && !fault.Is(unready, fault.BadTask) {
		return unready
	}

	edits := watchEdits(c, shared && unready == nil)
	var postponed []batch.Check
	for _, check := range group {
		command := l.commands[check]
		if edits.madeByOthersThan(command.after) {
			postponed = append(postponed, check)
			continue
		}
		r := result{unready: unready}
		if unready == nil {
			r.check, err = l.check(c, check)
			if err != nil {
				return err
			}
			edits.noteAfter(check)
			skipped := func(earlier batch.Check) bool { return !slices.Contains(group, earlier) }
			r.doubt = r.failed() && slices.ContainsFunc(command.after, skipped)
		}

		// A command that is run again only for what it builds keeps the pass that it had.
		key := l.key(on, check)
		if earlier, ok := l.leader.results[key]; !ok || earlier.failed() || earlier.old {
			l.leader.results[key] = r
		}
	}
	return l.runApart(on, group, postponed)
}

// runApart gives the postponed checks of each task a checkout, with those of the group that come before them.
func (l *lab) runApart(on target, group, postponed []batch.Check) error {
	for len(postponed) > 0 {
		id := l.commands[postponed[0]].of.ID
		var wanted []batch.Check
		postponed = slices.DeleteFunc(postponed, func(check batch.Check) bool {
			isTasks := l.commands[check].of.ID == id
			if isTasks {
				wanted = append(append(wanted, l.commands[check].after...), check)
			}
			return isTasks
		})
		own := slices.DeleteFunc(slices.Clone(group), func(check batch.Check) bool { return !slices.Contains(wanted, check) })
		if err := l.runTogether(on, own, false); err != nil {
			return err
		}
	}
	return nil
}

// answerable returns the run as whose programs a task's commands are to count. They run the code of the
// whole batch, so they are confined if that of any member was.
func (l *lab) answerable(of *task.Task) *task.Task {
	t := l.stack.steps[0].task.Clone()
	t.Run.Confined = of.Run.Confined
	for _, s := range l.stack.steps {
		t.Run.Confined = cmp.Or(t.Run.Confined, s.task.Run.Confined)
	}
	return t
}

func (l *lab) check(c checkout.Checkout, check batch.Check) (task.Check, error) {
	command := l.commands[check]
	c.Env = command.env
	if landed := command.of.Landed; command.onlyLanded && landed.Before != "" {
		c.Base, c.Work = landed.Before, landed.Commit
	}
	name := fmt.Sprintf("check-%d.log", slices.Index(l.order, check)+1)
	outcome, err := c.Check(l.ctx, command.run, name, command.timeout)
	if command.hook != "" {
		outcome.Run = command.hook + " hook"
	}
	return outcome, err
}

// logs is the directory for the output of the checks on a commit: that of the run whose change is on top.
func (l *lab) logs(on target) string {
	for _, s := range slices.Backward(l.stack.steps) {
		dir := l.leader.Queue.Dir(s.ID)
		if _, err := os.Stat(dir); err == nil && on.isCandidate && s.commit == on.commit {
			return l.leader.Queue.Dir(s.ID, "land")
		}
	}
	return l.leader.line.Path("logs")
}
