package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

// Upstream is the branch of another repository that a branch here follows.
type Upstream struct {
	Remote string
	Ref    string // its full name there
}

func (u Upstream) String() string { return u.Remote + "/" + strings.TrimPrefix(u.Ref, Heads) }

// Upstream returns what a branch follows. It is the zero value if that is nothing, or a branch of r itself.
func (r Repo) Upstream(branch string) (Upstream, error) {
	out, err := r.line("for-each-ref", "--count=1", "--format=%(upstream:remoteref) %(upstream:remotename)", Heads+branch)
	ref, remote, _ := strings.Cut(out, " ")
	if ref == "" || remote == "." {
		return Upstream{}, err
	}
	return Upstream{remote, ref}, err
}

// networkLimit is how long one exchange with a remote may take.
const networkLimit = 10 * time.Minute

func (r Repo) overNetwork(ctx context.Context, args ...string) (string, error) {
	limited, cancel := context.WithTimeoutCause(ctx, networkLimit, fmt.Errorf("git %s: no answer in %s", args[0], networkLimit))
	defer cancel()
	r.until = limited
	out, err := r.output(args...)
	if err != nil && limited.Err() != nil {
		err = context.Cause(limited)
	}
	return out, err
}

// Peek returns where an upstream is, and fetches nothing.
func (r Repo) Peek(ctx context.Context, u Upstream) (string, error) {
	out, err := r.overNetwork(ctx, "ls-remote", "--exit-code", "--", u.Remote, u.Ref)
	commit, _, _ := strings.Cut(out, "\t")
	return commit, err
}

// FetchUpstream brings an upstream's tip to one of our own refs, and returns it. The caller must be the
// only one to change that ref. No ref of the user's is touched, so a kill leaves no lock on one.
func (r Repo) FetchUpstream(ctx context.Context, u Upstream, ref string) (string, error) {
	if err := r.UnlockRefs(ref); err != nil {
		return "", err
	}
	_, err := r.overNetwork(ctx, "fetch", "--quiet", "--no-tags", "--no-prune", "--no-write-fetch-head", "--no-write-commit-graph",
		"--no-recurse-submodules", "--refmap=", "--", u.Remote, "+"+u.Ref+":"+ref)
	if err != nil {
		return "", err
	}
	return r.Commit(ref)
}

// ErrRejected means that a remote was reached, and did not take a push.
var ErrRejected = errors.New("the push was rejected")

// Push moves an upstream on to a commit, without force, and sends nothing else but its large files.
func (r Repo) Push(ctx context.Context, u Upstream, commit string) error {
	common, err := r.commonDir()
	if err != nil {
		return err
	}

	// Git LFS uploads from a hook, and our calls run none.
	if objects, _ := os.ReadDir(filepath.Join(common, "lfs", "objects")); len(objects) > 0 {
		if _, err := r.overNetwork(ctx, "lfs", "push", u.Remote, commit); err != nil {
			return err
		}
	}
	r = r.withSetting("remote."+u.Remote+".mirror", "false")
	out, err := r.overNetwork(ctx, "push", "--porcelain", "--no-follow-tags", "--recurse-submodules=no", "--", u.Remote, commit+":"+u.Ref)
	for line := range strings.Lines(out) {
		// Such a line is "!", the refspec and the reason, with tabs between them.
		if strings.HasPrefix(line, "!\t") && err != nil {
			reason := line[strings.LastIndexByte(line, '\t')+1:]
			return fmt.Errorf("%w: %s: %w", ErrRejected, strings.TrimSpace(reason), err)
		}
	}
	return err
}
