package workspace

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"fleetkit/lib/git"
)

// halfDone words an operation or a conflict that has been left open. A merge that we began is none,
// once its markers have gone.
func (w *Workspace) halfDone(v view, asked askedMerge) (string, error) {
	operation := w.clone.HalfDone()
	switch {
	case operation == "merge" && w.clone.MergeHead() == asked.standIn:
		return w.markersLeft(asked.standIn)
	case operation == "bisect":
		return "A git bisect is still under way. End it with `git bisect reset`.", nil
	case operation != "":
		return fmt.Sprintf("A git %s is half done. Settle any conflicts and run `git %[1]s --continue`, or give it up with `git %[1]s --abort`.", operation), nil
	case len(v.unmerged) > 0:
		return fmt.Sprintf("These files have conflicts that are not settled: %s. Edit them, and `git add` them.", Some(v.unmerged)), nil
	}
	return "", nil
}

func (w *Workspace) markersLeft(merged string) (string, error) {
	conflicted, err := w.clone.Conflicted()
	if err != nil {
		return "", err
	}
	marked, err := w.clone.Marked(conflicted, merged)
	if err != nil || len(marked) == 0 {
		return "", err
	}
	return fmt.Sprintf("These files still have conflict markers: %s. Edit them so that both sides' changes work, and leave the commit to us.", Some(marked)), nil
}

// returnToBranch puts HEAD back on the run's branch, if it has only gone ahead of that by the
// worker's own commits, as after git checkout -b. Anywhere else, the worker must say what belongs.
func (w *Workspace) returnToBranch(v view) (string, error) {
	branch := w.run.Branch
	if v.current == git.Heads+branch {
		return "", nil
	}
	elsewhere := fmt.Sprintf("HEAD is no longer on the branch %s. Go back with `git switch %[1]s`, and bring along the changes that belong to this task, and no others.", branch)
	if v.branch == "" {
		elsewhere = fmt.Sprintf("The branch %s is gone. Make it again at this task's work, and switch to it.", branch)
	}

	tip := cmp.Or(v.branch, w.recorded())
	if ahead, _ := w.clone.Contains("HEAD", tip); !ahead { // An unborn HEAD is ahead of nothing.
		return elsewhere, nil
	}
	added, err := w.clone.List("HEAD", "--not", tip, cmp.Or(v.target, tip))
	if err != nil {
		return "", err
	}
	own, err := w.clone.MadeHere()
	if err != nil {
		return "", err
	}
	if slices.ContainsFunc(added, func(commit string) bool { return !slices.Contains(own, commit) }) {
		return elsewhere, nil
	}
	return "", w.clone.Attach(branch)
}

// committedMarkers words the files in which the worker has committed a conflict as it stood, when it
// took in a newer target.
func (w *Workspace) committedMarkers(base string, changed []string) (string, error) {
	marked, err := w.clone.NewlyMarked(base, changed)
	if err != nil || len(marked) == 0 {
		return "", err
	}
	return fmt.Sprintf("These files have conflict markers: %s. Edit them so that both sides' changes work.", Some(marked)), nil
}

// leftOut words what is in a workspace, and cannot be committed.
func leftOut(staged git.Staged) string {
	switch {
	case len(staged.Clones) > 0:
		return fmt.Sprintf("These are clones of other repositories, so their files cannot land: %s. If the files belong to this project, "+
			"delete the .git inside. If not, delete the directory and `git rm --cached` it, or make it a submodule.", Some(staged.Clones))
	case len(staged.Submodules) > 0:
		return fmt.Sprintf("These submodules have edits or commits that exist only here, so they cannot land: %s. "+
			"Put each back at a published commit, and say in your answer what should change in it.", Some(staged.Submodules))
	}
	return ""
}

// Some quotes the first few names of a list.
func Some(names []string) string {
	const shown = 10
	var quoted []string
	for _, name := range names[:min(len(names), shown)] {
		quoted = append(quoted, fmt.Sprintf("%q", name))
	}
	if len(names) > shown {
		quoted = append(quoted, fmt.Sprintf("and %d more", len(names)-shown))
	}
	return strings.Join(quoted, ", ")
}
