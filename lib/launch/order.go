package launch

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// All launches tasks as they arrive, and reports on each. A task is held back until all
// that it needs is stored, so the store never has a cycle or an unknown id.
func (l *Launcher) All(ctx context.Context, tasks iter.Seq[*task.Task], report func(before, after *task.Task, err error)) {
	b := batch{
		Launcher: l, report: report, runs: map[string]string{}, refused: map[string]bool{},
		waiting: map[string][]*task.Task{}, held: map[string]*task.Task{},
	}
	for t := range tasks {
		if err := t.Admit(); err != nil {
			b.refused[t.ID] = true
			report(t, nil, err)
		} else if twin := b.held[t.ID]; twin != nil && twin.Identity() != t.Identity() {
			report(t, nil, fault.Refuse(fault.IDTaken, "an earlier task in the input has this id; give this one another"))
		} else {
			b.offer(ctx, t)
		}
	}
	b.complete = true
	for _, t := range b.order {
		if b.held[t.ID] == t {
			b.offer(ctx, t)
		}
	}
	for _, t := range b.order {
		if _, launched := b.runs[t.ID]; !launched && b.held[t.ID] != nil && ctx.Err() == nil {
			report(t, nil, b.explain(t))
		}
	}
}

type batch struct {
	*Launcher
	report   func(before, after *task.Task, err error)
	runs     map[string]string       // the id of the run that each submitted id got
	refused  map[string]bool         // a stored run of such an id is not the one that was meant
	waiting  map[string][]*task.Task // by the id that they wait for
	held     map[string]*task.Task
	order    []*task.Task // of all that were ever held
	complete bool
}

// missing returns the first of a task's needs that it must be held back for.
func (b *batch) missing(t *task.Task) string {
	for _, id := range t.Needs {
		if _, launched := b.runs[id]; launched {
			continue
		}
		need, err := b.Store.Load(id)
		if b.refused[id] || fault.Is(err, fault.NoSuchRun) {
			if _, err := b.Store.Load(t.ID); err != nil || b.Again { // a rerun's needs were there the first time
				return id
			}
		}
		if b.held[id] != nil || !b.complete && (b.Again || err == nil && b.mayRevive(need)) {
			return id
		}
	}
	return ""
}

// mayRevive reports whether a run that has ended would go on if it came further down the input.
func (b *batch) mayRevive(t *task.Task) bool {
	if t.Run.State == task.Finished {
		return b.refinishes(t) || b.Finish != nil && b.Finish.Land && t.Run.Settled() && !t.IsLanded() && t.Kind != task.Scout
	}
	return t.Run.State.Ended()
}

func (b *batch) offer(ctx context.Context, t *task.Task) {
	if ctx.Err() != nil {
		return
	}
	if id := b.missing(t); id != "" {
		if b.held[t.ID] != t {
			b.held[t.ID], b.order = t, append(b.order, t)
		}
		if !slices.Contains(b.waiting[id], t) {
			b.waiting[id] = append(b.waiting[id], t)
		}
		return
	}
	id := t.ID
	delete(b.held, id)
	run, err := b.launch(ctx, t)
	if b.report(t, run, err); err != nil && (run == nil || run.Run == nil) {
		b.refused[id] = true
		return
	}
	b.runs[id] = run.ID
	released := b.waiting[id]
	delete(b.waiting, id)
	for _, next := range released {
		if b.held[next.ID] == next {
			b.offer(ctx, next)
		}
	}
}

// launch is Launch, with needs that follow the dependencies that --again has renamed.
func (b *batch) launch(ctx context.Context, t *task.Task) (*task.Task, error) {
	if notice := t.CheckTimeoutNotice(); notice != "" {
		b.Notice("%s: %s", t.ID, notice)
	}
	needs := slices.Clone(t.Needs)
	for i, id := range needs {
		needs[i] = cmp.Or(b.runs[id], id)
	}
	if !slices.Equal(needs, t.Needs) {
		if err := t.Set("needs", needs); err != nil {
			return nil, err
		}
	}
	return b.Launch(ctx, t)
}

// explain follows a held task's needs to the cycle, or to the id that never came.
func (b *batch) explain(t *task.Task) error {
	path, seen := []string{t.ID}, map[string]bool{t.ID: true}
	for {
		id := b.missing(t)
		path = append(path, id)
		if t = b.held[id]; seen[id] {
			return fault.Refuse(fault.Cycle, "its needs go in a circle: %s; take one of them out", strings.Join(path, " -> "))
		} else if t == nil {
			return fault.Refuse(fault.UnknownNeed, "it needs %q, which was refused, or is neither stored nor in the input: %s; add or mend that task", id, strings.Join(path, " -> "))
		}
		seen[id] = true
	}
}
