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

const fileMode = 0o644

// change is what is to become of one of a lane's files.
type change struct {
	Item
	have, want []byte // nil for an absent file
	backup     string // where an edit made on the lane is kept; empty if there is none
	err        error
}

// inspect compares a file of a pack with the lane's.
func inspect(h *home.Home, f File, received *receipt) *change {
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
	if err != nil {
		return c.refuse(Failed, err)
	}
	have := digest(c.have)
	if have == f.SHA256 {
		c.Result = Unchanged
		return c
	}
	editedOnLane := have != "" && !slices.Contains(received.Ours[f.Name], have)
	if editedOnLane {
		c.backup = f.Name + ".local-" + have[:8]
		c.Reason = "the lane's own version is kept as config/" + c.backup
	}
	c.Result = Pushed
	if f.Absent {
		c.Result = Removed
	}
	return c
}

// readPresent returns nil for an absent file. A link of ours that leads nowhere counts as absent.
func readPresent(path string) ([]byte, error) {
	path, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return jsonx.ReadFile(path, jsonx.MaxConfig)
}

// refuse leaves the file as it is, because of a fault of its own.
func (c *change) refuse(result Result, err error) *change {
	c.skip(result, err.Error())
	c.err = err
	return c
}

// skip leaves the file as it is, so it needs no backup either.
func (c *change) skip(result Result, reason string) {
	c.Result = result
	c.Reason = reason
	c.backup = ""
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

func (g group) writeFailed() bool { return fault.Is(g[0].err, fault.Unwritable) }

func (g group) refuse(result Result, err error) {
	for _, c := range g {
		c.refuse(result, err)
	}
}

func (g group) pair() routing.Pair { return routing.Pair{Index: g[0].want, Dispatch: g[1].want} }

// checkRunnable withholds a pair that the lane's own harnesses and accounts could not run.
func (g group) checkRunnable(ctx context.Context, h *home.Home, dryRun bool) {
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

// keepEdits copies each file that was edited on the lane to its backup.
func (g group) keepEdits(h *home.Home) error {
	for _, c := range g {
		if c.backup != "" {
			if err := disk.Write(h.Config(c.backup), c.have, disk.PrivateFile); err != nil {
				return err
			}
		}
	}
	return nil
}
