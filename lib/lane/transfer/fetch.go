package transfer

import (
	"cmp"
	"context"
	"fmt"
	"io"

	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/lane"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/task"
)

// Fetch brings a run's committed work to the branch of the same name in the repository here.
// t is the lane's record of the run. Commits that were added to the branch here are never lost.
func Fetch(ctx context.Context, lanes lane.Set, p *remote.Pointer, t *task.Task) error {
	m := p.Mapping
	if m == nil {
		return fault.Refuse(fault.UnmappedRepo, "its repository is %s on lane %s, with no counterpart here; control land lands it there", p.Repo, p.Task.Lane)
	}
	l, err := p.Lane(lanes)
	if err != nil {
		return err
	}
	repo := git.At(m.Repo)
	branch := t.Run.Branch
	commit := cmp.Or(t.Run.Commit, t.Run.BaseCommit)
	was, err := repo.Tip(branch)
	if err != nil || was == commit {
		return err
	}
	err = pipe(
		func(w io.Writer) error {
			return l.Pipe(ctx, nil, w, "config-push", "lane", "pack", "--", t.Run.Repo, commit, m.Base, cmp.Or(was, m.Base))
		},
		func(r io.Reader) error { return repo.Unpack(r, commit) })
	if err != nil {
		return err
	}
	movedHere := was != "" && was != m.Fetched
	if movedHere {
		if kept, err := repo.Contains(commit, was); err != nil || !kept {
			return cmp.Or(err, fault.Fail(fault.Diverged, "%s in %s has commits that lane %s lacks; rename that branch, then run this again", branch, m.Repo, l.Name))
		}
	}
	if err := repo.Advance(branch, was, commit); err != nil {
		return fmt.Errorf("cannot move %s in %s: %w; check out another branch there", branch, m.Repo, err)
	}
	m.Fetched = commit
	return p.Save(lanes.Home)
}
