package cli

import (
	"context"
	"fmt"
	"os"
	"slices"
	"time"

	"fleetkit/lib/fault"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/runs"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/task"
)

// Selection is the arguments by which a command is told which runs to act on.
type Selection struct {
	IDs      []string        `arg:"" optional:"" name:"id" help:"Task ids."`
	State    []task.State    `help:"Select the runs in these states." placeholder:"STATE"`
	Standing []task.Standing `help:"Select the runs with these standings, such as approved or not-landed." placeholder:"STANDING"`
	Verdict  []task.Verdict  `help:"Select the runs with these verdicts on their present commit." placeholder:"VERDICT"`
	Label    []string        `help:"Select the runs that have all these labels." placeholder:"LABEL"`
	Project  Checkout        `help:"Select the runs of the repository that holds this directory." placeholder:"DIR"`
	Landed   *bool           `negatable:"" help:"Select the runs that have landed, or that have not."`
	Since    Moment          `help:"Select the runs that entered their state since then: 12h, 2026-01-31, or RFC 3339." placeholder:"WHEN"`
	All      bool            `help:"Select every run."`
}

// Moment is a time, given as one or as how long ago it was.
type Moment struct{ time.Time }

// UnmarshalText reads a duration, a local date, or a full time.
func (m *Moment) UnmarshalText(text []byte) error {
	if ago := new(jsonx.Duration); ago.UnmarshalText(text) == nil {
		m.Time = time.Now().Add(-ago.D())
		return nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if at, err := time.ParseInLocation(layout, string(text), time.Local); err == nil {
			m.Time = at
			return nil
		}
	}
	return fmt.Errorf("%q is not like 12h, 2026-01-31 or 2026-01-31T22:00:00Z", text)
}

// Checkout is the top of a repository, given as any directory in it.
type Checkout struct{ Dir string }

// UnmarshalText refuses a path that is not there, which would select nothing without a word.
func (c *Checkout) UnmarshalText(text []byte) error {
	if _, err := os.Stat(string(text)); err != nil {
		return fmt.Errorf("%w; name a directory of the repository", err)
	}
	c.Dir = task.CheckoutTop(string(text))
	return nil
}

// Piped reports whether the runs are to be read from stdin, no others being named.
func (s Selection) Piped() bool {
	return len(s.IDs)+len(s.State)+len(s.Standing)+len(s.Verdict)+len(s.Label) == 0 &&
		s.Project.Dir == "" && s.Landed == nil && s.Since.IsZero() && !s.All
}

// Narrows reports whether any run may be left out: by an id, or by a selecting flag other than --all.
func (s Selection) Narrows() bool {
	s.All = false
	return !s.Piped()
}

// Matches reports whether a run passes the selecting flags.
func (a *App) Matches(s Selection, t *task.Task) bool {
	lacksLabel := func(label string) bool { return !t.HasLabel(label) }
	return !slices.ContainsFunc(s.Label, lacksLabel) &&
		(s.Project.Dir == "" || s.Project.Dir == a.origin(t)) &&
		(len(s.State) == 0 || slices.Contains(s.State, t.Run.State)) &&
		(len(s.Standing) == 0 || slices.Contains(s.Standing, t.Standing())) &&
		(len(s.Verdict) == 0 || slices.Contains(s.Verdict, t.Verdict())) &&
		(s.Landed == nil || *s.Landed == t.IsLanded()) &&
		!t.Run.Since.Before(s.Since.Time)
}

// origin returns the repository for which a run was spawned. A lane's record names only its copy.
func (a *App) origin(t *task.Task) string {
	if p, _ := remote.Find(a.Home, t.ID); p != nil && t.Lane == p.Task.Lane {
		return p.Origin()
	}
	return t.Run.Repo
}

// Store returns the home's runs.
func (a *App) Store() runs.Store { return runs.Store{Home: a.Home} }

// Queue returns the home's runs, for a command that moves them.
func (a *App) Queue() queue.Queue { return queue.Queue{Store: a.Store()} }

// Select delivers the stored record of each selected run, then closes the channel. It also
// closes it when ctx ends. A run that cannot be loaded is written on with its error.
//
// A run on a lane is not delivered: this same command is run on it there.
func (a *App) Select(ctx context.Context, s Selection) <-chan *task.Task {
	return a.SelectHere(ctx, s, func(*remote.Pointer) bool { return false })
}

// Always makes SelectHere deliver every run.
func Always(*remote.Pointer) bool { return true }

// SelectHere is Select for a command that deals with some runs on lanes by itself. For each
// pointer that here accepts, it delivers the lane's record and forwards nothing.
func (a *App) SelectHere(ctx context.Context, s Selection, here func(*remote.Pointer) bool) <-chan *task.Task {
	selected := make(chan *task.Task)
	matched := false
	offer := func(t *task.Task) {
		if t.Run != nil && !a.Matches(s, t) {
			return
		}
		matched = true
		if err := a.permit(t); err != nil {
			a.Emit(t, err)
			return
		}
		select {
		case selected <- t:
		case <-ctx.Done():
		}
	}
	lookUp := func(named *task.Task) {
		if t, err := a.stored(ctx, s, named, here); err != nil {
			a.Emit(named, err)
		} else if t != nil {
			t.Carry(named)
			offer(t)
		}
	}
	byID := func(ids []string) {
		for _, id := range ids {
			if named, err := task.New(task.Spec{ID: id}); err != nil {
				a.Abort(err)
			} else {
				lookUp(named)
			}
		}
	}
	go func() {
		defer close(selected)
		switch {
		case s.Piped(), a.Forwarded():
			for piped := range a.Tasks(ctx, nil) {
				lookUp(piped)
			}
		case len(s.IDs) > 0:
			byID(s.IDs)
		default:
			for t, err := range a.Store().All() {
				if err != nil {
					a.Abort(err)
				} else {
					offer(t)
				}
			}
			onLanes := remote.IDs(a.Home)
			byID(onLanes)
			if !matched && len(onLanes) == 0 && a.ForPerson() {
				a.Notice("no run is selected; control status lists them")
			}
		}
	}()
	return selected
}

// stored returns the record of a piped task, since what was piped may be out of date. It returns
// nil for a task on a lane that it has forwarded there, or that is of another project.
func (a *App) stored(ctx context.Context, s Selection, piped *task.Task, here func(*remote.Pointer) bool) (*task.Task, error) {
	if piped.ID == "" && piped.Admit() != nil {
		return nil, fault.Refuse(fault.BadTask, `the input has no "id"; pipe in what spawn or control wrote`)
	}
	switch p, err := remote.Find(a.Home, piped.ID); {
	case err != nil:
		return nil, err
	case p == nil, a.Forwarded():
		t, err := a.Store().Load(piped.ID)
		if fault.Is(err, fault.NoSuchRun) {
			return a.escalated(piped.ID, err)
		}
		return t, err
	case s.Project.Dir != "" && s.Project.Dir != p.Origin():
		return nil, nil
	case here(p):
		return p.Record(ctx, a.Lanes())
	default:
		return nil, a.forwardSelected(ctx, p, piped)
	}
}

// Result writes what became of a selected task. after is nil when the record is unchanged.
func (a *App) Result(before, after *task.Task, err error) {
	if after == nil {
		after = before
	}
	after.Carry(before)
	a.Emit(after, err)
}
