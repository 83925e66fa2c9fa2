package queue

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/job"
	"fleetkit/lib/proc"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

// recheck is how soon the alarm looks again at something whose end calls no Advance.
const recheck = 5 * time.Second

// Outlook is why runs still wait, when slots are not the reason.
type Outlook struct {
	Paused string    // why no worker is being started
	WakeAt time.Time // when time alone may change something
}

func (o *Outlook) wake(at time.Time) {
	if o.WakeAt.IsZero() || at.Before(o.WakeAt) {
		o.WakeAt = at
	}
}

// Advance notices the supervisors that have died, and starts runs while there are slots.
func (q Queue) Advance() (Outlook, error) { return q.advance(q.setAlarm) }

// advance calls keepTime under the queue's lock, with the next time at which to look again.
func (q Queue) advance(keepTime func(time.Time) error) (Outlook, error) {
	if job.IsInside(q.Home) {
		return Outlook{}, nil // The submitting host advances the queue, at the latest when the job's run ends.
	}
	for {
		p := pass{Queue: q, checkers: checkSlots{}}
		err := p.run(keepTime)
		for _, family := range p.leftovers {
			family.Sweep()
		}
		job.EndOrphans(q.Home)
		allStarted, startErr := q.startAll(p.reserved)
		if err != nil || startErr != nil || allStarted {
			return p.outlook, errors.Join(err, startErr)
		}
		// A run that could not start has given its slot back.
	}
}

// pass is one look at the queue.
type pass struct {
	Queue
	settings *home.Settings
	outlook  Outlook

	// These are the slots that are in use.
	workers         int
	checkers        checkSlots
	supervisedPlans []*task.Task

	// These are acted on once the queue's lock is released.
	reserved  []reservation
	leftovers []proc.Family
}

func (p *pass) run(keepTime func(time.Time) error) (err error) {
	p.settings, err = p.Home.Settings()
	if err != nil {
		return err
	}

	// A new supervisor could not go by this process's last good reading, so none is started.
	if _, err := p.Home.ReadSettings(); err != nil {
		p.outlook = Outlook{Paused: err.Error(), WakeAt: time.Now().Add(recheck)}
		return p.locked(func() error { return keepTime(p.outlook.WakeAt) })
	}
	if err := p.dropDeadTickets(); err != nil {
		return err
	}

	// The first reading of a long ledger is slow, so it is not left for under the lock.
	if _, err := p.pause(p.settings); err != nil {
		return err
	}
	return p.locked(func() error {
		steps := []func() error{p.countSlots, p.refileSkipped, p.fileChanges, p.ringAlarms, p.reserveCheckers, p.reserveWorkers, p.fileChanges, p.keepWatch}
		for _, step := range steps {
			if err := step(); err != nil {
				return err
			}
		}
		return keepTime(p.outlook.WakeAt)
	})
}

func (p *pass) refileSkipped() error { return p.visitAll(skippedIndex) }

// countSlots counts the runs that hold a slot, and records the loss of those whose supervisor has gone.
func (p *pass) countSlots() error {
	ids, err := disk.Names(p.Home.State(runs.LiveIndex))
	for _, id := range ids {
		// The lock is looked at first, so that the record of a dead supervisor is final.
		lives := p.SupervisorLives(id)
		t, readErr := p.Read(id)
		switch {
		case !lives:
			err = errors.Join(err, p.dropFromLive(id, t))
		case readErr != nil, t.Run.State.HoldsSlot():
			p.workers++
		case t.Run.SupervisesPlan():
			p.addPlan(t)
		}
	}
	return err
}

// dropFromLive takes a run that has no supervisor out of live/. t is nil if it cannot be read.
func (p *pass) dropFromLive(id string, t *task.Task) error {
	if t != nil && t.Run.Supervised {
		// Record applies the loss by itself.
		if _, err := p.Record(id, nil); err != nil {
			return err
		}

		// A check that it has left running would be one more than the limit allows.
		if t.Run.SupervisesPlan() {
			p.leftovers = append(p.leftovers, t.Run.Family)
		}
	}

	// The supervisor may have died between writing the record and announcing it.
	p.Announce(id)
	if err := p.fileWithDependents(id); err != nil {
		return err
	}
	return disk.Remove(p.Home.State(runs.LiveIndex, id))
}

// ringAlarms files the runs whose time has come, and notes when the next one's does.
func (p *pass) ringAlarms() error {
	names, err := disk.Names(p.Home.State(alarmIndex))
	if err != nil {
		return err
	}
	for _, name := range names {
		t, err := p.visit(alarmIndex, name)
		if err != nil {
			return err
		}
		if t != nil {
			p.outlook.wake(t.Run.WakeAt)
			break
		}
	}
	return nil
}

// reserveCheckers starts the stored plans that are due. A pause does not hold them: their work
// is paid for, and other runs may need it.
func (p *pass) reserveCheckers() error {
	tickets, err := p.tickets()
	if err != nil {
		return err
	}
	p.checkers.addTickets(tickets)
	held, err := p.reservePlans()
	if err == nil {
		err = p.reserveLeaders(1)
	}

	// A command that is killed leaves its ticket behind, and calls no Advance.
	if held && len(tickets) > 0 {
		p.outlook.wake(time.Now().Add(recheck))
	}
	return err
}

// reservePlans gives slots to the stored plans, in order, and reports whether any is left waiting.
// Those of a project that has reached its own limit let the others pass.
func (p *pass) reservePlans() (held bool, err error) {
	names, err := disk.Names(p.Home.State(finishingIndex))
	if err != nil {
		return false, err
	}
	full := map[string]bool{}
	landFullBatches := sync.OnceValue(p.reserveFullLines)
	for _, name := range names {
		// The name alone says this, so a project's long backlog is passed without reading its records.
		project := parseEntry(name).project
		if full[project] {
			continue
		}
		t, err := p.visit(finishingIndex, name)

		// A plan that is approved already only joins its landing queue, so it may as well be in the batch.
		if t != nil && t.Verdict() != task.Approved {
			err = landFullBatches()
		}
		switch {
		case err != nil:
			return false, err
		case t == nil:
			continue
		case p.checkers[wholeHome] >= checkLimit(p.settings, t.Run.Jobs):
			return true, nil
		case project != wholeHome && p.checkers[project] >= t.Project().CheckJobs:
			full[project] = true
			continue
		}
		p.addPlan(t)
		if err := p.giveSlot(t); err != nil {
			return false, err
		}
	}
	return len(full) > 0, nil
}

// checkLimit is how many audits and landings may be under way when a stored plan starts. jobs
// is the run's own limit, if it has one.
func checkLimit(settings *home.Settings, jobs int) int {
	if settings.CheckJobs > 0 && jobs > 0 {
		return min(settings.CheckJobs, jobs)
	}
	return cmp.Or(settings.CheckJobs, jobs, settings.Jobs)
}

func (p *pass) reserveWorkers() error {
	paused, err := p.pause(p.settings)
	if err != nil {
		return err
	}
	if paused.Paused != "" {
		return p.holdWorkers(paused)
	}
	limit := func(t *task.Task) int { return cmp.Or(t.Run.Jobs, p.settings.Jobs) }
	_, err = p.reserveReady(limit)
	return err
}

// holdWorkers reports a pause, if any run is held by it.
func (p *pass) holdWorkers(paused Outlook) error {
	held, err := p.reserveReady(func(*task.Task) int { return 0 })
	if !held {
		return err
	}
	p.outlook.Paused = paused.Paused
	if !paused.WakeAt.IsZero() {
		p.outlook.wake(paused.WakeAt)
	}
	return err
}

// reserveReady gives workers' slots to the runs that are ready, in order, and reports whether it
// stopped at one whose limit is reached.
func (p *pass) reserveReady(limit func(*task.Task) int) (full bool, err error) {
	names, err := disk.Names(p.Home.State(readyIndex))
	if err != nil {
		return false, err
	}
	for _, name := range names {
		t, err := p.visit(readyIndex, name)
		if err != nil {
			return false, err
		}

		// A foreground run is about to be taken by its own terminal.
		if t == nil || t.Run.Mode == task.Foreground {
			continue
		}
		if p.workers >= limit(t) {
			return true, nil
		}
		p.workers++
		if err := p.giveSlot(t); err != nil {
			return false, err
		}
	}
	return false, nil
}

// giveSlot reserves a run whose slot is counted already. If its last supervisor is still leaving,
// the slot is only kept for it: that one calls Advance as it goes.
func (p *pass) giveSlot(t *task.Task) error {
	r, err := p.reserve(t)
	if r.lock != nil {
		p.reserved = append(p.reserved, r)
	}
	return err
}
