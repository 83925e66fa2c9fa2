// Package checkout readies a task's checkouts and runs its checks in them.
//
// A fresh checkout is a clone that holds only a commit, the task's copied files and what its
// setup makes, so nothing that a worker left uncommitted can make a check pass. Every command
// has a time limit and a bounded log, and carries a mark that depends only on the directory.
// By that mark, the next user of the directory ends whatever a killed one left running.
package checkout

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"fleetkit/lib/confine"
	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/home"
	"fleetkit/lib/job"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// Checkout is a directory in which a task's commands run.
type Checkout struct {
	git.Repo
	Logs   string // the directory for their full output
	Policy confine.Policy

	// Base and Work are the ends of the change that is judged. Commands get them in their environment.
	Base, Work string

	Env []string // This is laid over the environment of this process.
}

// At returns dir as a checkout of a task's. Our git calls there are confined as its commands are,
// since those can name programs in its config.
func At(h *home.Home, t *task.Task, dir, logs string) Checkout {
	policy := confine.For(h, t, dir)
	return Checkout{Repo: git.At(dir).Wrapped(policy.Wrap), Logs: logs, Policy: policy}
}

// Fresh checks a commit of a task's repository out in a clone of its own. The caller must have dir
// to itself, and Discard the checkout after use. What a killed caller left there is discarded first.
func Fresh(h *home.Home, t *task.Task, commit, dir, logs string) (Checkout, error) {
	c := At(h, t, dir, logs)
	c.Base, c.Work = commit, commit
	if _, err := os.Lstat(dir); err == nil {
		proc.Family{Mark: c.Mark()}.Sweep()
		if err := job.Reclaim(h, dir); err != nil {
			return c, err
		}
		c.Discard()
	}
	if err := disk.MkdirAll(filepath.Dir(dir)); err != nil {
		return c, err
	}
	if _, err := git.At(t.Run.Repo).Clone(dir, commit); err != nil {
		c.Discard()
		return c, fmt.Errorf("cannot check out %.12s: %w", commit, err)
	}
	return c, nil
}

// Discard deletes a checkout made by Fresh. If that fails, the next Fresh tries again and reports it.
func (c Checkout) Discard() {
	_ = disk.RemoveAll(c.savedDir())
	_ = c.Policy.DropTemp()
	_ = disk.RemoveAll(c.Dir)
}

// Mark is the mark of every process that is run here. It depends only on the directory, so that
// Fresh can end the processes that a killed caller left.
func (c Checkout) Mark() string {
	sum := sha256.Sum256([]byte(c.Dir))
	return hex.EncodeToString(sum[:12])
}

// Prepare copies in the task's files from its repository and runs its setup.
func (c Checkout) Prepare(ctx context.Context, t *task.Task) error {
	if err := c.copyIn(ctx, t); err != nil {
		return err
	}
	setup := t.SetupCommand()
	if setup == "" {
		return nil
	}
	try := func() (task.Check, error) { return c.run(ctx, confine.Setup, setup, "setup.log", SetupTimeout) }
	result, err := againIfLost(try, inPlace)
	switch {
	case err != nil, result.Exit == 0:
		return err
	case endedFromOutside(result), result.Exit == 128+int(syscall.SIGKILL):
		return fault.Fail(fault.Lost, "setup `%s` was ended by a signal, with status %d", setup, result.Exit)
	}
	return fault.Fail(fault.Setup, "setup `%s` exited with status %d: %s%s", setup, result.Exit, Gist(result), confine.Explain(result.Denied))
}
