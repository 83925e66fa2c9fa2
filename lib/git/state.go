package git

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleetkit/lib/disk"
)

// adminDir returns where git keeps a checkout's HEAD and index.
func adminDir(checkout string) string {
	dotGit := filepath.Join(checkout, ".git")
	link, err := os.ReadFile(dotGit)
	if err != nil {
		return dotGit
	}
	return absolute(checkout, strings.TrimSpace(strings.TrimPrefix(string(link), "gitdir:")))
}

func (r Repo) hasAdminFile(name string) bool {
	_, err := os.Lstat(filepath.Join(adminDir(r.Dir), name))
	return err == nil
}

// IsLinked reports whether r is a linked worktree, which shares its refs with another checkout.
func (r Repo) IsLinked() bool { return r.hasAdminFile("commondir") }

// IsBorrowed reports whether r is a clone of ours or a linked worktree, and is checked out in full.
// Git writes the index after the files.
func (r Repo) IsBorrowed() bool {
	return r.hasAdminFile("index") && (r.hasAdminFile(alternates) || r.IsLinked())
}

// HalfDone returns the git command that has been begun in a checkout and not ended, or "".
func (r Repo) HalfDone() string {
	for _, sign := range [][2]string{
		{"rebase-apply/applying", "am"}, {"rebase-apply", "rebase"}, {"rebase-merge", "rebase"}, {"MERGE_HEAD", "merge"},
		{"REVERT_HEAD", "revert"}, {"CHERRY_PICK_HEAD", "cherry-pick"}, {"sequencer", "cherry-pick"}, {"BISECT_LOG", "bisect"},
	} {
		if r.hasAdminFile(sign[0]) {
			return sign[1]
		}
	}
	return ""
}

// MergeHead returns the commit that a checkout is in the middle of merging, or "".
func (r Repo) MergeHead() string {
	commit, _ := os.ReadFile(filepath.Join(adminDir(r.Dir), "MERGE_HEAD"))
	return strings.TrimSpace(string(commit))
}

// Unmerged lists the paths whose conflicts git has not been told are settled.
func (r Repo) Unmerged() ([]string, error) { return r.indexPaths("--unmerged") }

// Conflicted lists the paths that have had a conflict in the merge that is under way, settled or not.
func (r Repo) Conflicted() ([]string, error) { return r.indexPaths("--unmerged", "--resolve-undo") }

func (r Repo) indexPaths(flags ...string) ([]string, error) {
	entries, err := r.list(append([]string{"ls-files", "-z"}, flags...)...)
	for i, entry := range entries {
		_, entries[i], _ = strings.Cut(entry, "\t")
	}
	return slices.Compact(entries), err
}

// Marked lists those of the files that have a line with which git opens or closes a conflict.
func (r Repo) Marked(files []string, merged string) ([]string, error) {
	if len(files) == 0 {
		return nil, nil
	}
	grep := []string{"grep", "-z", "--files-with-matches", "--no-color", "-G", "-e", "^<<<<<<< HEAD", "-e", "^>>>>>>> " + merged, "--"}
	marked, err := r.list(append(grep, files...)...)
	if saidNo(err) {
		return nil, nil
	}
	return slices.Compact(marked), err
}

// NewlyMarked lists those of the files that have both ends of a conflict, and had neither in the commit base.
func (r Repo) NewlyMarked(base string, files []string) ([]string, error) {
	grep := []string{"grep", "-z", "--files-with-matches", "--no-color", "-G", "--all-match", "-e", "^<<<<<<< ", "-e", "^>>>>>>> "}
	marked, err := r.list(grep...)
	marked = slices.DeleteFunc(marked, func(name string) bool { return !slices.Contains(files, name) })
	if saidNo(err) || len(marked) == 0 {
		return nil, nil
	}
	earlier, _ := r.list(slices.Concat(grep, []string{base, "--"}, marked)...) // This fails if there is none.
	return slices.DeleteFunc(marked, func(name string) bool { return slices.Contains(earlier, base+":"+name) }), err
}

// MadeHere lists the commits that were made in a checkout, as the log of its HEAD tells.
func (r Repo) MadeHere() ([]string, error) {
	entries, err := r.list("log", "-z", "--walk-reflogs", "--no-show-signature", "--format=%H %gs", "HEAD", "--")
	var commits []string
	for _, entry := range entries {
		if commit, subject, _ := strings.Cut(entry, " "); makesCommit(subject) {
			commits = append(commits, commit)
		}
	}
	return commits, err
}

// makesCommit tells an entry of a reflog that made a commit from one that only moved to one.
func makesCommit(subject string) bool {
	action, detail, _ := strings.Cut(subject, ": ")
	words := strings.Fields(action)
	if len(words) == 0 || detail == "fast-forward" {
		return false
	}
	rebaseSteps := []string{"(pick)", "(continue)", "(reword)", "(edit)", "(squash)", "(fixup)", "(merge)"}
	return slices.Contains([]string{"commit", "cherry-pick", "revert", "am"}, words[0]) ||
		slices.Contains(rebaseSteps, words[len(words)-1]) || strings.HasPrefix(detail, "Merge made by")
}

// AssumedUnchanged lists the files that git has been told not to look at.
func (r Repo) AssumedUnchanged() ([]string, error) {
	entries, err := r.list("ls-files", "-z", "-v")
	var names []string
	for _, entry := range entries {
		if name, assumed := strings.CutPrefix(entry, "h "); assumed {
			names = append(names, name)
		}
	}
	return names, err
}

// Unlock removes the lock files that a killed git has left in a checkout. The caller must know that
// nothing is working there.
func (r Repo) Unlock() error { return removeLocks(adminDir(r.Dir)) }

// UnlockRefs removes the lock files that a killed git has left on refs, or on directories of refs.
// The caller must be the only one to change those.
func (r Repo) UnlockRefs(names ...string) error {
	common, err := r.commonDir()
	for _, name := range names {
		if err == nil {
			err = removeLocks(filepath.Join(common, name))
		}
	}
	return err
}

// removeLocks removes the lock on a path, and those below it.
func removeLocks(path string) error {
	if err := disk.Remove(path + ".lock"); err != nil {
		return err
	}
	return filepath.WalkDir(path, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil: // It has nothing to unlock.
		case entry.IsDir() && name != path && slices.Contains([]string{"objects", "lfs"}, entry.Name()):
			return fs.SkipDir
		case !entry.IsDir() && strings.HasSuffix(name, ".lock"):
			return disk.Remove(name)
		}
		return nil
	})
}

// Reset moves a checkout and its branch to a commit, discarding edits to tracked files.
func (r Repo) Reset(commit string) error { return r.run("reset", "--quiet", "--hard", commit) }

// Follow moves a checkout and its branch to a commit, and refuses to discard any edit.
func (r Repo) Follow(commit string) error { return r.run("reset", "--quiet", "--keep", commit) }

// UndoMerge takes back a merge of a commit that was cut short, and may have written files that the
// index does not know of. It keeps edits to files that the merge would not have touched.
func (r Repo) UndoMerge(commit string) error {
	fork, err := r.ForkPoint("HEAD", commit)
	if err != nil || fork == "" {
		return err
	}
	changes, err := r.Changes(fork, commit)
	if err != nil {
		return err
	}
	var touched []string
	for _, c := range changes {
		touched = append(touched, c.Path)
	}
	if err := r.run("reset", "--quiet"); err != nil {
		return err
	}
	written, err := r.DirtyAmong(touched)
	if err != nil || len(written) == 0 {
		return err
	}
	if err := r.index(written); err != nil {
		return err
	}
	return r.reading(strings.Join(written, "\x00")).run("restore", "--source=HEAD", "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
}

// Attach brings a branch to HEAD, and HEAD back onto that branch. It touches no file.
func (r Repo) Attach(branch string) error {
	if err := r.run("update-ref", Heads+branch, "HEAD"); err != nil {
		return err
	}
	return r.run("symbolic-ref", "HEAD", Heads+branch)
}
