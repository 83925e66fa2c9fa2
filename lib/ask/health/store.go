package health

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
)

// lapse is how long a cooldown that is over is remembered. A later failure is a new outage.
const lapse = time.Hour

type file struct {
	Version   int   `json:"version"`
	Cooldowns Table `json:"cooldowns"`
}

func path(h *home.Home) string { return h.State("cooldowns.json") }

// Read returns a home's cooldowns, including those that are over but not yet disproved.
// A damaged file counts as empty: all that it held is found out again.
func Read(h *home.Home) (Table, error) {
	data, err := os.ReadFile(path(h))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("cannot read the cooldowns: %w; check the file's permissions", err)
	}
	var f file
	if json.Unmarshal(data, &f) != nil || f.Version != 1 {
		return nil, nil
	}
	now := time.Now()
	misdated := func(c Cooldown) bool { return c.Failed.Sub(now) > time.Minute } // The clock has been set back since.
	return slices.DeleteFunc(f.Cooldowns.InForce(now.Add(-lapse)), misdated), nil
}

// Update changes a home's cooldowns durably.
func Update(h *home.Home, change func(Table) Table) error {
	return disk.Locked(h.State("cooldowns.lock"), func() error {
		t, err := Read(h)
		if err != nil {
			return err
		}
		data, err := jsonx.Marshal(file{1, change(t)})
		if err != nil {
			return err
		}
		return disk.Write(path(h), append(data, '\n'), disk.PrivateFile)
	})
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
