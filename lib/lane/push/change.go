package push

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/routing"
)

const (
	fileMode = 0o644
)

// change is what is to become of one of a lane's files.
type change struct {
	Item
	have, want []byte // nil for an absent file
	aside      string // the name under which to keep content that no push brought
	err        error
}

// inspect compares a file of a pack with the lane's.
func inspect(h *home.Home, f File, memory *receipt) *change {
	c := &change{Item: Item{Name: f.Name}}
	if !f.Absent {
		c.want = append([]byte{}, f.Data...)
	}
	switch {
	case f.Withheld != "":
		return c.refuse(Withheld, fault.Refuse(fault.Withheld, "%s", f.Withheld))
	case len(c.want) > jsonx.MaxConfig:
		return c.refuse(Failed, jsonx.TooLarge(f.Name, jsonx.MaxConfig))
	case digest(c.want) != f.SHA256:
		return c.refuse(Failed, fault.Refuse(fault.BadDigest, "%s does not match its digest, so it was damaged on the way; push again", f.Name))
	}
	err := checkDestination(h, f.Name)
	if err == nil {
		c.have, err = readPresent(h.Config(f.Name))
	}
	switch have := digest(c.have); {
	case err != nil:
		return c.refuse(Failed, err)
	case have == f.SHA256:
		c.Result = Unchanged
		return c
	case have != "" && !slices.Contains(memory.Ours[f.Name], have):
		c.aside = f.Name + ".local-" + have[:8]
		c.Reason = "the lane's own version is kept as config/" + c.aside
	}
	if c.Result = Pushed; f.Absent {
		c.Result = Removed
	}
	return c
}

// readPresent returns nil for an absent file, which one of our own links that dangles is.
func readPresent(path string) ([]byte, error) {
	path, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return jsonx.ReadFile(path, jsonx.MaxConfig)
}

func (c *change) refuse(result Result, err error) *change {
	c.Result, c.Reason, c.aside, c.err = result, err.Error(), "", err
	return c
}

func (c *change) write(h *home.Home) error {
	path := h.Config(c.Name)
	if c.want != nil {
		return disk.Write(path, c.want, fileMode)
	}
	if err := disk.Remove(path); err != nil {
		return err
	}
	return disk.SyncDir(filepath.Dir(path))
}

// group is files that change together or not at all.
type group []*change

func (g group) changes() bool { return slices.ContainsFunc(g, (*change).Changed) }

func (g group) halfDone() bool { return fault.Is(g[0].err, fault.Unwritable) }

func (g group) refuse(result Result, err error) {
	for _, c := range g {
		c.refuse(result, err)
	}
}

func (g group) pair() routing.Pair { return routing.Pair{Index: g[0].want, Dispatch: g[1].want} }

// vet withholds a pair that the lane's own harnesses and accounts could not run.
func (g group) vet(ctx context.Context, h *home.Home, dryRun bool) {
	var unverified []string
	parsed, err := g.pair().Parse("")
	if err == nil {
		unverified, err = check(ctx, h, parsed, dryRun, nil)
	}
	if err != nil {
		g.refuse(Withheld, fault.Refuse(fault.Withheld, "%v", err))
	} else if len(unverified) > 0 && g[0].Changed() {
		note := fmt.Sprintf("; no catalog on the lane verifies %s", strings.Join(unverified, ", "))
		g[0].Reason = strings.TrimPrefix(g[0].Reason+note, "; ")
	}
}

func (g group) keepEdits(h *home.Home) error {
	for _, c := range g {
		if c.aside != "" {
			if err := disk.Write(h.Config(c.aside), c.have, disk.PrivateFile); err != nil {
				return err
			}
		}
	}
	return nil
}
