// Package catalog knows which models each harness offers: from an export, a cached listing
// or the harness itself.
//
// Asking a harness takes seconds, so a listing is cached on disk for a day, and a Set asks
// each harness at most once. Processes that need the same listing at the same time take a lock:
// one asks, and the others read its answer. A cached listing may be out of date, so a caller
// asks for a fresh one before it refuses an id.
package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/registry"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
)

// maxExport bounds a catalog export, which can be far larger than a config file.
const maxExport = 16 << 20

// Set holds one home's catalogs, reading each as seldom as it can. It is safe for concurrent use.
type Set struct {
	Harnesses harness.Set
	// ReadOnly keeps new listings out of the cache.
	ReadOnly bool
	// Notice, if set, hears once of each reason why an id cannot be verified, and of each harness's warning.
	Notice func(format string, args ...any)

	home  *home.Home
	slots sync.Map // harness name -> *slot
	said  sync.Map // the notices that have been given
}

// slot is what is known so far of one harness's catalog.
type slot struct {
	sync.Mutex
	listing *Listing
	err     error
	fresh   bool // asking again would tell nothing new
}

// Export is a catalog as a file holds it.
type Export struct {
	Models []harness.Model `json:"models"`
}

// Open returns a home's catalogs. No catalog is read until it is asked for.
func Open(h *home.Home) (*Set, error) {
	set, err := registry.Load(h)
	return &Set{Harnesses: set, home: h}, err
}

// List returns a harness's catalog, or says why it cannot be read. Unless fresh is set, it
// may come from the cache.
func (s *Set) List(ctx context.Context, name string, fresh bool) (*Listing, error) {
	name = strings.ToLower(name)
	stored, _ := s.slots.LoadOrStore(name, &slot{})
	at := stored.(*slot)
	at.Lock()
	defer at.Unlock()
	known := at.listing != nil || at.err != nil
	knownWillDo := known && !fresh
	if at.fresh || knownWillDo {
		return at.listing, at.err
	}
	at.listing, at.fresh, at.err = s.read(ctx, name, fresh)
	if at.err != nil && ctx.Err() == nil && !errors.Is(at.err, harness.ErrNoCatalog) {
		s.notice("%v; its ids are not verified", at.err)
	}
	return at.listing, at.err
}

// read gets a catalog from the directory of exports if there is one, and otherwise from the cache
// or the harness. It also reports whether the answer is fresh.
func (s *Set) read(ctx context.Context, name string, wantFresh bool) (*Listing, bool, error) {
	h, err := s.Harnesses.Get(name)
	if err != nil {
		// An export may describe a harness that this home does not know.
		h = &harness.Harness{Name: name}
	}
	var models []harness.Model
	fresh := true
	if dir := exportDir(); dir != "" {
		models, err = readExport(filepath.Join(dir, filepath.Base(h.Name)+".json"))
	} else if err == nil {
		models, fresh, err = s.discover(ctx, h, wantFresh)
	}
	if err == nil && len(models) == 0 {
		err = errors.New("it lists no models")
	}
	if err != nil {
		return nil, fresh, fmt.Errorf("cannot read the %s catalog: %w", h.Name, err)
	}
	return &Listing{Export{models}, h.Traits, h.Name}, fresh, nil
}

// DefaultModel asks a harness which model it runs when none is named. The answer is never cached,
// since the user's settings decide it. The error is harness.ErrNoDefault where there is only a
// catalog to go by.
func (s *Set) DefaultModel(ctx context.Context, h *harness.Harness) (string, error) {
	bounded, cancel := context.WithTimeoutCause(ctx, listTimeout, errTimeout)
	defer cancel()
	id, err := h.DefaultModel(bounded)
	if err != nil && exportDir() != "" { // Exports are for where a harness cannot be asked.
		return "", harness.ErrNoDefault
	}
	return id, err
}

func exportDir() string {
	return cmp.Or(os.Getenv("FLEET_MODEL_CATALOG_DIR"), os.Getenv("FM_MODEL_CATALOG_DIR"))
}

// Harness returns a harness that a chain or the index names, and passes its warning to Notice.
// That way the warning about a fallback or an auditor comes while somebody is there to read it.
func (s *Set) Harness(name string) (*harness.Harness, error) {
	h, err := s.Harnesses.Get(name)
	if err == nil {
		s.notice("%s", h.Warning())
	}
	return h, err
}

// Warm reads several catalogs at once, so that List need not wait for each in turn.
func (s *Set) Warm(ctx context.Context, names []string, fresh bool) {
	var wg sync.WaitGroup
	for _, name := range names {
		wg.Go(func() { _, _ = s.List(ctx, name, fresh) }) // List remembers its error.
	}
	wg.Wait()
}

func (s *Set) notice(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if _, said := s.said.LoadOrStore(text, true); !said && text != "" && s.Notice != nil {
		s.Notice("%s", text)
	}
}

func readExport(path string) ([]harness.Model, error) {
	data, err := jsonx.ReadFile(path, maxExport)
	if err != nil {
		return nil, err
	}
	var export Export
	if err := jsonx.Decode(path, data, &export); err != nil {
		return nil, err
	}
	for i, m := range export.Models {
		if m.ID == "" {
			return nil, fmt.Errorf(`%s: model %d has no "id"`, path, i+1)
		}
	}
	return export.Models, nil
}
