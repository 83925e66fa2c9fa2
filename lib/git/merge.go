package git

import (
	"fmt"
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
