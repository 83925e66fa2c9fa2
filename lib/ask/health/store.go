package health

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"fleetkit/lib/ask/cache"
	"fleetkit/lib/disk"
	"fleetkit/lib/home"
)

// lapse is how long a cooldown that is over is remembered. A later failure is a new outage.
const lapse = time.Hour

const cacheName = "cooldowns"

type stored struct {
	Cooldowns Table `json:"cooldowns"`
}

// remembered leaves out the cooldowns that have lapsed, and those from before the clock was set back.
func (s stored) remembered(now time.Time) Table {
	misdated := func(c Cooldown) bool { return c.Failed.Sub(now) > time.Minute }
	return slices.DeleteFunc(s.Cooldowns.InForce(now.Add(-lapse)), misdated)
}

// Read returns a home's cooldowns, including those that are over but not yet disproved.
func Read(h *home.Home) (Table, error) {
	s, err := cache.Read[stored](h, cacheName)
	return s.remembered(time.Now()), err
}

// Update changes a home's cooldowns durably.
func Update(h *home.Home, change func(Table) Table) error {
	return cache.Update(h, cacheName, func(s *stored) { s.Cooldowns = change(s.remembered(time.Now())) })
}

func probePath(h *home.Home, k Key) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", []string{k.Harness, k.Account, k.Provider, k.Model}))
	return h.State("probes", fmt.Sprintf("%x", sum[:8]))
}

// Claim makes the caller the one run that tries a cooling model. It must record the result
// before it releases the lock, which a crash does too. The lock is nil if another run is
// trying the model, or has done so since c was read.
func Claim(h *home.Home, c Cooldown) (*disk.Lock, error) {
	lock, err := disk.TryAcquire(probePath(h, c.Key))
	if lock == nil {
		return nil, err
	}
	t, err := Read(h)
	if !slices.ContainsFunc(t, func(now Cooldown) bool { return now.Key == c.Key && now.Failed.Equal(c.Failed) }) {
		lock.Release()
		return nil, err
	}
	return lock, nil
}

// AwaitProbe returns when no other run is trying the model.
func AwaitProbe(ctx context.Context, h *home.Home, k Key) error {
	lock, err := disk.Acquire(ctx, probePath(h, k))
	if err == nil {
		lock.Release()
	}
	return err
}
