package bootstrap

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"fleetkit/lib/checkout"
	"fleetkit/lib/confine"
	"fleetkit/lib/disk"
	"fleetkit/lib/task"
)

// notFound is the shell's exit status for a program that it cannot find.
const notFound = 127

// try runs the project's setup and checks in a fresh clone of HEAD. What they get wrong goes into
// the report, and the error is for a trial that could not be made.
func (r *run) try(ctx context.Context) error {
	commit, err := r.repo.Commit("HEAD")
	if err != nil {
		return err
	}
	if commit == "" {
		r.note("nothing was tried, since there is no commit for a run to start from; make one, and run control init again")
		return nil
	}

	// The directory is the same each time, so that a trial clears away what a killed one left.
	logs := r.home.State("init", checkout.Checkout{Repo: r.repo}.Mark())
	lock, err := disk.Acquire(ctx, logs+".lock")
	if err != nil {
		return err
	}
	defer lock.Release()
	r.Commit = commit
	if r.Written && r.canConfine() {
		err = r.tryToConfine(ctx, logs)
	} else {
		err = r.runCommands(ctx, logs)
	}
	if err != nil {
		return err
	}
	if len(r.Problems) > 0 {
		return r.adviseOnFailure()
	}
	return nil
}

func (r *run) runCommands(ctx context.Context, logs string) error {
	confined, err := confine.Choose(r.home, r.Project, false)
	if err != nil {
		r.problem("%v", err)
		return nil
	}
	plainTask := &task.Task{} // With no settings of its own, it gets all the project's.
	plainTask.Run = &task.Run{Repo: r.repo.Dir, Project: r.Project, BaseCommit: r.Commit, Confined: confined}
	clone, err := checkout.Fresh(r.home, plainTask, r.Commit, filepath.Join(logs, "checkout"), logs)
	if err != nil {
		return err
	}
	defer clone.Discard()
	r.say("trying %s in a fresh clone of %.12s", task.ProjectFile, r.Commit)
	if r.Project.Setup != "" {
		r.say("setup: %s", r.Project.Setup)
	}
	if err := clone.Prepare(ctx, plainTask); ctx.Err() != nil {
		return ctx.Err()
	} else if err != nil {
		r.problem("%v; no task can start until that is mended (the logs are in %s)", err, clone.Logs)
		return nil
	}
	afterSetup, err := clone.Unclean()
	if err != nil {
		return err
	}
	if len(afterSetup) > 0 {
		r.note("the setup adds or changes %s, which git does not ignore; runs keep that out of their commits, but it is better ignored or committed", abridge(afterSetup))
	}
	if len(r.Project.Checks) == 0 {
		r.note("there are no checks, so only a task's own prove its work; add some to %s", task.ProjectFile)
		return nil
	}

	r.say("checks: %s", strings.Join(r.Project.Checks, "; "))
	r.Checks, err = clone.Checks(ctx, r.Project.Checks, plainTask.CheckTimeout(0))
	if err != nil {
		return err
	}
	for _, check := range r.Checks {
		r.judge(check)
	}
	afterChecks, err := clone.Unclean()
	afterChecks = slices.DeleteFunc(afterChecks, func(name string) bool { return slices.Contains(afterSetup, name) })
	if len(afterChecks) > 0 {
		r.note("the checks add or change %s, which git does not ignore, so a worker that runs them would commit that; add it to .gitignore", abridge(afterChecks))
	}
	return err
}

func (r *run) judge(check task.Check) {
	output := fmt.Sprintf("%s (the rest is in %s)%s", checkout.Gist(check), check.Log, confine.Explain(check.Denied))
	switch {
	case check.Flaky:
		r.note("`%s` failed once and then passed, so it may fail good work", check.Run)
	case check.Exit == 0:
		r.say("`%s` passed", check.Run)
	case check.TimedOutAfter > 0:
		r.problem("`%s` did not end within %s; raise check_timeout, or turn off its watch mode: %s", check.Run, check.TimedOutAfter, output)
	case check.Exit == notFound:
		r.problem("`%s` needs a program that is not found; install it, or have the setup do so: %s", check.Run, output)
	default:
		r.problem("`%s` exited with status %d, and no task lands unless it passes; mend it, or take it out of checks: %s", check.Run, check.Exit, output)
	}
}

// adviseOnFailure names the usual reason why a command works in a person's checkout and not in a clone.
func (r *run) adviseOnFailure() error {
	uncommitted, err := r.repo.Unclean()
	uncommitted = slices.DeleteFunc(uncommitted, func(name string) bool { return name == task.ProjectFile })
	if len(uncommitted) > 0 {
		r.note("a fresh clone lacks what is not committed: %s", abridge(uncommitted))
	}
	r.say("if a command needs an ignored file, such as .env, name that under copy; control init tries %s again", task.ProjectFile)
	return err
}

func abridge(names []string) string {
	const most = 5
	if len(names) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
