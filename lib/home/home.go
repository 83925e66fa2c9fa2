// Package home knows where a fleet keeps its files, and reads that home's own settings.
package home

import (
	"cmp"
	"os"
	"path/filepath"
	"sync"

	"fleetkit/lib/fault"
)

// Home is one directory of config and state. Nothing in it need exist.
type Home struct {
	Dir string // absolute

	// Settings returns fleet.json over the defaults. The file is read once, and only by
	// commands that need it.
	Settings func() (*Settings, error)
}

// Find returns the home named by dir, FLEET_HOME or FM_HOME, or else ~/.fleet.
func Find(dir string) (*Home, error) {
	if dir = cmp.Or(dir, os.Getenv("FLEET_HOME"), os.Getenv("FM_HOME")); dir == "" {
		user, err := os.UserHomeDir()
		if err != nil {
			return nil, fault.Refuse("no-home", "cannot find the fleet's home: %v; pass --home or set FLEET_HOME", err)
		}
		dir = filepath.Join(user, ".fleet")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	return (&Home{Dir: dir}).Reread(), nil
}

// Reread returns the same home with its settings yet to be read.
func (h *Home) Reread() *Home { return &Home{Dir: h.Dir, Settings: sync.OnceValues(h.readSettings)} }

// Config returns a path under config/.
func (h *Home) Config(elem ...string) string {
	return filepath.Join(h.Dir, "config", filepath.Join(elem...))
}

// State returns a path under state/.
func (h *Home) State(elem ...string) string {
	return filepath.Join(h.Dir, "state", filepath.Join(elem...))
}
