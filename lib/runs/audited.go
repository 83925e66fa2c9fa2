package runs

import (
	"context"

	"fleetkit/lib/disk"
)

// LockAudit waits until the caller is a run's only auditor, and tells the watchers.
func (s Store) LockAudit(ctx context.Context, id string) (*disk.Lock, error) {
	defer s.announce(id)
	return disk.Acquire(ctx, s.Dir(id, "audit.lock"))
}

// Auditing reports whether a run is being audited. The end of that is not announced.
func (s Store) Auditing(id string) bool { return disk.Held(s.Dir(id, "audit.lock")) }
