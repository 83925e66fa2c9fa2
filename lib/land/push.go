package land

import (
	"context"
	"errors"
	"fmt"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/git"
)

// upstreamRef holds the upstream's tip as the latest batch found it.
const upstreamRef = "refs/fleet/upstream"

func upstreamOf(repo git.Repo, branch string) (git.Upstream, error) {
	upstream, err := repo.Upstream(branch)
	if err == nil && upstream.Remote == "" {
		err = fault.Refuse(fault.NoUpstream, "it is to be pushed, and %s in %s has no upstream; give it one with git push -u, or pass --no-push", branch, repo.Dir)
	}
	return upstream, err
}

func (b *branch) fetch(ctx context.Context) (string, error) { return b.fetchTo(ctx, upstreamRef) }

func (b *branch) fetchTo(ctx context.Context, ref string) (string, error) {
	tip, err := b.repo.FetchUpstream(ctx, b.upstream, ref)
	if err != nil {
		return "", b.errUnreachable(err)
	}
	return tip, nil
}

func (b *branch) errUnreachable(cause error) error {
	return fault.TryLater(fault.UpstreamUnreachable, "cannot reach %s: %v; see that git fetch and git push work in %s with no prompt", b.upstream, cause, b.repo.Dir)
}

// push returns git.ErrMoved if somebody else has got there first.
func (b *branch) push(ctx context.Context, from, to string) error {
	// Git would take a push onto a branch that has been set back, and so restore what was dropped.
	if now, err := b.repo.Peek(ctx, b.upstream); err != nil {
		return b.errUnreachable(err)
	} else if now != from {
		return git.ErrMoved
	}
	err := b.repo.Push(ctx, b.upstream, to)
	if err == nil {
		return nil
	} else if !errors.Is(err, git.ErrRejected) {
		return b.errUnreachable(err)
	}
	if now, peekErr := b.repo.Peek(ctx, b.upstream); peekErr == nil && now != from {
		return git.ErrMoved
	}
	return fault.Fail(fault.PushRejected, "%s does not take it, so nothing was changed: %v; allow that push, or open a pull request with fleet-pr", b.upstream, err)
}

// followLimit is how long the user's branch is tried after a push. The work has landed either way.
const followLimit = 10 * time.Second

// follow brings the user's branch to a commit that has been pushed, or returns a note on why not.
func (b *branch) follow(ctx context.Context, pushed, to string) (note string) {
	ctx, cancel := context.WithTimeout(ctx, followLimit)
	defer cancel()
	err := b.whenUnlocked(ctx, func() error {
		tip, err := b.localTip()
		if err != nil {
			return err
		}
		fork, err := b.repo.ForkPoint(tip, to)
		switch {
		case err != nil, fork == to:
			return err
		case fork != tip:
			return errors.New("it has commits that are not pushed")
		}
		return b.repo.Advance(b.name, tip, to)
	})
	if errors.Is(err, context.DeadlineExceeded) {
		err = errors.New("another git holds a lock there")
	}
	if err != nil {
		return fmt.Sprintf("it is on %s, and your %s has not followed, since %v; git pull --rebase brings it", pushed, b.name, err)
	}
	return ""
}
