package terminal

import (
	"context"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"fleetkit/lib/cli"
	"fleetkit/lib/task"
	"fleetkit/lib/view"
)

const (
	actionEvery = 10 * time.Second // the least time between two reports of one run's tool calls
	firstQuiet  = 2 * time.Second  // the silence before it first says what is still awaited
	longQuiet   = 30 * time.Second // the silence before it says so again
)

// Progress tells a person at a terminal how the runs that a command waits for are getting on. It
// writes whole lines and never moves the cursor, because a pipeline's commands share the terminal.
type Progress struct {
	app *cli.App

	mu   sync.Mutex
	runs map[string]*told
	next time.Time // when silence has lasted long enough
}

// told is a run and what was last said of it.
type told struct {
	*view.Run
	summary, doing string
	at             time.Time
}

// Audience is for a command's grammar to embed. A command that is run on a lane has no terminal,
// and learns from this flag that its caller has.
type Audience struct {
	Watched bool `hidden:""`
}

// Progress returns a reporter, which says nothing unless stderr leads to a terminal.
func (a Audience) Progress(app *cli.App) *Progress {
	p := &Progress{app: app}
	if a.Watched || cli.IsTerminal(os.Stderr) {
		p.runs = map[string]*told{}
		app.TellLanes("--watched")
	}
	return p
}

// Say tells of a step that no record shows.
func (p *Progress) Say(format string, args ...any) {
	if p.runs != nil {
		p.app.Notice(format, args...)
	}
}

// Follow passes tasks on, and tells of each until it is Done or ctx ends.
func (p *Progress) Follow(ctx context.Context, tasks <-chan *task.Task) <-chan *task.Task {
	if p.runs == nil {
		return tasks
	}
	passed := make(chan *task.Task)
	watcher := p.app.Store().Watch()
	p.next = time.Now().Add(firstQuiet)
	go func() {
		defer close(passed)
		for t := range tasks {
			p.mu.Lock()
			p.runs[t.ID] = &told{}
			p.look(t.ID)
			p.mu.Unlock()
			select {
			case passed <- t:
			case <-ctx.Done():
			}
		}
	}()
	go func() {
		for tick := time.Tick(time.Second / 2); ctx.Err() == nil; <-tick {
			p.update(watcher.Poll())
		}
	}()
	return passed
}

// Done stops following a task. If that has ended well, it says so, unless the command's own line
// is about to. The command reports the other ends itself.
func (p *Progress) Done(t *task.Task, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.runs[t.ID] != nil && err == nil && !p.app.ForPerson() {
		r := view.NewRun(t)
		p.Say("%s: %s", t.ID, view.Join(" · ", r.State.Text, r.VerdictBesideState().Text, r.Cost))
	}
	delete(p.runs, t.ID)
}

func (p *Progress) update(changed []string, all bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if all {
		changed = slices.Sorted(maps.Keys(p.runs))
	}
	for _, id := range changed {
		p.look(id)
	}
	var left []*view.Run
	for _, r := range p.runs {
		if r.Run != nil {
			p.tell(r) // A tool call may have come too soon to be reported then.
			left = append(left, r.Run)
		}
	}
	if left != nil && time.Now().After(p.next) {
		var counts []string
		for _, t := range view.Tallies(left) {
			counts = append(counts, fmt.Sprintf("%d %s", t.N, t.Text))
		}
		p.Say("still waiting: %s", strings.Join(counts, ", "))
		p.next = time.Now().Add(longQuiet)
	}
}

func (p *Progress) look(id string) {
	if r := p.runs[id]; r != nil {
		if t, err := p.app.Store().Load(id); err == nil { // The command reports a record that cannot be read.
			r.Run = view.NewRun(t)
			p.tell(r)
		}
	}
}

func (p *Progress) tell(r *told) {
	if run := r.Task.Run; run.State == task.Queued || run.State == task.Starting || run.Settled() {
		return
	}
	summary := view.Join(" · ", r.State.Text, r.Model.Label().Text, around("", r.Milestones.String(), " milestones").Text)
	newAction := r.Doing != "" && r.Doing != r.doing
	actionDue := newAction && time.Since(r.at) > actionEvery
	if summary == r.summary && !actionDue {
		return
	}
	p.Say("%s: %s", r.ID, view.Join(" · ", safe(summary), r.Cost, safe(r.Doing)))
	r.summary = summary
	r.doing = r.Doing
	r.at = time.Now()
	p.next = r.at.Add(longQuiet)
}
