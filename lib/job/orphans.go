package job

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/proc"
	"fleetkit/lib/slurm"
)

// EndOrphans ends the jobs whose submitter has died, but for those that another process is ending.
// It stops at one that Slurm cannot be asked to cancel, and a later call tries again.
func EndOrphans(h *home.Home) {
	paths, _ := orphans(h) // A home that cannot be read has other things to report.
	freed := time.Now()
	for _, path := range paths {
		if disk.Held(retiring(path)) {
			continue
		}
		_ = retire(path, freed) // Reclaim reports this to whoever needs the directory.
		if exists(path) {
			return
		}
	}
}

// Reclaim returns once no job whose submitter has died can write to a directory.
func Reclaim(h *home.Home, dir string) error {
	paths, err := orphans(h)
	freed := time.Now()
	for _, path := range paths {
		if l, _ := readLease(path); l.Dir == dir {
			err = errors.Join(err, retire(path, freed))
		}
	}
	return err
}

func orphans(h *home.Home) (paths []string, err error) {
	names, err := disk.Names(h.State(leases))
	for _, name := range names {
		if path := h.State(leases, name); isOrphan(path) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

// isOrphan leaves a new and empty lease to its submitter, which is about to lock it.
func isOrphan(path string) bool {
	info, err := os.Stat(path)
	if err != nil || (info.Size() == 0 && time.Since(info.ModTime()) < time.Minute) {
		return false
	}
	return !disk.Held(path)
}

// retiring is the lock of whoever is ending a job. It is hidden, so that it is not taken for a lease.
func retiring(lease string) string {
	return filepath.Join(filepath.Dir(lease), "."+filepath.Base(lease))
}

// endingLimit is how long a warden has to end its program and say so, once the lease is free.
const endingLimit = proc.Grace + 3*time.Second

// retire makes a job harmless and cancels it, given when its lease became free. The file is kept
// while Slurm cannot be reached, since a job whose srun has gone holds its place for good.
func retire(path string, freed time.Time) error {
	lock, err := disk.Acquire(context.Background(), retiring(path))
	if err != nil {
		return err
	}
	defer lock.Release()

	last, err := awaitEnding(path, freed.Add(endingLimit))
	if err != nil {
		return err
	}
	if last.mayBeRunning() {
		if err := fence(last.Dir); err != nil {
			return fmt.Errorf("the Slurm job %s may still be writing to %s, which cannot be replaced by a copy: %w", last.ID, last.Dir, err)
		}
		if err := addToLease(path, lease{Fenced: true}); err != nil {
			return err
		}
	}
	if slurm.Cancel(context.Background(), filepath.Base(path)) != nil {
		return nil //nolint:nilerr // The lease that is left has it tried again.
	}
	return errors.Join(disk.Remove(path), disk.Remove(retiring(path)))
}

func awaitEnding(path string, deadline time.Time) (lease, error) {
	for {
		l, err := readLease(path)
		if err != nil || !l.mayBeRunning() || time.Now().After(deadline) {
			return l, err
		}
		time.Sleep(50 * time.Millisecond)
	}
}
