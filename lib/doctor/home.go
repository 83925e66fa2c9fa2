package doctor

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"fleetkit/lib/catalog"
	"fleetkit/lib/confine"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/lane"
	"fleetkit/lib/lane/remote"
	"fleetkit/lib/routing/edit"
	"fleetkit/lib/runs"
)

func state(h *home.Home) (found []Finding) {
	if err := writable(h.State()); err != nil {
		found = append(found, Problem.of("home", "%s cannot be written: %v; free some space, mend its permissions, or set FLEET_HOME", h.Dir, err))
	}
	for _, err := range (runs.Store{Home: h}).All() {
		if err != nil {
			found = append(found, Problem.of("home", "%v", err))
		}
	}
	if found == nil {
		return []Finding{OK.of("home", "%s", h.Dir)}
	}
	return found
}

// writable tries a write in dir, or in the directory in which it would be made.
func writable(dir string) error {
	f, err := os.CreateTemp(dir, ".doctor")
	if errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		return writable(filepath.Dir(dir))
	} else if err != nil {
		return err
	}
	_, err = f.WriteString("\n")
	return errors.Join(err, f.Close(), os.Remove(f.Name()))
}

func config(ctx context.Context, h *home.Home) (found []Finding) {
	catalogs, err := catalog.Open(h)
	if err != nil {
		return []Finding{Problem.of("config", "%v", err)}
	}
	catalogs.ReadOnly = true
	checked := edit.Checker{Home: h, Catalogs: catalogs}.All(ctx, "")
	for _, err := range checked.Faults {
		found = append(found, Problem.of("config", "%v", err))
	}
	if len(checked.Unverified) > 0 {
		found = append(found, Warning.of("config", "no catalog vouches for %s; model-index check says why", strings.Join(checked.Unverified, ", ")))
	}
	if found == nil {
		return []Finding{OK.of("config", "nothing is wrong in %s", h.Config())}
	}
	return found
}

func lanes(ctx context.Context, set lane.Set) (found []Finding) {
	var mu sync.Mutex
	// The only notice is that a lane runs another release.
	set.Notice = func(format string, args ...any) {
		mu.Lock()
		defer mu.Unlock()
		found = append(found, Warning.of("lanes", format, args...))
	}
	sights, _ := remote.Survey(ctx, set) // It fails only for a bad fleet.json, which the config check reports.
	for _, s := range sights {
		check := "lane " + s.Lane
		switch {
		case s.Error != nil:
			found = append(found, Problem.of(check, "%v", s.Error))
		case s.Drift != "":
			found = append(found, Warning.of(check, "%s", s.Drift))
		default:
			found = append(found, OK.of(check, "it answers, and has this home's routing pair"))
		}
		for _, damage := range s.Damaged {
			found = append(found, Problem.of(check, "%s", damage))
		}
	}
	return found
}

// confinement has a finding only for a home that asks for it.
func confinement(h *home.Home) []Finding {
	confined, err := confine.Choose(h, nil, false)
	switch {
	case fault.Is(err, fault.CannotConfine):
		return []Finding{Problem.of("confinement", "%v", err)}
	case confined != "":
		return []Finding{OK.of("confinement", "runs are confined by %s", confined)}
	}
	return nil
}
