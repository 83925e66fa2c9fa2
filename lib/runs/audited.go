package runs

import (
	"context"

	"fleetkit/lib/stage"
)

// LockAudit waits until the caller is a run's only auditor, and tells the watchers.
func (s Store) LockAudit(ctx context.Context, id string) (*stage.Lock, error) {
	defer s.announce(id)
	return stage.Acquire(ctx, s.Dir(id, "audit.lock"))
}

// Auditing reports whether a run is being audited. The end of that is not announced.
func (s Store) Auditing(id string) bool { return stage.Held(s.Dir(id, "audit.lock")) }
