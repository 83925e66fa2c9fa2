// Package launch turns submitted tasks into stored runs. It checks everything before it
// stores anything, so a refusal leaves nothing behind.
package launch

import (
	"cmp"
	"context"
	"fmt"
	"sync"

	"fleetkit/lib/ask"
	"fleetkit/lib/checkout"
	"fleetkit/lib/confine"
	"fleetkit/lib/dispatch"
	"fleetkit/lib/fault"
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/registry"
	"fleetkit/lib/job"
	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
	"fleetkit/lib/workspace"
)

// Launcher starts tasks in one home.
type Launcher struct {
	Store  queue.Queue
	Router *dispatch.Router
	Notice func(format string, args ...any)

	Jobs                 int          // in place of the home's
	Finish               *task.Finish // to store with each run
	Expected             *task.Finish // what the caller will itself do with each run
	Retry, Again, Update bool
	Confine              bool
	Caller               func() task.Caller
	Forwarded            bool // the tasks come from another home
	DryRun               bool
	Mode                 task.Mode // when it is not headless
	Window               *task.Window

	said   sync.Map // the warnings that are given once
	copies checkout.CopyCheck
}

// Launch returns the task's run: a new one, or the one that its id already has.
func (l *Launcher) Launch(ctx context.Context, t *task.Task) (*task.Task, error) {
	stored, err := l.Store.Load(t.ID)
	switch {
	case fault.Is(err, fault.NoSuchRun):
	case err != nil:
		return nil, err
	case !l.Again:
		return l.rerun(ctx, t, stored)
	default:
		if t, err = l.renamed(t); err != nil {
			return nil, err
		}
	}
	// A piped run, audit or landing is dropped: it says nothing about the run that is to be made.
	fresh := t.Submitted()
	if t.Run == nil {
		fresh.Route = t.Route
	}
	run, err := l.check(ctx, fresh)
	if err != nil {
		return fresh, err
	}
	planned := fresh.Submitted()
	planned.Run = run

	// This looks at every file of the checkout, so the run does not wait for it.
	defer l.warnOfRepository(planned)
	if l.DryRun {
		return fresh, l.rehearse(fresh, planned)
	}
	fresh.Run = run
	if err := workspace.PinBase(fresh); err != nil {
		l.once(fmt.Sprintf("%s cannot keep the base of a queued run from its garbage collection: %v", run.Repo, err))
	}
	switch stored, err := l.Store.Create(fresh); {
	case err != nil:
		if !l.Store.Exists(t.ID) {
			_ = workspace.Unpin(fresh) // A spare pin only keeps a commit.
		}
		fresh.Run = nil
		return fresh, fmt.Errorf("was not queued: %w", err)
	case stored != nil:
		// Another spawn has stored the task first, so this is a rerun.
		return l.Launch(ctx, t)
	}
	if err := ledger.Append(l.Store.Home, ledger.Routed(fresh)); err != nil {
		l.Notice("%s: the ledger lacks its route: %v", fresh.ID, err)
	}
	return l.advance(ctx, fresh.ID)
}

// advance starts what can start, and returns the run as it then is.
func (l *Launcher) advance(ctx context.Context, id string) (*task.Task, error) {
	outlook, err := l.Store.Advance()
	if outlook.Paused != "" {
		l.once("the queue is paused: " + outlook.Paused)
	}
	if err != nil {
		t, _ := l.Store.Load(id)
		return t, fmt.Errorf("is stored but not started: %w; then run control resume", err)
	}
	t, err := l.Store.AwaitWindow(ctx, id)
	if err == nil && t.Run.State == task.Failed && t.Run.LacksWindow() {
		err = t.Err()
	}
	return t, err
}

func (l *Launcher) once(warning string) {
	if _, said := l.said.LoadOrStore(warning, true); !said && warning != "" {
		l.Notice("%s", warning)
	}
}

// check looks at a task's repository, routes it, and returns the run that it would have. Routing may
// pay a judge, so it comes after all that can be refused without a route.
func (l *Launcher) check(ctx context.Context, t *task.Task) (*task.Run, error) {
	r := &task.Run{
		Mode: cmp.Or(l.Mode, task.Headless), Window: l.Window, Identity: t.Identity(),
		Repo: t.RepoDir(), Branch: "fleet/" + t.ID, Worktree: l.Store.Home.State("worktrees", t.ID),
		Jobs: l.Jobs, Finish: l.Finish, SpawnedBy: l.Caller(),
	}
	planned := t.Submitted()
	planned.Run = r
	if err := l.checkPlace(planned); err != nil {
		return nil, err
	}

	route := l.Router.Route
	if t.Route != nil {
		route = l.Router.Check
	}
	if err := route(ctx, t); err != nil {
		return nil, err
	}
	r.Generation = t.Route.Generation
	if err := ask.CheckRoute(l.Store.Home, r.Mode, t.Budget, t.Route); err != nil {
		return nil, err
	}

	l.warnOfCopy(planned)
	l.warnOfProtect(planned)
	l.warnOfConfinement(r, t.Route)
	l.warnOfNoCheck(planned, t.Route)
	return r, nil
}

func (l *Launcher) warnOfNoCheck(t *task.Task, route *task.Route) {
	const remedy = "add one with --check, in done_when, or in " + task.ProjectFile
	switch {
	case len(t.Contract().Checks()) > 0:
	case route.Ladder != nil:
		l.Notice("%s: has a ladder but no check, so only the auditor can tell that a rung has failed, and wrong work that it passes is kept; %s", t.ID, remedy)
	case t.Kind != task.Scout:
		l.Notice("%s: has no check, so no command will prove it done; %s", t.ID, remedy)
	}
}

// checkPlace fills in what a new run has from its repository, and refuses one that could not work there.
func (l *Launcher) checkPlace(t *task.Task) (err error) {
	if err := l.locate(t); err != nil {
		return err
	}
	t.Run.Project, err = l.readProject(t)
	if err != nil {
		return err
	}
	t.Run.Confined, err = confine.Choose(l.Store.Home, t.Run.Project, l.Confine)
	if err != nil {
		return err
	}
	if err := job.Check(l.Store.Home); err != nil {
		return err
	}
	if err := l.copies.Check(t, l.Notice); err != nil {
		return err
	}
	if needs := l.Store.Needs(t); t.Run.Mode == task.Foreground && (needs.Doomed != "" || len(needs.Awaited) > 0) {
		return fault.Refuse(fault.Usage, "--foreground starts it at once, but what it needs is not done; wait for that, or use --tmux")
	}
	return l.checkPlan(t)
}

// rehearse notes on the task what its first attempt would run.
func (l *Launcher) rehearse(t, planned *task.Task) error {
	r := planned.Run
	set, err := registry.Load(l.Store.Home)
	if err != nil {
		return err
	}
	m := t.Route.Chain[0]
	h, err := set.Get(m.Harness)
	if err != nil {
		return err
	}
	req := harness.Request{
		Prompt: "{prompt}", Model: m.Model, Effort: m.Effort, Permissions: m.Permissions,
		Dir: r.Worktree, Repo: r.Repo, Scratch: l.Store.Dir(t.ID, "worker"),
		Policy: confine.For(l.Store.Home, planned, r.Worktree),
	}
	if t.Kind == task.Scout {
		req.Permissions = model.ReadOnly
	}
	argv, err := h.Argv(req)
	if r.Mode != task.Headless {
		argv, err = new(harness.Terminal).Argv(h, req)
	}
	t.DryRun = &task.DryRun{Harness: m.Harness, Model: m.Model, Argv: argv, Worktree: r.Worktree, Branch: r.Branch, BaseCommit: r.BaseCommit}
	return err
}
