package workspace

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"fleetkit/lib/git"
	"fleetkit/lib/task"
)

// Unsaved is what exists only in a workspace.
type Unsaved struct {
	Files   []string // uncommitted work
	Commits []string // on its HEAD, its other branches, its tags or its stash
	Ignored []string // what git was told to pass over, and neither copy nor setup made
}

// Unsaved lists what would be lost with the workspace.
func (w *Workspace) Unsaved() (u Unsaved, err error) {
	u.Files, err = w.clone.Uncommitted(w.run.Leftovers)
	if err != nil {
		return u, err
	}
	u.Files = append(u.Files, w.clone.FilesInEmptySubmodules()...)
	u.Ignored, err = w.ignored()
	if err != nil {
		return u, err
	}
	u.Commits, err = w.unsavedCommits()
	return u, err
}

func (w *Workspace) ignored() ([]string, error) {
	ignored, err := w.clone.LeftSince(w.run.Leftovers)
	if err != nil {
		return nil, err
	}
	assumed, err := w.clone.AssumedUnchanged()
	if err != nil {
		return nil, err
	}

	// A scaffolder's files have been taken, but not the history that it began.
	files, err := w.ChangedFiles()
	for _, name := range files {
		for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
			if exists(filepath.Join(w.run.Worktree, dir, ".git")) {
				ignored = append(ignored, dir+"/.git")
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(ignored, assumed)))), err
}

func (w *Workspace) unsavedCommits() ([]string, error) {
	atHome, err := w.user.Refs(append(targetRefs(w.run), git.Heads+w.run.Branch, pinsOf(w.task))...)
	if err != nil {
		return nil, err
	}
	saved := []string{"--not", "--remotes", w.run.BaseCommit}
	for _, ref := range atHome {
		saved = append(saved, ref.Object)
	}
	if w.clone.IsLinked() {
		return w.clone.List(append([]string{"HEAD"}, saved...)...)
	}
	commits, err := w.clone.List(append([]string{"HEAD", "--branches", "--glob=refs/stash*"}, saved...)...)
	if err != nil {
		return nil, err
	}

	// A tag may also have been fetched, and then its commit is safe elsewhere.
	tagged, err := w.clone.List(append([]string{"--tags"}, saved...)...)
	if err != nil || len(tagged) == 0 {
		return commits, err
	}
	own, err := w.clone.MadeHere()
	return append(commits, slices.DeleteFunc(tagged, func(commit string) bool { return !slices.Contains(own, commit) })...), err
}

// leftAside words what looks like work and is not part of the commit. The worker may have meant that,
// so it only needs to be told once.
func (w *Workspace) leftAside(v view, staged git.Staged, commit string) ([]string, error) {
	var reminders []string
	if files := slices.Concat(staged.InSubmodules, w.clone.FilesInEmptySubmodules()); len(files) > 0 {
		reminders = append(reminders, fmt.Sprintf("These files are inside a submodule: %s.", Some(files)))
	}
	for _, ref := range v.inClone {
		if ref.Name == "refs/stash" {
			reminders = append(reminders, fmt.Sprintf("There are changes in git stash, at %.12s.", ref.Object))
		}
		branch, isBranch := strings.CutPrefix(ref.Name, git.Heads)
		if !isBranch || branch == w.run.Branch || objectOf(v.atHome, pinsOf(w.task)+ref.Object) != "" {
			continue
		}
		unlike, err := w.clone.List("--cherry-pick", "--right-only", commit+"..."+ref.Object)
		if err != nil {
			return nil, err
		}
		own, err := w.clone.MadeHere()
		if err != nil {
			return nil, err
		}
		if slices.ContainsFunc(unlike, func(commit string) bool { return slices.Contains(own, commit) }) {
			reminders = append(reminders, fmt.Sprintf("The branch %q has commits of yours, up to %.12s, that %s lacks.", branch, ref.Object, w.run.Branch))
		}
	}
	return slices.DeleteFunc(reminders, w.wasTold), nil
}

func (w *Workspace) wasTold(text string) bool {
	return slices.ContainsFunc(w.run.Messages, func(m task.Message) bool { return m.Key == MessageKey && strings.Contains(m.Text, text) })
}
