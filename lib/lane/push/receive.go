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
	if p.cameFrom(h) {
		return nil, errSameHome(h)
	}
	if !opts.DryRun {
		lock, err := disk.Acquire(ctx, lockPath(h))
		if err != nil {
			return nil, err
		}
		defer lock.Release()
	}
	received, err := readReceipt(h)
	if err != nil {
		return nil, err
	}
	groups := p.plan(ctx, h, received, opts.DryRun)
	if ctx.Err() != nil {
		// A catalog's listing may have been cut short, so the plan cannot be trusted.
		return nil, context.Cause(ctx)
	}
	r := &Report{}
	if !opts.DryRun && p.Sequence >= received.Sequence {
		if err := p.apply(h, groups, received); err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(groups, group.writeFailed) {
			r.Told, err = received.tell(h, opts.Relaunching)
			r.fail(err)
		}
	}
	for _, c := range slices.Concat(groups...) {
		r.Items = append(r.Items, c.Item)
		r.fail(c.err)
	}
	if opts.DryRun && r.HasPair() {
		r.Generation = groups[pairGroup].pair().ID()
	} else if pair, err := routing.ReadPair(h); err == nil {
		r.Generation = pair.ID()
	}
	return r, nil
}

// cameFrom reports whether h is the home that made the pack. A copy of that home has the same
// source name, but only the original has given out this very sequence number.
func (p *Pack) cameFrom(h *home.Home) bool {
	var sent Stamp
	if load(sentPath(h), &sent) != nil {
		return false
	}
	return sent.Source == p.Source && sent.Sequence >= p.Sequence
}

// pairGroup is the place of the routing pair among a plan's groups.
const pairGroup = 0

// plan decides what becomes of each file, the pair first. It changes none.
func (p *Pack) plan(ctx context.Context, h *home.Home, received *receipt, dryRun bool) []group {
	groups := []group{{inspect(h, p.Pair[0], received), inspect(h, p.Pair[1], received)}}
	for i, f := range p.Files {
		err := checkName(f.Name)
		if slices.ContainsFunc(p.Files[:i], func(other File) bool { return strings.EqualFold(other.Name, f.Name) }) {
			err = fault.Refuse(fault.BadName, `%q is listed twice, but for letter case; keep one in "inherit"`, f.Name)
		}
		if err != nil && f.Withheld == "" {
			groups = append(groups, group{(&change{Item: Item{Name: f.Name}}).refuse(Failed, err)})
		} else {
			groups = append(groups, group{inspect(h, f, received)})
		}
	}
	guard(h, groups)
	for _, g := range groups {
		if g.changes() && p.Sequence < received.Sequence {
			g.refuse(Withheld, fault.Fail(fault.Superseded, "the lane has a newer push, made at %s; push again to replace it, or delete its %s if that time is wrong",
				time.UnixMicro(received.Sequence).UTC().Format(time.RFC3339), receiptPath(h)))
		}
	}
	if pair := groups[pairGroup]; pair.changes() {
		pair.checkRunnable(ctx, h, dryRun)
	}
	return groups
}

// apply records the push and whom to tell of it, and only then changes files.
func (p *Pack) apply(h *home.Home, groups []group, received *receipt) error {
	var changed []string
	for _, c := range slices.Concat(groups...) {
		if c.Changed() {
			changed = append(changed, c.Name)
		}
		received.noteContent(c)
	}
	// The stamp is kept even when nothing changes, or an earlier push that arrives late would be taken.
	received.Stamp = p.Stamp
	received.noteUntold(h, changed)
	if err := save(receiptPath(h), received); err != nil {
		return err
	}
	for i, g := range groups {
		err := g.keepEdits(h)
		switch {
		case err != nil:
		case i == pairGroup && g.changes():
			err = publish(h, g)
		case i == pairGroup && g[0].Result == Unchanged:
			// The push that brought this pair may have been killed before it had cleaned up.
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

// noteContent records which contents of a file are a push's, and so need no backup later.
func (r *receipt) noteContent(c *change) {
	if !c.Changed() && c.Result != Unchanged {
		return
	}
	ours := []string{digest(c.want)}
	// If this push is killed before it writes the file, the earlier push's content is still there.
	if c.Changed() && c.backup == "" {
		ours = append(ours, digest(c.have))
	}
	r.Ours[c.Name] = ours
}
