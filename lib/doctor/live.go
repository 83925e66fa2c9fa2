package doctor

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"fleetkit/lib/catalog"
	"fleetkit/lib/confine"
	"fleetkit/lib/git"
	"fleetkit/lib/home"
	"fleetkit/lib/model"
	"fleetkit/lib/project"
	"fleetkit/lib/routing"
	"fleetkit/lib/task"
)

// maxAtOnce bounds the agents that run side by side, each of which takes some hundred megabytes.
const maxAtOnce = 8

// Live tries a home's models on their real providers. Each member of a chain gets one small task
// by itself, so that no fallback can hide it.
type Live struct {
	Timeout time.Duration // for each member

	home       *home.Home
	generation *routing.Generation
	confined   task.Confinement
	members    []member
}

// PlanLive finds what there is to try: the given profiles, or else every chain of the dispatch file.
// It sends no prompt.
func PlanLive(ctx context.Context, h *home.Home, only model.Chain) (*Live, error) {
	generation, err := routing.Current(h)
	if err != nil {
		return nil, err
	}
	catalogs, err := catalog.Open(h)
	if err != nil {
		return nil, err
	}
	confined, err := confinementHere(h)
	if err != nil {
		return nil, err
	}
	chains := []routing.NamedChain{{Name: "--use", Chain: only}}
	if len(only) == 0 {
		chains = chainsToTry(generation.Dispatch, catalogs.Harnesses)
	}
	members := membersOf(ctx, chains, generation.Index, catalogs)
	return &Live{home: h, generation: generation, confined: confined, members: members}, nil
}

// confinementHere returns how a run would be confined that was spawned in the current directory.
func confinementHere(h *home.Home) (task.Confinement, error) {
	var settings *task.Project
	if root, outside := git.At(".").Root(); outside == nil {
		var err error
		settings, err = project.Read(git.At(root), "HEAD")
		if err != nil {
			return "", err
		}
	}
	return confine.Choose(h, settings, false)
}

// Names lists the members that Run will send a task to.
func (l *Live) Names() (names []string) {
	for _, m := range l.members {
		if m.unfit == nil && m.agent.Supports(false) == nil {
			names = append(names, m.name())
		}
	}
	return names
}

// Run returns a finding for each member. When ctx ends, it ends the agents and returns the findings that it has.
func (l *Live) Run(ctx context.Context) []Finding {
	if len(l.members) == 0 {
		return []Finding{Problem.of("live", "there is no model to try; install an agent CLI, and run model-index init")}
	}
	defer confine.Adopt(l.home, task.SomeRun)()

	found := make([][]Finding, len(l.members))
	slots := make(chan struct{}, maxAtOnce)
	var group sync.WaitGroup
	for i, m := range l.members {
		slots <- struct{}{}
		group.Go(func() {
			defer func() { <-slots }()
			o := l.try(ctx, m, fmt.Sprintf("doctor-%d-%d", os.Getpid(), i+1))
			if o.err == nil || ctx.Err() == nil {
				found[i] = []Finding{o.finding()}
			}
		})
	}
	group.Wait()
	return slices.Concat(found...)
}
