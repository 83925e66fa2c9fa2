package push

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/routing"
)

// Options say how a lane is to take a pack.
type Options struct {
	DryRun      bool   `help:"Say what would happen, and change nothing."`
	Relaunching string `hidden:""` // a run that is about to be replaced, and so is not told yet
}

// receipt is what a lane remembers of pushes. It is written before any file is.
type receipt struct {
	Stamp
	// Ours has the digests that a file can have without anybody having edited it: the last
	// push's, and the one before in case that push did not finish.
	Ours   map[string][]string `json:"ours"`
	Untold map[string]news     `json:"untold,omitempty"` // by run
}

func receiptPath(h *home.Home) string { return h.State("push", "received.json") }
func lockPath(h *home.Home) string    { return h.State("push", "received.lock") }

func readReceipt(h *home.Home) (*receipt, error) {
	r := &receipt{Ours: map[string][]string{}, Untold: map[string]news{}}
	err := load(receiptPath(h), r)
	if r.Version > version {
		err = fault.Refuse(fault.NewerFormat, "%s was written by a later release; upgrade fleetkit", receiptPath(h))
	}
	return r, err
}

// Read decodes a pack. Its files are judged when it is received.
func Read(r io.Reader) (*Pack, error) {
	data, err := io.ReadAll(io.LimitReader(r, maxPack+1))
	if err != nil {
		return nil, err
	} else if len(data) > maxPack {
		return nil, jsonx.TooLarge("the pack", maxPack)
	}
	var p Pack
	err = jsonx.Decode("stdin", data, &p)
	switch {
	case p.Version > version:
		return nil, fault.Refuse(fault.VersionMismatch, "the pack has version %d and this release reads version %d; install the same release on both", p.Version, version)
	case err != nil:
		return nil, fmt.Errorf("cannot read what config-push pack wrote: %w", err)
	case p.Version != version || p.Sequence < 1 || p.Pair[0].Name != routing.IndexFile || p.Pair[1].Name != routing.DispatchFile:
		return nil, fault.Refuse(fault.BadPack, "stdin is not a pack; pipe in what config-push pack writes")
	}
	return &p, nil
}

func errSameHome(h *home.Home) error {
	return fault.Refuse(fault.SameHome, "%s is the home that is pushing; give the lane a home of its own", h.Dir)
}

// Receive makes the pack's files the home's own, as far as they pass its guards.
func (p *Pack) Receive(ctx context.Context, h *home.Home, opts Options) *Report {
	r, err := p.receive(ctx, h, opts)
	if err != nil {
		return p.failure(err)
	}
	return r
}

func (p *Pack) receive(ctx context.Context, h *home.Home, opts Options) (*Report, error) {
	// Only the source knows of this very stamp. A copy of its home has an earlier one.
	if sent := (Stamp{}); load(sentPath(h), &sent) == nil && sent.Source == p.Source && sent.Sequence >= p.Sequence {
		return nil, errSameHome(h)
	}
	if !opts.DryRun {
		lock, err := disk.Acquire(ctx, lockPath(h))
		if err != nil {
			return nil, err
		}
		defer lock.Release()
	}
	memory, err := readReceipt(h)
	if err != nil {
		return nil, err
	}
	groups := p.plan(ctx, h, memory, opts.DryRun)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx) // the catalogs may not have been heard
	}
	r := &Report{}
	if !opts.DryRun && p.Sequence >= memory.Sequence {
		if err := p.apply(h, groups, memory); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(groups, group.halfDone) {
			r.Told, err = memory.tell(h, opts.Relaunching)
			r.fail(err)
		}
	}
	for _, c := range slices.Concat(groups...) {
		r.Items = append(r.Items, c.Item)
		r.fail(c.err)
	}
	if opts.DryRun && r.HasPair() {
		r.Generation = groups[0].pair().ID()
	} else if pair, err := routing.ReadPair(h); err == nil {
		r.Generation = pair.ID()
	}
	return r, nil
}

// plan decides what becomes of each file, the pair first. It changes none.
func (p *Pack) plan(ctx context.Context, h *home.Home, memory *receipt, dryRun bool) []group {
	groups := []group{{inspect(h, p.Pair[0], memory), inspect(h, p.Pair[1], memory)}}
	for i, f := range p.Files {
		err := checkName(f.Name)
		if slices.ContainsFunc(p.Files[:i], func(other File) bool { return strings.EqualFold(other.Name, f.Name) }) {
			err = fault.Refuse(fault.BadName, `%q is listed twice, but for letter case; keep one in "inherit"`, f.Name)
		}
		if err != nil && f.Withheld == "" {
			groups = append(groups, group{(&change{Item: Item{Name: f.Name}}).refuse(Failed, err)})
		} else {
			groups = append(groups, group{inspect(h, f, memory)})
		}
	}
	guard(h, groups)
	for _, g := range groups {
		if g.changes() && p.Sequence < memory.Sequence {
			g.refuse(Withheld, fault.Fail(fault.Superseded, "the lane has a newer push, made at %s; push again to replace it, or delete its %s if that time is wrong",
				time.UnixMicro(memory.Sequence).UTC().Format(time.RFC3339), receiptPath(h)))
		}
	}
	if pair := groups[0]; pair.changes() {
		pair.vet(ctx, h, dryRun)
	}
	return groups
}

// apply records the push and whom to tell of it, and only then changes files.
func (p *Pack) apply(h *home.Home, groups []group, memory *receipt) error {
	var changed []string
	for _, c := range slices.Concat(groups...) {
		if c.Changed() {
			changed = append(changed, c.Name)
		}
		if c.Changed() || c.Result == Unchanged {
			if memory.Ours[c.Name] = []string{digest(c.want)}; c.Changed() && c.aside == "" {
				memory.Ours[c.Name] = append(memory.Ours[c.Name], digest(c.have))
			}
		}
	}
	memory.Stamp = p.Stamp // even when nothing changes, or an earlier push could still arrive
	memory.noteUntold(h, changed)
	if err := save(receiptPath(h), memory); err != nil {
		return err
	}
	for i, g := range groups {
		err := g.keepEdits(h)
		switch {
		case err != nil:
		case i == 0 && g.changes():
			err = publish(h, g)
		case i == 0 && g[0].Result == Unchanged: // the push that made it so may have been killed
			err = unlinkAbsent(h, g)
		case g.changes():
			err = g[0].write(h)
		}
		if err != nil {
			g.refuse(Failed, fault.Fail(fault.Unwritable, "%v", err))
		}
	}
	return nil
}
