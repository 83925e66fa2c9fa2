package queue

import (
	"context"
	"errors"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/git"
	"fleetkit/lib/task/lifecycle"
)

// keepWatch keeps the alarm process going while a plan waits for its branch, since a commit calls no Advance.
func (p *pass) keepWatch() error {
	names, err := disk.Names(p.Home.State(redIndex))
	if len(names) > 0 {
		p.outlook.wake(time.Now().Add(recheck))
	}
	return err
}

// branch is one that a plan waits for. Work that is to be pushed waits for its upstream.
type branch struct {
	repo, name string
	pushed     bool
}

// upstreamWatch holds when each upstream was last asked where it is.
type upstreamWatch map[branch]time.Time

// look returns the tip of an upstream, or "" if that was asked within the minute or gives no quick answer.
func (w upstreamWatch) look(ctx context.Context, b branch) string {
	if time.Since(w[b]) < time.Minute {
		return ""
	}
	w[b] = time.Now()
	ctx, cancel := context.WithTimeout(ctx, 3*recheck)
	defer cancel()
	upstream, _ := git.At(b.repo).Upstream(b.name)
	tip, _ := git.At(b.repo).Peek(ctx, upstream)
	return tip
}

// retryMended takes up the plans whose branch has moved since they found it red.
func (q Queue) retryMended(ctx context.Context, upstreams upstreamWatch) error {
	names, err := disk.Names(q.Home.State(redIndex))
	if err != nil {
		return err
	}
	tips := map[branch]string{}
	for _, name := range names {
		t, err := q.Load(parseEntry(name).id)
		if err != nil || !t.AwaitsMending() {
			// This drops the entry, if it is stale.
			if err := q.locked(func() error { _, err := q.visit(redIndex, name); return err }); err != nil {
				return err
			}
			continue
		}
		watched := branch{t.Run.Repo, t.Run.Into, t.Project().Land.Push}
		if _, known := tips[watched]; !known && watched.pushed {
			tips[watched] = upstreams.look(ctx, watched)
		} else if !known {
			tips[watched], _ = git.At(watched.repo).Tip(watched.name) // One that cannot be read may come back.
		}
		if tip := tips[watched]; tip == "" || tip == t.Run.Finish.RedAt {
			continue
		}
		_, err = q.Record(t.ID, unchanged(t), lifecycle.Plan{Finish: *t.Run.Finish})
		if ignoreAbsent(err) != nil && !errors.Is(err, errChanged) {
			return err
		}
	}
	return nil
}
