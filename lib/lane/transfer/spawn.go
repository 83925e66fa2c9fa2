// Package transfer gives a task to a lane, with its generation and its base commit, and takes
// the work back.
//
// The generation and the commit go first, then the pointer is stored here, and only then is the
// task sent. So a lane never has a run that this home cannot find, and a send that was cut can
// be repeated: the pointer keeps the base, and the lane sees the same task again. Work lands
// here before the lane is told of it, and a repeat recognises the earlier landing.
package transfer

import (
	"cmp"
	"context"
	"slices"

	"fleetkit/lib/dispatch"
	"fleetkit/lib/fault"
	"fleetkit/lib/lane"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

// Sender makes tasks ready for spawn on their lanes.
type Sender struct {
	Lanes  lane.Set
	Router *dispatch.Router

	Again, Update, DryRun bool
	FinishLand            bool

	supplied map[supplies]error // how sending each went, since a batch mostly needs the same ones
	warned   map[string]bool    // the repositories that have been checked for uncommitted files
	renamed  map[string]string  // the ids that Again has given out, by the original id
}

// Takes reports whether an admitted task is a lane's to run.
func (s *Sender) Takes(t *task.Task) bool {
	if s.Again {
		return t.Lane != ""
	}
	if _, err := (runs.Store{Home: s.Lanes.Home}).Load(t.ID); !fault.Is(err, fault.NoSuchRun) {
		return false
	}
	// A pointer that cannot be read counts too, so that Prepare reports it.
	p, err := remote.Find(s.Lanes.Home, t.ID)
	sentBefore := p != nil || err != nil
	return t.Lane != "" || sentBefore
}

// Prepare sends ahead all that a task needs and stores its pointer. A dry run does neither,
// and notes on the task what it can foresee.
func (s *Sender) Prepare(ctx context.Context, t *task.Task) (*lane.Lane, *remote.Parcel, error) {
	if s.supplied == nil {
		s.supplied = map[supplies]error{}
		s.warned = map[string]bool{}
		s.renamed = map[string]string{}
	}
	earlier, err := s.earlier(ctx, t)
	if err != nil {
		return nil, nil, err
	}
	l, err := s.Lanes.Get(t.Lane)
	if err != nil {
		return nil, nil, err
	}
	p := earlier
	if p == nil || !p.Stored {
		p, err = s.newPointer(ctx, l, t, earlier)
	} else {
		err = s.checkFinish(p)
	}
	if err != nil {
		return nil, nil, err
	}
	sent := p.Task
	updates := s.Update && earlier != nil
	if updates {
		if sent, err = s.edited(ctx, l, p, t); err != nil {
			return nil, nil, err
		}
	}
	parcel := &remote.Parcel{Pointer: p, Piped: t, Send: sent.Submitted()}
	parcel.Send.Route = sent.Route
	parcel.Send.Carry(t) // The lane takes a rerun's title, labels and check_timeout.
	if err = parcel.Send.Set("repo", p.Repo); err == nil && p.Mapping != nil {
		err = parcel.Send.Set("base", p.Mapping.Base)
	}
	parcel.Answered = func(answer *task.Task) error {
		if answer.Run != nil && updates && answer.Error == nil && !s.DryRun {
			p.Task = sent
			if t.Run == nil {
				p.Identity = t.Identity()
			}
			return p.Save(s.Lanes.Home)
		}
		if answer.Run != nil {
			return nil
		}
		if p.Stored {
			return p.Restore(answer)
		}
		// The lane has refused a task that it never had, so no pointer is left behind.
		return cmp.Or(p.Restore(answer), p.Drop(s.Lanes.Home))
	}
	return l, parcel, err
}

// edited returns an edited task as it is to be sent to its run, with a new route if it needs one.
func (s *Sender) edited(ctx context.Context, l *lane.Lane, p *remote.Pointer, piped *task.Task) (*task.Task, error) {
	t := piped.Submitted()
	t.Route = p.Task.Route
	reroutes := func(key string) bool { return slices.Contains(task.RoutingKeys, key) }
	if !slices.ContainsFunc(p.Task.Differences(t), reroutes) {
		return t, nil
	}
	if err := s.Router.Route(ctx, t); err != nil || s.DryRun {
		return t, err
	}
	return t, s.supply(ctx, l, &remote.Pointer{Task: t})
}

func (s *Sender) checkFinish(p *remote.Pointer) error {
	if s.FinishLand && p.Mapping != nil {
		return fault.Refuse(fault.Usage, "its work lands in %s, which lane %s cannot reach; use --finish audit, and later control land", p.Mapping.Repo, p.Task.Lane)
	}
	return nil
}

// earlier returns the pointer of a task that has been sent before, if this is a rerun of it.
func (s *Sender) earlier(ctx context.Context, t *task.Task) (*remote.Pointer, error) {
	p, err := remote.Find(s.Lanes.Home, t.ID)
	switch {
	case err != nil:
		return nil, err
	case s.Again:
		return nil, s.rename(t, p)
	case p == nil, p.Identity == t.Identity():
		return p, nil
	case samePlace(p, t) && ((p.Stored && s.Update) || t.IsRereadingOf(p.Task)):
		return p, nil
	case t.Run != nil && t.Lane == p.Task.Lane:
		// This is the run's own record, piped back in.
		return p, nil
	case !p.Stored:
		// The earlier task may never have arrived, and then its id is free.
		if _, err := p.Record(ctx, s.Lanes); fault.Is(err, fault.NoSuchRun) && t.Lane != "" {
			return nil, nil
		}
	}
	wayOut := "pass --update to take the edit into its run, or --again for a new run"
	if !samePlace(p, t) {
		wayOut = "a run keeps its repo, base and lane, so pass --again for a new one"
	}
	return nil, fault.Refuse(fault.IDTaken, "this id belongs to a different task, sent to lane %s; %s, or give this one another id", p.Task.Lane, wayOut)
}

func samePlace(p *remote.Pointer, t *task.Task) bool {
	return p.IsFrom(t) && t.Lane == p.Task.Lane && t.Base == p.Task.Base
}

// rename gives a task the first id of the form ID, ID-2, ID-3 that is free here. Choosing it
// on this side lets the pointer be stored first.
func (s *Sender) rename(t *task.Task, p *remote.Pointer) error {
	was, id := t.ID, t.ID
	for n := 2; remote.Taken(s.Lanes.Home, id); n++ {
		id = task.Numbered(was, n)
	}
	s.renamed[was] = id
	err := t.Set("id", id)
	if t.Run != nil && p != nil && p.Mapping != nil {
		// The record may be piped in from another directory, where a relative path means something else.
		err = cmp.Or(err, t.Set("repo", p.Mapping.Repo))
	}
	if needs := slices.Clone(t.Needs); len(needs) > 0 {
		for i, need := range needs {
			needs[i] = cmp.Or(s.renamed[need], need)
		}
		err = cmp.Or(err, t.Set("needs", needs))
	}
	return err
}

// newPointer routes a task that the lane is not known to have, sends what it needs, and stores
// its pointer. After an earlier try the lane may have it all the same, so the base stays what it
// was then, and the lane sees the same task.
func (s *Sender) newPointer(ctx context.Context, l *lane.Lane, piped *task.Task, earlier *remote.Pointer) (p *remote.Pointer, err error) {
	t := piped.Submitted()
	if piped.Run == nil && piped.Route != nil {
		t.Route = piped.Route
	} else if err := s.Router.Route(ctx, t); err != nil {
		piped.Route = t.Route
		return nil, err
	}
	p = &remote.Pointer{Task: t, Identity: t.Identity(), Address: remote.Address(l)}
	if earlier != nil {
		p.Identity = earlier.Identity
		p.Repo = earlier.Repo
		p.Mapping = earlier.Mapping
	} else {
		p.Repo, p.Mapping, err = s.locate(l, t)
		if err != nil {
			return nil, err
		}
	}
	if err := s.checkFinish(p); err != nil {
		return nil, err
	}
	if s.DryRun {
		piped.Route = t.Route
		piped.DryRun = foresee(p)
		return p, nil
	}
	if err := s.supply(ctx, l, p); err != nil {
		return nil, err
	}
	return p, p.Save(s.Lanes.Home)
}

// foresee returns what can be said of a run without asking its lane.
func foresee(p *remote.Pointer) *task.DryRun {
	dry := &task.DryRun{Branch: "fleet/" + p.Task.ID}
	if chain := p.Task.Route.Chain; len(chain) > 0 {
		dry.Harness, dry.Model = chain[0].Harness, chain[0].Model
	}
	if p.Mapping != nil {
		dry.BaseCommit = p.Mapping.Base
	}
	return dry
}
