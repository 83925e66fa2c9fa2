package job

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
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
	Task      string `json:"task,omitzero"`
	Dir       string `json:"dir,omitzero"`
	Scratch   string `json:"scratch,omitzero"`
	Namespace bool   `json:"namespace,omitzero"`

	// The warden writes these as the program starts, and when nothing of it is left.
	ID     string `json:"id,omitzero"`
	Node   string `json:"node,omitzero"`
	Ending ending `json:"ending,omitzero"`
	Status int    `json:"status,omitzero"`
	Why    string `json:"why,omitzero"` // it was not started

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
	unstarted ending = "unstarted" // the node lacks the program or its directory
)

func (l lease) hasBegun() bool { return l.ID != "" }

// mayBeRunning is true from a program's start until it is known to be harmless.
func (l lease) mayBeRunning() bool { return l.hasBegun() && l.Ending == "" && !l.Fenced }

// heldLease is a lease as its submitter has it.
type heldLease struct {
	path string
	lock *disk.Lock

	// duty outlasts the lock, so that a job which is told to stop is not taken for an orphan.
	duty *disk.Lock
}

// dutyOf returns the lock of whoever is to retire a job. It is hidden, so that it is not taken for a lease.
func dutyOf(lease string) string {
	return filepath.Join(filepath.Dir(lease), "."+filepath.Base(lease))
}

// takeLease stores a new lease, and holds it.
func takeLease(ctx context.Context, h *home.Home, l lease, purpose string) (held heldLease, err error) {
	name := fmt.Sprintf("fleet-%s.%s.%s", l.Task, purpose, strings.ToLower(rand.Text()[:8]))
	held.path = h.State(leases, name)
	held.duty, err = disk.Acquire(ctx, dutyOf(held.path))
	if err != nil {
		return held, err
	}
	held.lock, err = disk.Acquire(ctx, held.path)
	if err != nil {
		held.duty.Release()
		return held, errors.Join(err, removeLease(held.path))
	}
	if err := errors.Join(addToLease(held.path, l), disk.SyncDir(h.State(leases))); err != nil {
		return held, errors.Join(err, held.discard())
	}
	return held, nil
}

// discard is for a lease under which no job has been submitted.
func (l heldLease) discard() error {
	defer l.duty.Release()
	l.lock.Release()
	return removeLease(l.path)
}

func removeLease(path string) error { return errors.Join(disk.Remove(path), disk.Remove(dutyOf(path))) }

// readLease opens the file anew each time, which is when NFS fetches what another host has written.
func readLease(path string) (l lease, err error) {
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	for line := range bytes.Lines(text) {
		if bytes.HasSuffix(line, []byte("}\n")) { // Any other is blank, or half written.
			_ = json.Unmarshal(line, &l)
		}
	}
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
