package catalog

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"time"

	"github.com/go-json-experiment/json"

	"fleetkit/lib/disk"
	"fleetkit/lib/harness"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/proc"
)

const (
	// listTimeout is how long a harness may take to list its models.
	listTimeout = 30 * time.Second

	keepListing = 24 * time.Hour
	// A timeout is cached too, or every launch would wait for it again.
	keepTimeout = 10 * time.Minute
)

var errTimeout = fmt.Errorf("it gave no answer within %s", listTimeout)

// cached is a listing on disk.
type cached struct {
	Version  int       `json:"version"`
	At       time.Time `json:"at"`
	Program  string    `json:"program"` // changes when the harness is upgraded or redefined
	TimedOut bool      `json:"timed_out,omitzero"`
	Export
}

// discover lists a harness's models, and reports whether the listing is newer than this call.
func (s *Set) discover(ctx context.Context, h *harness.Harness, fresh bool) ([]harness.Model, bool, error) {
	if err := h.Installed(); err != nil {
		return nil, true, err
	}
	path := s.cachePath(h)
	program := s.program(h)
	seen := readCache(path, program)
	if seen != nil && !fresh {
		return seen.Models, false, seen.failure()
	}
	if !s.ReadOnly {
		// Of many launches at once, one asks and the others read its answer.
		if lock, err := disk.Acquire(ctx, path+".lock"); err == nil {
			defer lock.Release()
		}
	}

	// A listing is stamped before it is written, so its time cannot say whether it arrived
	// during the wait for the lock. If it is not the listing that was there before, it did.
	latest := readCache(path, program)
	if latest != nil && (seen == nil || !latest.At.Equal(seen.At)) {
		return latest.Models, true, latest.failure()
	}
	latest, err := ask(ctx, h, program)
	if err != nil {
		return nil, true, err
	}
	s.keep(path, latest)
	return latest.Models, true, latest.failure()
}

// cachePath differs for each account, since two logins may be offered different models.
func (s *Set) cachePath(h *harness.Harness) string {
	return s.home.State("catalogs", fmt.Sprintf("%.8x.json", sha256.Sum256([]byte(h.Name+"\x00"+h.Account))))
}

// failure says why the listing is empty, if it is.
func (c *cached) failure() error {
	if c.TimedOut {
		return errTimeout
	}
	return nil
}

func ask(ctx context.Context, h *harness.Harness, program string) (*cached, error) {
	bounded, cancel := context.WithTimeout(ctx, listTimeout)
	defer cancel()
	models, err := h.Models(bounded)
	timedOut := err != nil && bounded.Err() != nil && ctx.Err() == nil
	if err != nil && !timedOut {
		return nil, err
	}
	return &cached{Version: 1, At: time.Now(), Program: program, TimedOut: timedOut, Export: Export{models}}, nil
}

// keep caches a listing. An empty one is not kept, since it usually lasts only until a login.
func (s *Set) keep(path string, c *cached) {
	if data, err := jsonx.Marshal(c); err == nil && !s.ReadOnly && (c.TimedOut || len(c.Models) > 0) {
		_ = disk.Write(path, data, disk.PrivateFile) // Without a cache, the next launch is only slower.
	}
}

// readCache returns the listing at path if it is still good.
func readCache(path, program string) *cached {
	var c cached
	data, err := os.ReadFile(path)
	if err != nil || json.Unmarshal(data, &c) != nil || c.Version != 1 || c.Program != program {
		return nil
	}
	maxAge := keepListing
	if c.TimedOut {
		maxAge = keepTimeout
	}
	if age := time.Since(c.At); age < 0 || age > maxAge {
		return nil
	}
	return &c
}

// program identifies the installed harness and the settings that describe it.
func (s *Set) program(h *harness.Harness) string {
	id, _ := proc.Look(h.Command) // The caller has checked that it is installed.
	for _, path := range []string{id, s.home.Config("fleet.json")} {
		if info, err := os.Stat(path); err == nil {
			id += fmt.Sprint(" ", info.ModTime().UnixNano())
		}
	}
	return id
}
