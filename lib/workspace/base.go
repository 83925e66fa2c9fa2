package workspace

import (
	"cmp"
	"slices"
)

// base returns the commit from which the work is to be audited. A worker may have merged its target
// or rebased onto it, and what others have done there is not what landing would change.
func (w *Workspace) base(v view, asked askedMerge) (string, error) {
	if asked.tip == "" {
		return w.baseOn(v.target, w.run.BaseCommit)
	}
	if w.clone.MergeHead() == asked.standIn {
		return asked.tip, nil
	}
	merged, err := w.clone.Contains("HEAD", asked.standIn)
	switch {
	case err != nil:
		return "", err
	case !merged:
		return w.baseOn(v.target, w.run.BaseCommit)
	case asked.standIn != asked.tip:
		return asked.tip, nil
	}
	return w.baseOn(v.target, asked.tip)
}

// baseOn returns the base for work that may have taken in more of its target, which is at tip.
func (w *Workspace) baseOn(tip, base string) (string, error) {
	if tip == "" || tip == base {
		return base, nil
	}
	fork, err := w.clone.ForkPoint("HEAD", tip)
	if err != nil || fork == "" || fork == base {
		return base, err
	}
	taken, err := w.clone.List(fork, "--not", base)
	if err != nil {
		return "", err
	}
	keepsBase, err := w.clone.Contains("HEAD", base)
	if err != nil {
		return "", err
	}
	if len(taken) == 0 {
		// The work has left its base behind. That is right only if the target has too.
		dropped, err := w.clone.List(base, "--not", tip)
		if !keepsBase && len(dropped) > 0 && len(w.task.Needs) == 0 {
			return fork, err
		}
		return base, err
	}

	// Work that has reached the target by some other way than a landing is still to be audited.
	if escaped, err := w.includesOwnWork(taken); err != nil || escaped {
		return base, err
	}

	// The base may hold the work of dependencies, which the target does not have yet.
	onTarget, err := w.clone.Contains(fork, base)
	if err != nil || onTarget || !keepsBase || len(w.task.Needs) == 0 {
		return fork, err
	}
	both, err := w.clone.Graft(base, fork, w.user)
	return cmp.Or(both, fork), err
}

// includesOwnWork reports whether any of the commits was made in the workspace, and has not landed.
func (w *Workspace) includesOwnWork(commits []string) (bool, error) {
	own, err := w.clone.MadeHere()
	if err != nil {
		return false, err
	}
	for _, commit := range own {
		if !slices.Contains(commits, commit) {
			continue
		}
		if !w.task.InBranch() {
			return true, nil
		}
		if landed, _ := w.clone.Contains(w.task.Landed.Work, commit); !landed {
			return true, nil
		}
	}
	return false, nil
}
