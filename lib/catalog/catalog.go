// Package catalog knows which models each harness offers: from an export, a cached listing
// or the harness itself.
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
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
)

// maxExport bounds a catalog export, which can be far larger than a config file.
const maxExport = 16 << 20

// Shelf holds one home's catalogs, reading each as seldom as it can. It is safe for concurrent use.
type Shelf struct {
	Harnesses harness.Set
	// ReadOnly keeps new listings out of the cache.
	ReadOnly bool
	// Notice, if set, hears once of each reason why an id cannot be verified, and of each harness's warning.
	Notice func(format string, args ...any)

	home  *home.Home
	slots sync.Map // harness name -> *slot
	said  sync.Map // notices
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

// Open returns a home's shelf. No catalog is read until it is asked for.
func Open(h *home.Home) (*Shelf, error) {
	set, err := harness.Load(h)
	return &Shelf{Harnesses: set, home: h}, err
}

// List returns a harness's catalog, or says why it cannot be read. Unless fresh is set, it
// may come from the cache.
func (s *Shelf) List(ctx context.Context, name string, fresh bool) (*Listing, error) {
	name = strings.ToLower(name)
	stored, _ := s.slots.LoadOrStore(name, &slot{})
	at := stored.(*slot)
	at.Lock()
	defer at.Unlock()
	if at.fresh || !fresh && (at.listing != nil || at.err != nil) {
		return at.listing, at.err
	}
	h, unknown := s.Harnesses.Get(name)
	if unknown != nil {
		h = &harness.Harness{Name: name}
	}
	var models []harness.Model
	at.listing, at.fresh = nil, true
	if dir := cmp.Or(os.Getenv("FLEET_MODEL_CATALOG_DIR"), os.Getenv("FM_MODEL_CATALOG_DIR")); dir != "" {
		models, at.err = readExport(filepath.Join(dir, filepath.Base(h.Name)+".json"))
	} else if at.err = unknown; unknown == nil {
		models, at.fresh, at.err = s.discover(ctx, h, fresh)
	}
	if at.err == nil && len(models) == 0 {
		at.err = errors.New("it lists no models")
	}
	if at.err != nil {
		at.err = fmt.Errorf("cannot read the %s catalog: %w", h.Name, at.err)
		if ctx.Err() == nil && !errors.Is(at.err, harness.ErrNoCatalog) {
			s.notice("%v; its ids are not verified", at.err)
		}
		return nil, at.err
	}
	at.listing = &Listing{Export{models}, h.Traits, h.Name}
	return at.listing, nil
}

// Harness returns a harness that a chain or the index names. Notice hears of its warning, so
// that a fallback's or an auditor's is given while somebody is there to read it.
func (s *Shelf) Harness(name string) (*harness.Harness, error) {
	h, err := s.Harnesses.Get(name)
	if err == nil {
		s.notice("%s", h.Warning())
	}
	return h, err
}

// Warm reads several catalogs at once, so that List need not wait for each in turn.
func (s *Shelf) Warm(ctx context.Context, names []string, fresh bool) {
	var wg sync.WaitGroup
	for _, name := range names {
		wg.Go(func() { _, _ = s.List(ctx, name, fresh) }) // List remembers its error
	}
	wg.Wait()
}

func (s *Shelf) notice(format string, args ...any) {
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
