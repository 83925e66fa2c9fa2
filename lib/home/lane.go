package home

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Lane is another home, on this host or reached through ssh or a command prefix.
type Lane struct {
	Home    string            `json:"home"` // On another host it may be empty, for that host's default.
	SSH     string            `json:"ssh"`
	SSHArgs []string          `json:"ssh_args"`
	Via     []string          `json:"via"`
	Bin     string            `json:"bin"`   // where fleetkit is installed there
	Repos   map[string]string `json:"repos"` // It maps a repository here to the lane's copy of it.
}

// Local reports whether the lane is a directory of this host.
func (l Lane) Local() bool { return l.SSH == "" && len(l.Via) == 0 }

// Expand replaces a leading ~/ with this host's home directory.
func Expand(path string) string {
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	return path
}

// isRelative reports whether a path would depend on the current directory.
func isRelative(path string) bool { return !filepath.IsAbs(path) && !strings.HasPrefix(path, "~/") }

func validateLanes(lanes map[string]Lane) error {
	for _, name := range slices.Sorted(maps.Keys(lanes)) {
		if name == "" {
			return errors.New("lanes: one has an empty name; give it one")
		}
		if err := lanes[name].validate(); err != nil {
			return fmt.Errorf("lanes.%s: %w", name, err)
		}
	}
	return nil
}

func (l Lane) validate() error {
	switch {
	case l.SSH != "" && len(l.Via) > 0:
		return errors.New(`it has both "ssh" and "via"; keep one`)
	case l.SSH == "" && len(l.SSHArgs) > 0:
		return errors.New(`it has "ssh_args" but no "ssh"; name the host`)
	case l.Local() && l.Home == "":
		return errors.New(`it does not say where it is; give it "home", "ssh" or "via"`)
	case strings.ContainsAny(l.Bin, ":\n"):
		return errors.New(`"bin" goes on a PATH, so it cannot hold a colon or a line break; link to the directory by another name`)
	}
	paths := []string{l.Home, l.Bin}
	for _, here := range slices.Sorted(maps.Keys(l.Repos)) {
		if here == "" || l.Repos[here] == "" {
			return errors.New(`"repos" holds an empty path; map a repository here to one on the lane`)
		}
		paths = append(paths, here, l.Repos[here])
	}
	for _, path := range paths {
		if path != "" && isRelative(path) {
			return fmt.Errorf("%q would depend on the current directory; start it with / or ~/", path)
		}
	}
	return nil
}
