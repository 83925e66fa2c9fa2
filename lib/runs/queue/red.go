package queue

import (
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

// retryMended takes up the plans whose branch has moved since they found it red.
func (q Queue) retryMended() error {
	names, err := disk.Names(q.Home.State(redIndex))
	if err != nil {
		return err
	}
	type branch struct{ repo, name string }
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
		watched := branch{t.Run.Repo, t.Run.Into}
		if _, known := tips[watched]; !known {
			tips[watched], _ = git.At(watched.repo).Commit(git.Heads + watched.name) // One that cannot be read may come back.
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
