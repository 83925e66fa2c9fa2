package runs

import (
	"context"

	"fleetkit/lib/disk"
	"fleetkit/lib/task"
	"fleetkit/lib/task/lifecycle"
)

func (s Store) recordLockPath(id string) string     { return s.Dir(id, "record.lock") }
func (s Store) supervisorLockPath(id string) string { return s.Dir(id, "supervisor.lock") }

// stepLockPath keeps the name by which an earlier release, still at work, knows it.
func (s Store) stepLockPath(id string) string { return s.Dir(id, "audit.lock") }

// LockSupervisor takes the lock that a run's supervisor holds for life, or returns nil when it has an owner.
func (s Store) LockSupervisor(id string) (*disk.Lock, error) {
	return disk.TryAcquire(s.supervisorLockPath(id))
}

// SupervisorLives reports whether that lock has an owner.
func (s Store) SupervisorLives(id string) bool { return disk.Held(s.supervisorLockPath(id)) }

// LockStep waits until no other process is auditing or landing a run, and keeps it so.
func (s Store) LockStep(ctx context.Context, id string) (*disk.Lock, error) {
	return disk.Acquire(ctx, s.stepLockPath(id))
}

// LockRefresh waits until nobody else is moving a run's work onto another base.
func (s Store) LockRefresh(ctx context.Context, id string) (*disk.Lock, error) {
	return disk.Acquire(ctx, s.Dir(id, "refresh.lock"))
}

// Orphaned reports whether a record claims a supervisor that is gone.
func (s Store) Orphaned(t *task.Task) bool { return t.Run.Supervised && !s.SupervisorLives(t.ID) }

// noteDeaths applies the ends of processes that could not record their own, and reports whether
// there were any. The table allows both events wherever these conditions hold.
func (s Store) noteDeaths(t *task.Task) (died bool) {
	if t.Run.Step != "" && !disk.Held(s.stepLockPath(t.ID)) {
		_ = lifecycle.Apply(t, lifecycle.EndStep{})
		died = true
	}
	if s.Orphaned(t) {
		_ = lifecycle.Apply(t, lifecycle.Lose{Why: "its supervisor died"})
		died = true
	}
	return died
}
