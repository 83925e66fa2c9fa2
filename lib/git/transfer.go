package git

import (
	"fmt"
	"io"
	"strings"
)

// takenRef holds the last commit that came in a pack, so that the next pack can start from it.
const takenRef = "refs/fleet/taken"

// Tips returns the commits of the latest refs: what a sender can leave out of a pack.
func (r Repo) Tips() ([]string, error) {
	out, err := r.output("for-each-ref", "--count=200", "--sort=-committerdate", "--format=%(objectname)")
	return strings.Fields(out), err
}

// Pack writes a commit with its history, less what can be reached from others. Those are commits
// that the receiver has; any that r lacks are ignored.
func (r Repo) Pack(w io.Writer, commit string, others []string) error {
	known, err := r.Commits(append([]string{commit}, others...)...)
	if err != nil {
		return err
	} else if known[0] == "" {
		return fmt.Errorf("%s has no commit %s", r.Dir, commit)
	}
	revs := []string{known[0]}
	for _, other := range known[1:] {
		if other != "" {
			revs = append(revs, "^"+other)
		}
	}
	return r.stream(strings.NewReader(strings.Join(revs, "\n")+"\n"), w, "pack-objects", "--quiet", "--revs", "--thin", "--stdout")
}

// Unpack reads what Pack wrote, and makes sure that the commit's history is now whole.
func (r Repo) Unpack(pack io.Reader, commit string) error {
	if err := r.stream(pack, io.Discard, "index-pack", "--stdin", "--fix-thin"); err != nil {
		return err
	}
	return r.amongWorktrees(func(r Repo) error {
		if err := r.run("rev-list", "--quiet", "--objects", "--not", "--all", "--not", "--end-of-options", commit, "--"); err != nil {
			return fmt.Errorf("the history of %.12s is not whole: %w; if it comes from a shallow clone, run git fetch --unshallow there", commit, err)
		}
		return r.run("update-ref", takenRef, commit)
	})
}

// Tidy deletes a branch that is still at commit, unless it is checked out.
func (r Repo) Tidy(branch, commit string) {
	if tip, _ := r.Commit(Heads + branch); tip == commit {
		// A failure is not reported, since a spare branch does no harm.
		_ = r.amongWorktrees(func(r Repo) error { return r.run("branch", "--quiet", "-D", branch) })
	}
}

// Clone checks a commit out in a new repository that borrows r's objects, and shares none
// of its hooks or attributes, and of its config only where its submodules are. It has no
// remote to push to.
func (r Repo) Clone(dir, commit string) (Repo, error) {
	clone := At(dir)
	args := []string{"clone", "--quiet", "--shared", "--no-checkout", "--template=", "--origin=origin"}
	// This fails if no setting matches.
	settings, _ := r.list("config", "-z", "--get-regexp", `^(submodule\..*\.url|remote\..*\.promisor)$`)
	for _, setting := range settings {
		if key, value, _ := strings.Cut(setting, "\n"); strings.HasSuffix(key, ".url") {
			// .gitmodules may give the URL relative to a remote, which the clone lacks.
			args = append(args, "--config", key+"="+value)
		} else if err := r.complete(commit); err != nil {
			return clone, err
		}
	}
	err := r.run(append(args, "--", r.Dir, dir)...)
	if err == nil {
		err = clone.run("config", "--remove-section", "remote.origin")
	}
	if err == nil {
		// Without --force, git passes over a file whose object it cannot read.
		err = clone.run("checkout", "--quiet", "--force", "--detach", commit)
	}
	return clone, err
}

// complete makes a partial clone fetch all the files of a commit, which a diff does in one request.
func (r Repo) complete(commit string) error {
	empty, err := r.line("hash-object", "-t", "tree", "--stdin")
	if err != nil {
		return err
	}
	return r.run("diff-tree", "-r", "--shortstat", empty, commit)
}
