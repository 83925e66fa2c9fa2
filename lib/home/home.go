// Package home knows where a fleet keeps its files, and reads that home's own settings.
package home

import (
	"cmp"
	"os"
	"path/filepath"
	"sync/atomic"

	"fleetkit/lib/fault"
)

// Home is one directory of config and state. Nothing in it need exist.
type Home struct {
	Dir string // absolute

	needsFlag bool // A command without --home would find another home.
	lastGood  atomic.Pointer[Settings]
}

// Find returns the home named by dir, FLEET_HOME or FM_HOME, or else ~/.fleet.
func Find(dir string) (*Home, error) {
	implied, err := impliedDir()
	if dir == "" && err != nil {
		return nil, fault.Refuse(fault.NoHome, "cannot find the fleet's home: %v; pass --home or set FLEET_HOME", err)
	}
	dir, err = filepath.Abs(cmp.Or(dir, implied))
	if err != nil {
		return nil, err
	}
	return &Home{Dir: dir, needsFlag: dir != implied}, nil
}

// impliedDir is the home of a command that names none.
func impliedDir() (string, error) {
	if dir := cmp.Or(os.Getenv("FLEET_HOME"), os.Getenv("FM_HOME")); dir != "" {
		return filepath.Abs(dir)
	}
	return usualDir()
}

func usualDir() (string, error) {
	user, err := os.UserHomeDir()
	if err != nil {
		return "", err
	}
	return filepath.Abs(filepath.Join(user, ".fleet"))
}

// Settings returns today's fleet.json over the defaults, so that an edit reaches a process
// that has been running all night. While the file is broken, a process that has read it
// before keeps that reading: a typo must not fail the work that is under way.
func (h *Home) Settings() (*Settings, error) {
	settings, err := h.ReadSettings()
	if last := h.lastGood.Load(); err != nil && last != nil {
		return last, nil
	}
	return settings, err
}

// ReadSettings is Settings for a caller that must be told when the file is broken.
func (h *Home) ReadSettings() (*Settings, error) {
	settings, err := h.readSettings()
	if err != nil {
		return nil, err
	}
	h.lastGood.Store(settings)
	return settings, nil
}

// Config returns a path under config/.
func (h *Home) Config(elem ...string) string {
	return filepath.Join(h.Dir, "config", filepath.Join(elem...))
}

// State returns a path under state/.
func (h *Home) State(elem ...string) string {
	return filepath.Join(h.Dir, "state", filepath.Join(elem...))
}
