package git

import (
	"strconv"
	"strings"
)

// Replay moves the commits of a checkout that follow base onto tip, one by one. It reports false, and
// changes nothing, if they are not in one line or if one of them conflicts.
func (r Repo) Replay(base, tip string, owner Repo) (bool, error) {
	merges, err := r.List("--merges", "HEAD", "--not", base)
	if err != nil || len(merges) > 0 {
		return false, err
	}
	r = r.withSetting("rebase.updateRefs", "false").withSetting("rerere.enabled", "false")
	err = r.as(owner).run("rebase", "--quiet", "--no-autosquash", "--no-autostash", "--onto", tip, base)
	if err != nil && r.HalfDone() == "rebase" {
		return false, r.run("rebase", "--abort")
	}
	return err == nil, err
}

// StandIn returns the commit to merge, so that work which is built on base gets the files of tip. That
// is tip itself, unless tip has dropped changes that base has, which merging it would bring back. Then
// it is a commit that has tip's files, and follows base. The same two always give the same one.
func (r Repo) StandIn(base, tip string) (string, error) {
	dropped, err := r.List("--max-count=1", "--no-merges", base, "--not", tip)
	if err != nil || len(dropped) == 0 {
		return tip, err
	}
	for _, role := range []string{"AUTHOR", "COMMITTER"} {
		r = r.withEnv("GIT_"+role+"_NAME=fleetkit", "GIT_"+role+"_EMAIL=fleetkit@localhost", "GIT_"+role+"_DATE=@1 +0000")
	}
	return r.line("commit-tree", "-m", "The files of "+tip, "-p", base, tip+"^{tree}")
}

// Transplant replaces the commits that follow a stand-in with one that follows its tip, and has the
// messages of them all. It returns that commit. No file changes.
func (r Repo) Transplant(standIn, tip string, owner Repo) (string, error) {
	messages, err := r.output("log", "--reverse", "--no-merges", "--no-show-signature", "--format=%B", "HEAD", "--not", standIn, "--")
	if err != nil {
		return "", err
	}
	message := strings.TrimSpace(messages) + "\n"
	commit, err := r.as(owner).reading(message).line("commit-tree", "-p", tip, "HEAD^{tree}")
	if err != nil {
		return "", err
	}
	return commit, r.run("update-ref", "-m", "commit: moved onto "+tip, "HEAD", commit)
}

// Behind returns a branch's upstream, and how many commits of that it lacks as of the last fetch.
func (r Repo) Behind(branch string) (upstream string, commits int) {
	if branch == "" {
		return "", 0
	}

	// A branch with no upstream is behind nothing.
	out, _ := r.line("for-each-ref", "--format=%(upstream:short) %(upstream:track,nobracket)", Heads+branch)
	upstream, track, _ := strings.Cut(out, " ")
	_, count, _ := strings.Cut(track, "behind ")
	commits, _ = strconv.Atoi(count)
	return upstream, commits
}
