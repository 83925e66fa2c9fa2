// Package dispatch gives a task its chain of models, or its ladder of them, with the reasons.
//
// The first of these decides: the task's own ladder or use, a rule that was named, the first rule whose if
// is true, the tier of the task's difficulty, the judge's choice among the prose rules, and the
// default. A Router uses one generation for all its tasks. A route that comes down a pipe is not
// trusted: Check derives it again from the generation that it names.
package dispatch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"fleetkit/lib/catalog"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/ladder"
	"fleetkit/lib/ledger"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// Options are the flags of a command that routes. It can embed them in its grammar.
type Options struct {
	Approve bool   `help:"Agree to the rules that need approval."`
	Default bool   `help:"Pass over the prose rules: ask no judge." xor:"prose"`
	Rule    int    `help:"Use rule N, counting from 1, for tasks that have no use or rule of their own." placeholder:"N" xor:"prose"`
	Judge   string `help:"The model that matches tasks to prose rules." placeholder:"HARNESS[:SELECTOR]" xor:"prose"`

	DryRun  bool                             `kong:"-"` // store nothing
	Notice  func(format string, args ...any) `kong:"-"`
	Explain func(format string, args ...any) `kong:"-"` // hears each step of Route
}

// Router routes tasks in one home, all by the same generation. It is safe for concurrent use.
type Router struct {
	home     *home.Home
	opts     Options
	judge    model.Chain // from the flag
	catalogs *catalog.Set

	today     func() (*routing.Generation, error)
	neverSend func() ([]string, error)
	evidence  func() (ladder.Evidence, error)

	checkedProjects sync.Map // Whether each project file that has been read has checks.

	mu       sync.Mutex
	resolved map[chainKey]resolution
	stored   map[string]*routing.Generation
}

// New returns a router. Today's pair is read when it is first needed, and only then.
func New(h *home.Home, opts Options) (*Router, error) {
	r := &Router{home: h, opts: opts, resolved: map[chainKey]resolution{}, stored: map[string]*routing.Generation{}}
	if opts.Rule < 0 {
		return nil, fault.Refuse(fault.Usage, "--rule is %d, but rules are numbered from 1", opts.Rule)
	}
	if opts.Judge != "" {
		p, err := routing.ParseProfile(opts.Judge)
		if err != nil {
			return nil, fmt.Errorf("--judge: %w", err)
		}
		r.judge = model.Chain{p}
	}
	var err error
	r.catalogs, err = catalog.Open(h)
	if err != nil {
		return nil, err
	}
	r.catalogs.ReadOnly, r.catalogs.Notice = opts.DryRun, opts.Notice
	r.neverSend = sync.OnceValues(r.readNeverSend)
	r.evidence = sync.OnceValues(func() (ladder.Evidence, error) { return ladder.Read(h) })
	r.today = sync.OnceValues(func() (*routing.Generation, error) {
		g, err := routing.Current(h)
		if err == nil && !opts.DryRun {
			err = g.Remember(h)
		}
		return g, err
	})
	return r, nil
}

// Generation freezes today's pair, once, and stores it.
func (r *Router) Generation() (*routing.Generation, error) { return r.today() }

// Route sets t.Route. A route that needs a person is set too, and comes with an error that
// says so. What can run is not judged here for a task with a lane: that is the lane's to say.
func (r *Router) Route(ctx context.Context, t *task.Task) error {
	t.Route = nil
	g, err := r.today()
	if err != nil {
		return err
	}
	r.noteUnapplied(t)
	route, err := r.choose(ctx, g, t)
	if err == nil {
		route, err = r.heedFloor(ctx, g.Dispatch, t, route)
	}
	if err != nil {
		return err
	}
	route.Generation = g.ID
	if route.Status == task.Clear || route.Rule > 0 {
		src := r.sourceOf(g.Dispatch, t, route)
		if err := r.fill(g, t, route, src, r.resolveOnce(ctx, g, t, src)); err != nil {
			return err
		}
		if err := r.explainQuota(ctx, g, t, route); err != nil {
			return err
		}
	}
	if route.Status == task.Clear && route.Rule > 0 && g.Dispatch.Rules[route.Rule-1].NeedsApproval() {
		if r.opts.Approve {
			route.Reason += "; approved with --approve"
		} else {
			route.Status = task.Escalate
			route.Reason += "; that rule needs a person's approval, by control approve or --approve"
		}
	}
	t.Route = route
	return r.needsPerson(t)
}

// fill gives a route the models that were found for its source.
func (r *Router) fill(g *routing.Generation, t *task.Task, route *task.Route, src source, found resolution) error {
	defer r.explainSkips(found.skips)
	if found.err != nil {
		return fmt.Errorf("%s: %w", src.name, found.err)
	}
	route.Chain = slices.Clone(found.members)
	route.Skipped = slices.Clone(found.skips)
	route.Ladder = nil
	route.RuleText = ""
	if route.Rule > 0 {
		route.RuleText = g.Dispatch.Rules[route.Rule-1].Text()
	}
	if src.ladder.IsSet() {
		return r.takeLadder(t, route, src.ladder, found.rungs)
	}
	r.explainChain(route.Chain)
	return nil
}

// needsPerson refuses a route that is not clear. Such a task gets no run, so the ledger is
// where the views learn of it.
func (r *Router) needsPerson(t *task.Task) error {
	route := t.Route
	if route.Status == task.Clear {
		return nil
	}
	if !r.opts.DryRun {
		if err := ledger.Append(r.home, ledger.Entry{Kind: ledger.Route, Task: t.ID, Status: route.Status, Message: route.Reason}); err != nil {
			return err
		}
	}
	if route.Status == task.Ambiguous {
		return fault.NeedPerson(fault.Ambiguous, "%s", route.Reason)
	}
	return fault.NeedPerson(fault.Escalate, "%s", route.Reason)
}

// generation returns the generation that a route names.
func (r *Router) generation(id string) (*routing.Generation, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if g := r.stored[id]; g != nil {
		return g, nil
	}
	g, err := routing.Open(r.home, id)
	if err != nil {
		// The id is a hash, so today's pair will do if it is the same. A dry run has no other.
		if current, broken := routing.Current(r.home); broken == nil && current.ID == id {
			g, err = r.today()
		}
	}
	if err == nil && g.ID != id {
		err = errors.New("the routing files changed while they were being read; run this again")
	}
	if err == nil {
		r.stored[id] = g
	}
	return g, err
}

func (r *Router) explain(format string, args ...any) {
	if r.opts.Explain != nil {
		r.opts.Explain(format, args...)
	}
}
