package job

import (
	"context"
	"errors"
	"fmt"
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
		if disk.Held(dutyOf(path)) {
			continue
		}
		_ = retireOrphan(path, freed) // Reclaim reports this to whoever needs the directory.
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
			err = errors.Join(err, retireOrphan(path, freed))
		}
	}
	return err
}

// orphans lists the leases that are free.
func orphans(h *home.Home) (paths []string, err error) {
	names, err := disk.Names(h.State(leases))
	for _, name := range names {
		if path := h.State(leases, name); !disk.Held(path) {
			paths = append(paths, path)
		}
	}
	return paths, err
}

func retireOrphan(path string, freed time.Time) error {
	return disk.Locked(dutyOf(path), func() error {
		if !exists(path) { // Whoever had the duty has done it.
			return removeLease(path)
		}
		_, err := retire(path, freed)
		return err
	})
}

// endingLimit is how long a warden has to end its program and say so, once the lease is free.
const endingLimit = proc.Grace + 3*time.Second

// retire makes a job harmless and cancels it, given when its lease became free. The caller has the duty.
// The file is kept while Slurm cannot be reached, since a job whose srun has gone holds its place for good.
func retire(path string, freed time.Time) (fenced bool, err error) {
	last, err := awaitEnding(path, freed.Add(endingLimit))
	if err != nil {
		return false, err
	}
	fenced = last.mayBeRunning()
	if fenced {
		if err := fence(last.Dir); err != nil {
			return false, fmt.Errorf("the Slurm job %s may still be writing to %s, which cannot be replaced by a copy: %w", last.ID, last.Dir, err)
		}
		if err := addToLease(path, lease{Fenced: true}); err != nil {
			return false, err
		}
	}
	if slurm.Cancel(context.Background(), filepath.Base(path)) != nil {
		return fenced, nil //nolint:nilerr // The lease that is left has it tried again.
	}
	return fenced, removeLease(path)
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
