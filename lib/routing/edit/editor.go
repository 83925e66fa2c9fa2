// Package edit is the upkeep of a home's routing pair: edits that are checked before they
// are written, history, and searches for retired ids.
//
// An edit takes the routing lock, changes only the bytes that it must, and is refused if it adds
// a fault or if the files changed meanwhile. The old pair is stored before the new one is
// written, so every edit can be rolled back.
package edit

import (
	"context"
	"errors"
	"slices"
	"strings"

	"fleetkit/lib/catalog"
	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
)

// Editor changes a home's pair.
type Editor struct {
	Home     *home.Home
	Catalogs *catalog.Set
	DryRun   bool
}

// Result is what an edit did, or in a dry run would do.
type Result struct {
	Generation string   `json:"generation"`
	Previous   string   `json:"previous"`
	Changes    []Change `json:"changes"`
	Stale      []string `json:"stale_runs,omitzero"` // runs still on an id that was replaced
	DryRun     bool     `json:"dry_run,omitzero"`
	Chosen     []Choice `json:"chosen,omitzero"` // by Init

	// Summary is what Init chose and how to change it, as lines for a person.
	Summary []string `json:"-"`
}

// edit changes a valid pair.
func (e Editor) edit(ctx context.Context, change func(*routing.Generation) (routing.Pair, error)) (Result, error) {
	return e.replace(ctx, func(old routing.Pair) (routing.Pair, error) {
		g, err := old.Parse(e.Home.Config())
		if err != nil {
			return old, err
		}
		return change(g)
	})
}

// replace reads the pair, lets change make another of it, checks that, and writes it. The old
// pair is stored first, whatever state it is in, so that nothing is ever lost.
func (e Editor) replace(ctx context.Context, change func(routing.Pair) (routing.Pair, error)) (Result, error) {
	if !e.DryRun {
		lock, err := disk.Acquire(ctx, e.Home.State("routing.lock"))
		if err != nil {
			return Result{}, err
		}
		defer lock.Release()
	}
	if routing.Published(e.Home) {
		return Result{}, fault.Refuse(fault.Published, "the routing files in %s are a copy that config-push keeps; edit them in the home that pushes", e.Home.Config())
	}
	old, err := routing.ReadPair(e.Home)
	if err != nil {
		return Result{}, err
	}
	files, err := change(old)
	if err != nil {
		return Result{}, err
	}
	if max(len(files.Index), len(files.Dispatch)) > jsonx.MaxConfig {
		return Result{}, jsonx.TooLarge("the edited file", jsonx.MaxConfig)
	}
	before, broken := old.Parse("")
	if broken != nil {
		before, _ = routing.Pair{}.Parse("")
	}
	g, err := files.Parse(e.Home.Config())
	if err == nil {
		err = e.noNewFaults(ctx, before, g)
	}
	if err != nil {
		return Result{}, err
	}
	result := Result{Generation: g.ID, Previous: old.ID(), Changes: Diff(old, files), Stale: e.stale(before.Index, g.Index), DryRun: e.DryRun}
	if e.DryRun || result.Generation == result.Previous {
		return result, nil
	}
	return result, e.write(old, g)
}

func (e Editor) write(old routing.Pair, g *routing.Generation) error {
	// A catalog can take a while, and a text editor does not take our lock.
	if now, err := routing.ReadPair(e.Home); err != nil || now.ID() != old.ID() {
		return fault.TryLater(fault.Changed, "the routing files changed while the edit was being checked; run it again")
	}
	if err := (&routing.Generation{ID: old.ID(), Files: old}).Remember(e.Home); err != nil {
		return err
	}
	if err := g.Files.Write(e.Home.Config()); err != nil {
		return err
	}
	return g.Remember(e.Home)
}

// noNewFaults refuses an edit that makes the pair worse. Faults that were there before do
// not count, or two of them could never be mended one at a time.
func (e Editor) noNewFaults(ctx context.Context, old, g *routing.Generation) error {
	uses, _ := old.Uses()
	before := setOf(uses, func(u routing.Use) routing.Use { return u })
	// Only new uses need a catalog, unless an id is being retired: any use may be an alias of that.
	retiring := !slices.Equal(old.Index.Retired, g.Index.Retired)
	ask := func(u routing.Use) bool { return retiring || !before[u] }
	faults := g.Check(ctx, e.Catalogs, ask).Faults
	if len(faults) == 0 {
		return ctx.Err()
	}
	var added []error
	known := setOf(old.Check(ctx, e.Catalogs, ask).Faults, func(f routing.Fault) routing.Use { return f.Use })
	for _, f := range faults {
		if !known[f.Use] {
			added = append(added, f)
		}
	}
	if added != nil {
		return fault.Refuse(fault.BadEdit, "nothing was changed: %w", errors.Join(added...))
	}
	return ctx.Err()
}

func setOf[T any, K comparable](items []T, key func(T) K) map[K]bool {
	set := map[K]bool{}
	for _, item := range items {
		set[key(item)] = true
	}
	return set
}

// stale lists the runs, not yet over, whose chains hold an id that the edit takes out of a role.
func (e Editor) stale(old, now *routing.Index) (ids []string) {
	kept := setOf(now.Members(), func(m model.Member) model.Member { return m })
	replaced := slices.DeleteFunc(old.Members(), func(m model.Member) bool { return kept[m] })
	if len(replaced) == 0 {
		return nil
	}
	isStale := func(m model.Member) bool { return usesAny(m, replaced) }
	for t, unreadable := range (runs.Store{Home: e.Home}).All() {
		if unreadable != nil || t.Route == nil {
			continue
		}
		mayGoOn := !t.Run.State.Ended() || t.Run.State == task.Lost
		if mayGoOn && slices.ContainsFunc(t.Route.Chain, isStale) {
			ids = append(ids, t.ID)
		}
	}
	return ids
}

// usesAny reports whether a member, or its Then, has the id of one of the index's entries.
func usesAny(m model.Member, entries []model.Member) bool {
	for _, entry := range entries {
		sameID := entry.Model == m.Model && strings.EqualFold(entry.Harness, m.Harness)
		if sameID && (m.Role == "" || m.Role == entry.Role) {
			return true
		}
	}
	return m.Then != nil && usesAny(*m.Then, entries)
}
