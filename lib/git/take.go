package git

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"strings"
)

// Take copies into r a commit of a clone that borrows from r, with its large files. What the kept commits
// reach is left out, so r must have that whole, as it does for the commit of a ref.
//
// It does without "git fetch", which reads every ref of r, and so those of every run there has been.
func (r Repo) Take(clone Repo, commit string, kept ...string) error {
	if err := r.takeLargeFiles(clone); err != nil {
		return err
	}
	revs := strings.Join(append(excluding(kept), commit), "\n") + "\n"

	received, sent := io.Pipe()
	var sendErr, receiveErr error
	SideBySide(
		func() {
			sendErr = clone.sendPack(revs, sent)
			sent.Close()
		},
		func() {
			receiveErr = r.receivePack(received)
			_, _ = io.Copy(io.Discard, received) // So the sender fails only for a cause of its own.
		})
	if err := cmp.Or(sendErr, receiveErr); err != nil {
		return err
	}

	// A clone that its agent has made shallow sends a history with a gap.
	return r.reading(revs).run("rev-list", "--quiet", "--objects", "--stdin")
}

// excluding returns the revisions that leave out what some commits reach.
func excluding(commits []string) (revs []string) {
	for _, commit := range commits {
		revs = append(revs, "^"+commit)
	}
	return revs
}

// sendPack runs no transport that the clone's config names. It looks for no deltas, which takes minutes
// among large files and saves nothing on one disk.
func (r Repo) sendPack(revs string, w io.Writer) error {
	r = r.withEnv("GIT_ALLOW_PROTOCOL=")
	return r.stream(strings.NewReader(revs), w, "pack-objects", "--quiet", "--revs", "--window=0", "--stdout")
}

// receivePack keeps few objects loose and many as a pack, as git does, since either in excess slows a repository.
func (r Repo) receivePack(stream io.Reader) error {
	const manyObjects = 100
	pack := bufio.NewReader(stream)
	header, err := pack.Peek(12) // It has a signature, a version and the number of objects, in four bytes each.
	if err != nil {
		return err
	}
	if binary.BigEndian.Uint32(header[8:]) >= manyObjects {
		return r.stream(pack, io.Discard, "index-pack", "--stdin")
	}
	return r.stream(pack, io.Discard, "unpack-objects", "-q")
}

// ForceBranch moves a branch from wherever it is, or makes it. Git refuses that for one that is checked out.
func (r Repo) ForceBranch(branch, commit string) error {
	return r.amongWorktrees(func(r Repo) error {
		return r.run("branch", "--force", "--no-track", "--", branch, commit)
	})
}
