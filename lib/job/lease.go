package job

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
)

// leases is the directory, under state/, with a file for each job that may exist. The file has the job's name.
const leases = "jobs"

// lease is a job's right to work in a directory. It lasts while the submitter holds the lock on its
// file. Each side appends lines to that file, and each line sets some of these fields.
type lease struct {
	// The submitter writes these before it submits.
	Task string `json:"task,omitzero"`
	Dir  string `json:"dir,omitzero"`

	// The warden writes these as the program starts, and when nothing of it is left.
	ID     string `json:"id,omitzero"`
	Node   string `json:"node,omitzero"`
	Ending ending `json:"ending,omitzero"`
	Status int    `json:"status,omitzero"`

	// Fenced says that the directory has been replaced by a copy, since no ending came.
	Fenced bool `json:"fenced,omitzero"`
}

// ending says why a job's program is no longer running.
type ending string

const (
	exited    ending = "exited"    // by itself
	signalled ending = "signalled" // Slurm ended it
	released  ending = "released"  // the lease was given up, or its holder died
	unheld    ending = "unheld"    // no lock showed on the node, so it was not started
)

func (l lease) hasBegun() bool { return l.ID != "" }

// mayBeRunning is true from a program's start until it is known to be harmless.
func (l lease) mayBeRunning() bool { return l.hasBegun() && l.Ending == "" && !l.Fenced }

// takeLease stores a new lease, and holds it.
func takeLease(ctx context.Context, h *home.Home, l lease, purpose string) (path string, lock *disk.Lock, err error) {
	name := fmt.Sprintf("fleet-%s.%s.%s", l.Task, purpose, strings.ToLower(rand.Text()[:8]))
	path = h.State(leases, name)
	lock, err = disk.Acquire(ctx, path)
	if err != nil {
		return "", nil, err
	}
	if err := errors.Join(addToLease(path, l), disk.SyncDir(h.State(leases))); err != nil {
		lock.Release()
		return "", nil, err
	}
	return path, lock, nil
}

// readLease opens the file anew each time, which is when NFS fetches what another host has written.
func readLease(path string) (l lease, err error) {
	_, err = disk.ReadLines(path, 0, func(line []byte) error {
		_ = json.Unmarshal(line, &l) // A crash may have torn a line.
		return nil
	})
	return l, err
}

// addToLease never makes the file, since one that has been deleted is a lease that is over.
func addToLease(path string, fields lease) error {
	line, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "\n%s\n", line)
	return errors.Join(err, file.Sync(), file.Close())
}
