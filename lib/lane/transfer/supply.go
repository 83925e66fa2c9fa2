package transfer

import (
	"cmp"
	"context"
	"io"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/home"
	"fleetkit/lib/lane"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/project"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// locate returns the lane's repository for a task and, if that stands for one here, the mapping.
func (s *Sender) locate(l *lane.Lane, t *task.Task) (string, *remote.Mapping, error) {
	here := t.RepoDir()
	for ours, theirs := range l.Repos {
		if task.CheckoutTop(home.Expand(ours)) == here {
			m, err := s.mapping(here, cmp.Or(t.Base, "HEAD"))
			return onLane(theirs), m, err
		}
	}
	switch repo := onLane(t.Repo); {
	case filepath.IsAbs(repo) || repo != t.Repo:
		return repo, nil, nil
	case l.Local():
		return here, nil, nil
	case filepath.IsLocal(repo) && filepath.Clean(repo) != ".":
		return repo, nil, nil
	}
	return "", nil, fault.Refuse(fault.UnmappedRepo, `lane %s has no copy of %s; map it under the lane's "repos", or set "repo" to a path on that host`, l.Name, here)
}

// onLane drops a leading "~/", since a call starts in the user's home directory anyway.
func onLane(path string) string { return strings.TrimPrefix(path, "~/") }

func (s *Sender) mapping(dir, base string) (m *remote.Mapping, err error) {
	repo := git.At(dir)
	m = &remote.Mapping{Repo: dir}
	m.Base, err = repo.Commit(base)
	if err != nil {
		return nil, fault.Refuse(fault.BadRepo, `cannot use the repository %s: %w; correct the lane's "repos"`, dir, err)
	}
	if m.Base == "" {
		return nil, fault.Refuse(fault.BadBase, "%q names no commit in %s; make a first commit, or correct base", base, dir)
	}
	if !s.warned[dir] {
		s.warned[dir] = true
		if dirty, _ := repo.Dirty(); dirty {
			s.Lanes.Notice("%s has uncommitted files, which are not included in runs", dir)
		}
		s.warnOfProject(repo, m.Base)
	}
	m.Into, err = repo.Branch(base)
	return m, err
}

// warnOfProject says so if the lane, which reads the project file in the base commit, will not find the checkout's there.
func (s *Sender) warnOfProject(repo git.Repo, base string) {
	// The lane reports a file that it cannot read.
	checkedOut, _ := project.Read(repo, base)
	committed, _ := project.ReadCommit(repo, base)
	if !reflect.DeepEqual(checkedOut, committed) {
		s.Lanes.Notice("a lane reads %s as it is in the base commit, which differs from the one in %s; commit it", task.ProjectFile, repo.Dir)
	}
}

// supplies are what a lane must have before it can start a task.
type supplies struct{ lane, generation, repo, base string }

func (s *Sender) supply(ctx context.Context, l *lane.Lane, p *remote.Pointer) error {
	key := supplies{lane: l.Name, generation: p.Task.Route.Generation}
	if p.Mapping != nil {
		key.repo, key.base = p.Repo, p.Mapping.Base
	}
	if _, done := s.supplied[key]; !done {
		s.supplied[key] = s.send(ctx, l, key, p.Mapping)
	}
	return s.supplied[key]
}

func (s *Sender) send(ctx context.Context, l *lane.Lane, need supplies, m *remote.Mapping) error {
	g, err := routing.Open(s.Lanes.Home, need.generation)
	if err != nil {
		return err
	}
	var tips []string
	err = l.Ask(ctx, Prerequisites{g.ID, g.Files.Index, g.Files.Dispatch, need.repo}, &tips, "config-push", "lane", "prepare")
	if err != nil || m == nil || slices.Contains(tips, m.Base) {
		return err
	}
	return sendCommit(ctx, l, m.Repo, need.repo, m.Base, tips)
}

// sendCommit copies a commit from a repository here to one on the lane. What can be reached from
// others is left out, because the lane has those commits.
func sendCommit(ctx context.Context, l *lane.Lane, from, to, commit string, others []string) error {
	return pipe(
		func(w io.Writer) error { return git.At(from).Pack(w, commit, others) },
		func(r io.Reader) error { return l.Pipe(ctx, r, nil, "config-push", "lane", "unpack", "--", to, commit) })
}

// pipe runs a writer and its reader side by side. The error is that of the first to fail.
func pipe(write func(io.Writer) error, read func(io.Reader) error) error {
	r, w := io.Pipe()
	failed := make(chan error, 2)
	go func() {
		err := write(w)
		if err != nil {
			failed <- err
		}
		w.CloseWithError(err)
	}()
	failed <- read(r)
	r.Close()
	return <-failed
}

// Prerequisites are what goes to a lane ahead of a task.
type Prerequisites struct {
	Generation string `json:"generation"`
	Index      []byte `json:"index,omitzero"`
	Dispatch   []byte `json:"dispatch,omitzero"`
	Repo       string `json:"repo,omitzero"` // the lane's repository, which is to get the base commit
}

// Accept is the lane's side. It stores the generation, without making it the lane's own pair,
// and returns the commits that the repository has.
func (p Prerequisites) Accept(h *home.Home) (tips []string, err error) {
	g, err := routing.Pair{Index: p.Index, Dispatch: p.Dispatch}.Parse("")
	if err != nil {
		return nil, err
	} else if g.ID != p.Generation {
		return nil, fault.Refuse(fault.BadDigest, "generation %s was damaged on the way; run this again", p.Generation)
	}
	if p.Repo != "" {
		if tips, err = git.At(p.Repo).Tips(); err != nil {
			return nil, fault.Refuse(fault.BadRepo, `cannot use the repository %s: %w; clone it or run git init there, or correct the lane's "repos"`, p.Repo, err)
		}
	}
	return tips, g.Store(h)
}
