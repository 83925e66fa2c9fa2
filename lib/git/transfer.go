package git

import (
	"fmt"
	"io"
	"os/exec"
	"strings"

	"fleetkit/lib/proc"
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

// Take copies into r a commit that a clone has, with its large files.
func (r Repo) Take(clone Repo, commit string) error { return r.fetch(clone, commit) }

// TakeOnto is Take, and then moves a branch there from wherever it is. Git refuses to do that to a
// branch that is checked out.
func (r Repo) TakeOnto(branch string, clone Repo, commit string) error {
	return r.fetch(clone, "+"+commit+":"+Heads+branch)
}

// fetch runs nothing that the clone's config names. Only the second protocol serves a commit that no
// ref is at, and the user's limits on protocols are not meant for this.
func (r Repo) fetch(clone Repo, refspec string) error {
	if err := r.takeLargeFiles(clone); err != nil {
		return err
	}
	server, err := clone.uploadPack()
	if err != nil {
		return err
	}
	r = r.withEnv("GIT_ALLOW_PROTOCOL=file").withSetting("protocol.version", "2")
	return r.amongWorktrees(func(r Repo) error {
		return r.run("fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-write-commit-graph", "--no-recurse-submodules",
			"--upload-pack="+server, "--", clone.Dir, refspec)
	})
}

// uploadPack returns the line of sh that serves a fetch from r. It runs in r, so it is wrapped like any command there.
func (r Repo) uploadPack() (string, error) {
	// The search for deltas takes minutes among large files, and saves nothing on one disk.
	cmd := exec.Command("git", "-c", "pack.window=0", "upload-pack")
	if r.wrap != nil {
		if err := r.wrap(cmd); err != nil {
			return "", err
		}
	}
	words := []string{"exec"}
	for _, arg := range cmd.Args {
		words = append(words, proc.Quote(arg))
	}
	return strings.Join(words, " "), nil
}
