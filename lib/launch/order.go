package launch

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"fleetkit/lib/escalation"
	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// All launches tasks as they arrive, and reports on each. A task is held back until all
// that it needs is stored, so the store never has a cycle or an unknown id.
func (l *Launcher) All(ctx context.Context, tasks iter.Seq[*task.Task], report func(before, after *task.Task, err error)) {
	b := batch{
		Launcher: l,
		report:   report,
		runIDs:   map[string]string{},
		refused:  map[string]bool{},
		held:     map[string]*task.Task{},
		heldFor:  map[*task.Task]string{},
		waiting:  map[string][]*task.Task{},
		causes:   map[string]string{},
	}
	for t := range tasks {
		b.admit(ctx, t)
	}

	// A task that was held in case its dependency came further down can now go on.
	b.inputEnded = true
	for _, t := range b.everHeld {
		if b.held[t.ID] == t {
			b.launchOrHold(ctx, t)
		}
	}
	for _, t := range b.everHeld {
		_, launched := b.runIDs[t.ID]
		if !launched && b.held[t.ID] != nil && ctx.Err() == nil {
			report(t, nil, b.whyHeld(t))
		}
	}
}

// batch is the tasks of one spawn.
type batch struct {
	*Launcher
	report     func(before, after *task.Task, err error)
	inputEnded bool

	runIDs  map[string]string // The run that each submitted id got, which --again renames.
	refused map[string]bool   // These ids were refused, so a stored run of that id is not the one meant.

	held     map[string]*task.Task   // The tasks that are held back now, by id.
	everHeld []*task.Task            // All that were held back at some time, in the order of the input.
	heldFor  map[*task.Task]string   // The id that each task was last held back for.
	waiting  map[string][]*task.Task // The tasks that are held back for each id.
	causes   map[string]string       // What rootCause has found for each id.
}

func (b *batch) admit(ctx context.Context, t *task.Task) {
	if err := t.Admit(); err != nil {
		b.refused[t.ID] = true
		b.report(t, nil, err)
		return
	}
	if earlier := b.held[t.ID]; earlier != nil && earlier.Identity() != t.Identity() {
		b.report(t, nil, fault.Refuse(fault.IDTaken, "an earlier task in the input has this id; give this one another"))
		return
	}
	b.launchOrHold(ctx, t)
}

// missingNeed returns the first of a task's needs that it must be held back for, or "".
func (b *batch) missingNeed(t *task.Task) string {
	for _, id := range t.Needs {
		if b.mustWait(t, id) {
			return id
		}
	}
	return ""
}

func (b *batch) mustWait(t *task.Task, needID string) bool {
	if _, launched := b.runIDs[needID]; launched {
		return false
	}
	if b.held[needID] != nil {
		return true
	}
	need, err := b.Store.Load(needID)
	absent := b.refused[needID] || fault.Is(err, fault.NoSuchRun)
	if absent && !b.wasChecked(t, needID) {
		return true
	}
	if b.inputEnded {
		return false
	}
	// The need may still come further down the input, and then be given a new run or be restarted.
	return b.Again || (err == nil && b.mayRevive(need))
}

// wasChecked reports whether a task has its run already, so that this need was checked when that was made.
func (b *batch) wasChecked(t *task.Task, needID string) bool {
	stored, err := b.Store.Load(t.ID)
	if err != nil || b.Again {
		return false
	}
	return !b.Update || slices.Contains(stored.Needs, needID)
}

// mayRevive reports whether a run that has ended would go on if it came further down the input.
func (b *batch) mayRevive(t *task.Task) bool {
	if t.Run.State == task.Finished {
		askedToLand := b.Finish != nil && b.Finish.Land
		canLand := t.Run.Settled() && !t.IsLanded() && t.Kind != task.Scout
		return b.Update || b.refinishes(t) || (askedToLand && canLand)
	}
	return t.Run.State.Ended()
}

// launchOrHold launches a task if all that it needs is stored, and then those held back for it.
func (b *batch) launchOrHold(ctx context.Context, t *task.Task) {
	if ctx.Err() != nil {
		return
	}
	if needID := b.missingNeed(t); needID != "" {
		b.hold(t, needID)
		return
	}

	id := t.ID
	delete(b.held, id)
	run, err := b.launch(ctx, t)
	b.report(t, run, err)
	stored := run != nil && run.Run != nil
	if err != nil && !stored {
		b.refused[id] = true
		return
	}
	b.runIDs[id] = run.ID

	released := b.waiting[id]
	delete(b.waiting, id)
	for _, next := range released {
		if b.held[next.ID] == next {
			b.launchOrHold(ctx, next)
		}
	}
}

func (b *batch) hold(t *task.Task, needID string) {
	if b.held[t.ID] != t {
		b.held[t.ID] = t
		b.everHeld = append(b.everHeld, t)
	}
	if b.heldFor[t] != needID {
		b.heldFor[t] = needID
		b.waiting[needID] = append(b.waiting[needID], t)
	}
}

// launch is Launch, with needs that follow the dependencies that --again has renamed.
func (b *batch) launch(ctx context.Context, t *task.Task) (*task.Task, error) {
	needs := slices.Clone(t.Needs)
	for i, id := range needs {
		needs[i] = cmp.Or(b.runIDs[id], id)
	}
	if !slices.Equal(needs, t.Needs) {
		if err := t.Set("needs", needs); err != nil {
			return nil, err
		}
	}
	return b.Launch(ctx, t)
}

// whyHeld is the refusal of a task that is still held back when the input has ended.
func (b *batch) whyHeld(t *task.Task) error {
	path := b.needsPath(t.ID)
	cause := b.rootCause(t.ID)
	if b.held[cause] != nil {
		return fault.Refuse(fault.Cycle, "its needs go in a circle: %s; take one of them out", path)
	}
	if awaited := escalation.AwaitedBy(b.Store.Home, cause); awaited != "" {
		return fault.Refuse(fault.UnknownNeed, "%w", awaited)
	}
	return fault.Refuse(fault.UnknownNeed, "it needs %q, which was refused, or is neither stored nor in the input: %s; add or mend that task", cause, path)
}

// rootCause follows what a task is held back for, to an id that never came or to one in a cycle.
func (b *batch) rootCause(id string) string {
	if cause, known := b.causes[id]; known {
		return cause
	}
	b.causes[id] = id // If the search comes back here, this id is in a cycle.
	if t := b.held[id]; t != nil {
		b.causes[id] = b.rootCause(b.heldFor[t])
	}
	return b.causes[id]
}

// needsPath shows the start of the way from a task to its root cause. The whole way would make
// the messages for a chain of tasks grow with the square of its length.
func (b *batch) needsPath(id string) string {
	const shown = 20
	var path []string
	for len(path) < shown {
		last := b.held[id] == nil || slices.Contains(path, id)
		path = append(path, id)
		if last {
			return strings.Join(path, " -> ")
		}
		id = b.heldFor[b.held[id]]
	}
	return strings.Join(append(path, "..."), " -> ")
}
