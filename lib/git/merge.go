package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Conflict is the error of a merge that needs a decision. The checkout is left in mid-merge.
type Conflict struct{ Files []string }

func (c *Conflict) Error() string { return "conflict in " + strings.Join(c.Files, ", ") }

// Merge merges a commit into the checkout as the user whose repository is owner, and returns the result.
func (r Repo) Merge(commit, message string, owner Repo) (string, error) {
	err := r.as(owner).run("merge", "--quiet", "--ff", "--no-autostash", "--no-edit", "--no-verify-signatures", "--no-rerere-autoupdate", "-m", message, commit)
	if err == nil {
		return r.Commit("HEAD")
	}
	if files, _ := r.Unmerged(); len(files) > 0 {
		return "", &Conflict{files}
	}
	return "", err
}

// Unsettled returns a Conflict if a commit still has the markers that merging another left.
func (r Repo) Unsettled(commit, merged string) error {
	files, err := r.list("grep", "-z", "--files-with-matches", "--no-color", "-G", "-e", "^>>>>>>> "+merged, commit, "--")
	if saidNo(err) {
		return nil
	}
	if err != nil {
		return err
	}
	for i := range files {
		files[i] = strings.TrimPrefix(files[i], commit+":")
	}
	return &Conflict{files}
}

// Graft gives HEAD a new base: the merge of two commits that it contains. It returns that base, or ""
// if they conflict or git is older than 2.38. No file changes.
func (r Repo) Graft(first, second string, owner Repo) (string, error) {
	tree, err := r.line("merge-tree", "--write-tree", first, second)
	if err != nil {
		return "", nil //nolint:nilerr // The caller has a base that will do.
	}
	r = r.as(owner)
	message := fmt.Sprintf("Merge %.12s and %.12s", first, second)
	base, err := r.line("commit-tree", "-m", message, "-p", first, "-p", second, tree)
	if err != nil {
		return "", err
	}
	head, err := r.line("commit-tree", "-m", message, "-p", "HEAD", "-p", base, "HEAD^{tree}")
	if err != nil {
		return "", err
	}
	return base, r.run("update-ref", "HEAD", head)
}

// ErrMoved means that a branch is no longer where the caller saw it.
var ErrMoved = errors.New("the branch has moved")

// Advance moves a branch from one commit to a descendant, or makes it if from is empty. Where
// the branch is checked out the files follow, and git refuses to overwrite anything uncommitted.
func (r Repo) Advance(branch, from, to string) error {
	var found string
	err := r.amongWorktrees(func(r Repo) (err error) {
		found, err = r.line("for-each-ref", "--count=1", "--format=%(objectname) %(HEAD)%(worktreepath)", Heads+branch)
		return err
	})
	if err != nil {
		return err
	}
	place, unmoved := strings.CutPrefix(found, from+" ")
	switch {
	case found == "" && from == "":
		return r.createBranch(branch, to)
	case found == "":
		return fmt.Errorf("%s is no branch", branch)
	case !unmoved:
		// Even if the branch only went back, a fast-forward would restore what was dropped from it.
		return ErrMoved
	}

	// place is a star if the branch is checked out in r itself, or else a space, and then the
	// path of its checkout. That path is wrong for a main checkout whose .git is kept elsewhere.
	checkout := place[1:]
	if place[0] == '*' {
		checkout = r.Dir
	}
	switch {
	case checkout != "" && At(checkout).hasFiles():
		err = At(checkout).Holding(r.lock).fastForward(branch, to)
	case r.rebasing(branch):
		return fmt.Errorf("%s is being rebased", branch)
	default:
		err = r.run("update-ref", "-m", "fleetkit: land", Heads+branch, to, from)
	}
	now, _ := r.Commit(Heads + branch)
	if now != to && now != from {
		return ErrMoved
	}
	if err == nil && now != to {
		return fmt.Errorf("%s changed branches during the merge", checkout)
	}
	return err
}

// hasFiles reports whether r is a checkout that exists, and not a bare repository.
func (r Repo) hasFiles() bool {
	bare, _ := r.line("rev-parse", "--is-bare-repository")
	return bare == "false"
}

// fastForward moves the branch that is checked out in r, and its files, to a descendant.
func (r Repo) fastForward(branch, to string) error {
	// The user's config must not turn this into a squash or stash their edits.
	r = r.withSetting("branch."+branch+".mergeOptions", "")
	return r.run("merge", "--quiet", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures", to)
}

// rebasing reports whether a worktree, though its HEAD is detached, is about to rewrite branch.
func (r Repo) rebasing(branch string) bool {
	common, _ := r.commonDir()
	admins := []string{common}
	linked, _ := os.ReadDir(filepath.Join(common, "worktrees"))
	for _, entry := range linked {
		admins = append(admins, filepath.Join(common, "worktrees", entry.Name()))
	}
	for _, admin := range admins {
		for _, backend := range []string{"rebase-merge", "rebase-apply"} {
			if name, _ := os.ReadFile(filepath.Join(admin, backend, "head-name")); strings.TrimSpace(string(name)) == Heads+branch {
				return true
			}
		}
	}
	return false
}

// Absorbed reports whether the changes that lead to commit are in target: by ancestry, or
// because they were squashed or rebased onto it.
func (r Repo) Absorbed(target, commit string) (bool, error) {
	fork, err := r.MergeBase(target, commit)
	if saidNo(err) { // They share no history.
		return false, nil
	}
	if err != nil || fork == commit {
		return err == nil, err
	}
	if has, err := r.HasChanges(target, fork, commit); err != nil || has {
		return has, err
	}
	// The files differ, but perhaps only by other work. Without context lines, a squash has
	// the same patch id whatever had changed around it.
	ours, err := r.patchIDs("diff", fork, commit)
	if err != nil || len(ours) == 0 {
		return err == nil, err // Commits that change nothing lose nothing.
	}
	theirs, err := r.patchIDs("log", "--format=commit %H", fork+".."+target)
	return strings.Contains(theirs, strings.Fields(ours)[0]), err
}

// HasChanges reports whether two commits differ, and target has all those files as the second has them.
func (r Repo) HasChanges(target, from, to string) (bool, error) {
	changed, err := r.Changes(from, to)
	if err != nil || len(changed) == 0 {
		return false, err
	}
	unlike, err := r.Changes(target, to)
	return err == nil && !overlap(changed, unlike), err
}

func (r Repo) patchIDs(verb string, args ...string) (string, error) {
	patches, err := r.output(append(append([]string{verb, "--patch", "--unified=0"}, plainDiff...), args...)...)
	if err != nil {
		return "", err
	}
	return r.reading(patches).output("patch-id", "--stable")
}

func overlap(a, b []Change) bool {
	paths := map[string]bool{}
	for _, c := range a {
		paths[c.Path] = true
	}
	for _, c := range b {
		if paths[c.Path] {
			return true
		}
	}
	return false
}
