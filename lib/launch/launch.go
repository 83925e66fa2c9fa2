// Package launch turns submitted tasks into stored runs. It checks everything before it
// stores anything, so a refusal leaves nothing behind.
package launch

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"fleetkit/lib/ask"
	"fleetkit/lib/checkout"
	"fleetkit/lib/dispatch"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/harness"
	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/project"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
)

// Launcher starts tasks in one home.
type Launcher struct {
	Store  queue.Queue
	Router *dispatch.Router
	Notice func(format string, args ...any)

	Jobs         int          // in place of the home's
	Finish       *task.Finish // to store with each run
	Retry, Again bool
	DryRun       bool
	Mode         task.Mode // when it is not headless
	Window       *task.Window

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
	if l.DryRun {
		return fresh, l.rehearse(fresh, run)
	}
	fresh.Run = run
	switch stored, err := l.Store.Create(fresh); {
	case err != nil:
		fresh.Run = nil
		return fresh, fmt.Errorf("was not queued: %w", err)
	case stored != nil:
		// Another spawn has stored the task first, so this is a rerun.
		return l.Launch(ctx, t)
	}
	m := fresh.Route.Chain[0]
	entry := ledger.Entry{Kind: ledger.Route, Task: fresh.ID, Harness: m.Harness, Model: m.Model, Role: m.Role, Message: fresh.Route.Reason}
	if err := ledger.Append(l.Store.Home, entry); err != nil {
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

// check routes a task, looks at its repository, and returns the run that it would have.
func (l *Launcher) check(ctx context.Context, t *task.Task) (*task.Run, error) {
	route := l.Router.Route
	if t.Route != nil {
		route = l.Router.Check
	}
	if err := route(ctx, t); err != nil {
		return nil, err
	}
	if err := ask.CheckBudget(l.Store.Home, t.Budget, t.Route.Chain); err != nil {
		return nil, err
	}
	r := &task.Run{
		Mode: cmp.Or(l.Mode, task.Headless), Window: l.Window, Identity: t.Identity(), Generation: t.Route.Generation,
		Repo: t.RepoDir(), Branch: "fleet/" + t.ID, Worktree: l.Store.Home.State("worktrees", t.ID),
		Jobs: l.Jobs, Finish: l.Finish,
	}
	if err := l.locate(t, r); err != nil {
		return nil, err
	}
	var err error
	r.Project, err = project.Read(git.At(r.Repo), r.BaseCommit)
	if err != nil {
		return nil, err
	}
	planned := t.Submitted()
	planned.Run = r
	if err := l.copies.Check(planned, l.Notice); err != nil {
		return nil, err
	}
	if l.Finish != nil && l.Finish.Land && r.Into == "" && t.Kind != task.Scout {
		return nil, fault.Refuse(fault.NoBranch, "--finish land needs a base that is a local branch, and %s is not one; set base to a branch", cmp.Or(t.Base, "HEAD"))
	}
	if needs := l.Store.Needs(&task.Task{Spec: t.Spec, Stages: task.Stages{Run: r}}); r.Mode == task.Foreground && (needs.Doomed != "" || len(needs.Awaited) > 0) {
		return nil, fault.Refuse(fault.Usage, "--foreground starts it at once, but what it needs is not done; wait for that, or use --tmux")
	}
	return r, ask.CheckMode(l.Store.Home, r.Mode, t.Budget, t.Route.Chain)
}

// locate resolves the task's base, and makes sure that its branch and worktree are free.
func (l *Launcher) locate(t *task.Task, r *task.Run) error {
	repo, base := git.At(r.Repo), cmp.Or(t.Base, "HEAD")
	commits, err := repo.Commits(base, git.Heads+r.Branch, git.Heads+"fleet")
	switch {
	case err != nil:
		return fault.Refuse(fault.BadRepo, `cannot use the repository %s: %w; run spawn inside one, or name one in "repo"`, r.Repo, err)
	case commits[0] == "":
		return fault.Refuse(fault.BadBase, "%q names no commit in %s; make a first commit, or correct base", base, r.Repo)
	case commits[2] != "":
		return fault.Refuse(fault.BranchTaken, "%s has a branch named fleet, so git cannot make %s; rename that branch", r.Repo, r.Branch)
	}
	if _, err := os.Lstat(r.Worktree); err == nil || commits[1] != "" {
		// If there is a run by now, another spawn has just made them, and Create will notice.
		if _, err := l.Store.Load(t.ID); err != nil {
			return fault.Refuse(fault.BranchTaken, "the branch %s or the worktree %s exists, but this home has no such run; remove it, or choose another id", r.Branch, r.Worktree)
		}
	}
	r.BaseCommit = commits[0]
	r.Into, err = repo.Branch(base)
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(r.Repo, ".gitmodules")); err == nil && t.Setup == "" {
		l.once(r.Repo + ` has submodules, which are empty in runs; "setup": "git submodule update --init --recursive" fills them`)
	}
	if _, looked := l.said.LoadOrStore(filepath.Join(r.Repo, ".git"), true); !looked {
		// This fails in a bare repository, which has nothing uncommitted.
		if dirty, _ := repo.Dirty(); dirty {
			l.Notice("%s has uncommitted files, which are not included in runs", r.Repo)
		}
	}
	return nil
}

// rehearse notes on the task what its first attempt would run.
func (l *Launcher) rehearse(t *task.Task, r *task.Run) error {
	set, err := harness.Load(l.Store.Home)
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
		Dir: r.Worktree, Scratch: l.Store.Dir(t.ID, "worker"),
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
