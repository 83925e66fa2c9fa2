package job

import (
	"cmp"
	"context"
	"os"
	"runtime/debug"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/runs"
	"fleetkit/lib/slurm"
	"fleetkit/lib/task"
)

// record shows a job on its run's record, or with nil that there is none.
func (j *Job) record(shown *task.Job) {
	// This fails for an audit that has no run, and the work does not depend on it.
	_, _ = runs.Store{Home: j.home}.Update(j.task, func(t *task.Task) error {
		t.Run.Job = shown
		return nil
	})
	if shown != nil {
		j.freeMemory()
	}
}

// freeMemory is for a long wait, in which hundreds of supervisors may share this host. Go would
// keep the garbage of their looks at the queue until it came to megabytes.
func (j *Job) freeMemory() {
	debug.FreeOSMemory()
	j.freed = time.Now()
}

// freeInterval is how often a pending job's submitter frees its memory, which takes a few milliseconds of CPU time.
const freeInterval = 30 * time.Second

// queueLifetime is how long one answer of squeue serves all the runs of a home, to spare the controller.
const queueLifetime = 5 * time.Second

// pending says what Slurm has to say of a job that has not begun.
// It reads the home's latest listing, after renewing it if it is old and nobody else is doing so.
func pending(ctx context.Context, h *home.Home, name string) task.Job {
	path := h.State("squeue")
	if info, err := os.Stat(path); err != nil || time.Since(info.ModTime()) > queueLifetime {
		_ = renewQueue(ctx, path) // The old one serves while the controller is down.
	}
	var job slurm.Job
	if listing, err := os.Open(path); err == nil {
		defer listing.Close()
		job = slurm.Find(listing, name)
	}
	return task.Job{ID: job.ID, Pending: cmp.Or(job.Reason, "no reason given yet")}
}

func renewQueue(ctx context.Context, path string) error {
	lock, err := disk.TryAcquire(path + ".lock")
	if lock == nil {
		return err
	}
	defer lock.Release()
	listing, err := slurm.Queue(ctx)
	if err != nil {
		return err
	}
	return disk.Write(path, []byte(listing), disk.PrivateFile)
}
