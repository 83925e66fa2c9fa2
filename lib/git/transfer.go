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
	if tip, _ := r.Tip(branch); tip == commit {
		// A failure is not reported, since a spare branch does no harm.
		_ = r.amongWorktrees(func(r Repo) error { return r.run("branch", "--quiet", "-D", branch) })
	}
}
