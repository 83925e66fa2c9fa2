package queue

import (
	"slices"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/land/batch"
	"fleetkit/lib/land/line"
	"fleetkit/lib/task"
)

// A stored plan that is in a landing queue has no process and is in no index. When nobody leads that
// queue, one such plan is given a supervisor, which serves them all.

// inLine reports whether a run's stored plan waits in its landing queue for an answer.
func (q Queue) inLine(t *task.Task) bool {
	e := line.Of(q.Store, t.Run.Repo, t.Run.Into).Find(t.ID, line.Plan)
	return e != nil && !e.Away && e.Answer == nil && e.WantedBy(t)
}

// PlansWait reports whether any stored plan waits for a slot. Each may add to a batch of landings.
func (q Queue) PlansWait() bool {
	names, _ := disk.Names(q.Home.State(finishingIndex))
	return slices.ContainsFunc(names, func(name string) bool { return !q.SupervisorLives(parseEntry(name).id) })
}

// reserveFullLines starts a leader for each landing queue that has a batch's worth of work. The others
// wait until no audit does, since one run of the checks then serves more.
func (p *pass) reserveFullLines() error { return p.reserveLeaders(batch.FirstSize) }

func (p *pass) reserveLeaders(atLeast int) error {
	lines, err := line.All(p.Store)
	if err != nil {
		return err
	}
	for _, l := range lines {
		if !l.Has("", line.Plan) {
			continue
		}
		t, err := p.nextLeader(l, atLeast)
		if err != nil {
			return err
		}
		if t == nil {
			continue
		}

		// The slot may be that of a command, and one that is killed calls no Advance.
		if !p.checkers.haveRoom(p.settings, t) {
			if tickets, _ := p.tickets(); len(tickets) > 0 {
				p.outlook.wake(time.Now().Add(recheck))
			}
			continue
		}
		p.addPlan(t)
		if err := p.giveSlot(t); err != nil {
			return err
		}
	}
	return nil
}

// nextLeader returns the run whose plan is to lead a queue, or nil if none can or need.
func (p *pass) nextLeader(l line.Line, atLeast int) (*task.Task, error) {
	if slices.ContainsFunc(p.supervisedPlans, func(t *task.Task) bool { return p.leads(t, l) }) {
		return nil, nil
	}

	// A command that is killed calls no Advance.
	if l.Led() {
		p.outlook.wake(time.Now().Add(recheck))
		return nil, nil
	}
	entries, err := l.Entries()
	if err != nil {
		return nil, err
	}
	free := slices.DeleteFunc(slices.Clone(entries), func(e *line.Entry) bool {
		return e.Owner != line.Plan || e.Away || (e.Answer == nil && p.heldBack(l, e, entries))
	})
	if len(free) < atLeast {
		return nil, nil
	}
	for _, e := range free {
		t, err := p.Load(e.ID)
		if err == nil && e.WantedBy(t) {
			return t, nil
		}
		if err := l.Drop(e); err != nil {
			return nil, err
		}
		if _, _, err := p.file(e.ID); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// leads reports whether a plan that has a supervisor is in a queue, so that it leads that or is about to.
func (p *pass) leads(t *task.Task, l line.Line) bool {
	e := l.Find(t.ID, line.Plan)
	return e != nil && !e.Away
}

// heldBack reports whether the entry that another waits for is still there.
func (p *pass) heldBack(l line.Line, e *line.Entry, entries []*line.Entry) bool {
	i := slices.IndexFunc(entries, func(ahead *line.Entry) bool { return ahead.ID == e.Behind && l.Wanted(ahead) })
	if i >= 0 && entries[i].Owner != line.Plan {
		p.outlook.wake(time.Now().Add(recheck))
	}
	return i >= 0
}

func (p *pass) addPlan(t *task.Task) {
	p.checkers.addPlan(t)
	p.supervisedPlans = append(p.supervisedPlans, t)
}

func (s checkSlots) haveRoom(settings *home.Settings, t *task.Task) bool {
	project := limitedProject(t)
	projectIsFull := project != wholeHome && s[project] >= t.Project().CheckJobs
	return s[wholeHome] < checkLimit(settings, t.Run.Jobs) && !projectIsFull
}
