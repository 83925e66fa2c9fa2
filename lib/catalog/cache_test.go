package catalog

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"fleetkit/lib/disk"
	"fleetkit/lib/harness"
	"fleetkit/lib/home"
)

// The harness lists one model, whose id counts the listings so far: m1, then m2.
const countingHarness = `{"harnesses": {"counting": {
	"headless": ["sh"],
	"catalog": {"argv": ["sh", "-c", "echo >>\"$0\"; echo m$(grep -c '' \"$0\")", %q]}}}}`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newHome returns the catalogs of a new home that has the counting harness, and that harness.
func newHome(t *testing.T) (*Set, *harness.Harness) {
	t.Helper()
	t.Setenv("FLEET_MODEL_CATALOG_DIR", "")
	t.Setenv("FM_MODEL_CATALOG_DIR", "")
	h, err := home.Find(t.TempDir())
	must(t, err)
	settings := fmt.Sprintf(countingHarness, filepath.Join(h.Dir, "listings"))
	must(t, os.MkdirAll(h.Config(), 0o755))
	must(t, os.WriteFile(h.Config("fleet.json"), []byte(settings), 0o644))
	catalogs, err := Open(h)
	must(t, err)
	counting, err := catalogs.Harnesses.Get("counting")
	must(t, err)
	return catalogs, counting
}

// wantListed reads the catalog as a new process would, sharing only the disk with the others.
func wantListed(ctx context.Context, t *testing.T, h *home.Home, fresh bool, want string) {
	t.Helper()
	catalogs, err := Open(h)
	if err != nil {
		t.Error(err)
		return
	}
	if listing, err := catalogs.List(ctx, "counting", fresh); err != nil || listing.Models[0].ID != want {
		t.Errorf("got %+v, %v; want the listing %s", listing, err, want)
	}
}

// waitReporter is a context that reports when it is first waited on, which discover does at the lock.
type waitReporter struct {
	context.Context
	report func()
}

func (c waitReporter) Done() <-chan struct{} {
	c.report()
	return c.Context.Done()
}

// launchTogether holds the cache's lock until many launches wait for it, and calls meanwhile before
// it lets them go. Each launch must get the listing want.
func launchTogether(t *testing.T, catalogs *Set, h *harness.Harness, fresh bool, want string, meanwhile func()) {
	t.Helper()
	lock, err := disk.Acquire(t.Context(), catalogs.cachePath(h)+".lock")
	must(t, err)
	var waiting, launches sync.WaitGroup
	for range 8 {
		waiting.Add(1)
		ctx := waitReporter{t.Context(), sync.OnceFunc(waiting.Done)}
		launches.Go(func() {
			defer ctx.report()
			wantListed(ctx, t, catalogs.home, fresh, want)
		})
	}
	waiting.Wait()
	meanwhile()
	lock.Release()
	launches.Wait()
}

var races = map[string]struct {
	cached, fresh bool
	want          string
}{
	"with no cache":         {want: "m1"},
	"fresh with no cache":   {fresh: true, want: "m1"},
	"fresh with an old one": {cached: true, fresh: true, want: "m2"},
}

func TestLaunchesAtOnceMakeOneListing(t *testing.T) {
	for name, c := range races {
		t.Run(name, func(t *testing.T) {
			catalogs, h := newHome(t)
			if c.cached {
				wantListed(t.Context(), t, catalogs.home, false, "m1")
			}
			launchTogether(t, catalogs, h, c.fresh, c.want, func() {})
		})
	}
}

// A listing is stamped before it is written. Launches that begin between the two must take it,
// although its time is earlier than their start.
func TestAListingWrittenDuringTheWaitIsTaken(t *testing.T) {
	for name, c := range races {
		t.Run(name, func(t *testing.T) {
			catalogs, h := newHome(t)
			if c.cached {
				wantListed(t.Context(), t, catalogs.home, false, "m1")
			}
			stamped, err := ask(t.Context(), h, catalogs.program(h))
			must(t, err)
			launchTogether(t, catalogs, h, c.fresh, c.want, func() { catalogs.keep(catalogs.cachePath(h), stamped) })
		})
	}
}

func TestOnlyAFreshListingAsksAgain(t *testing.T) {
	catalogs, _ := newHome(t)
	wantListed(t.Context(), t, catalogs.home, false, "m1")
	wantListed(t.Context(), t, catalogs.home, false, "m1")
	wantListed(t.Context(), t, catalogs.home, true, "m2")
	wantListed(t.Context(), t, catalogs.home, false, "m2")
}
