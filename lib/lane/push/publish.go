package push

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"

	"fleetkit/lib/disk"
	"fleetkit/lib/home"
	"fleetkit/lib/routing"
)

// A lane's config/ holds its pair like this:
//
//	model-index.json   -> .pair/model-index.json
//	crew-dispatch.json -> .pair/crew-dispatch.json
//	.pair              -> .pairs/NAME
const pairsDir = ".pairs"

// dirMode lets whoever may read config/ read the pair.
const dirMode = 0o755

// publish makes a pair the lane's. Only step 3 changes what a reader sees, and it is one rename.
func publish(h *home.Home, pair group) error {
	if err := errors.Join(disk.MkdirAll(h.Config()), os.MkdirAll(h.Config(pairsDir), dirMode)); err != nil {
		return err
	}
	// 1. Plain files become links to a copy of themselves.
	if err := takeOver(h, pair); err != nil {
		return err
	}
	// 2. A file that is about to appear gets its link, which as yet leads nowhere.
	for _, c := range pair {
		if c.want != nil && !routing.Linked(h, c.Name) {
			if err := link(h, c.Name, filepath.Join(routing.PairLink, c.Name)); err != nil {
				return err
			}
		}
	}
	// 3. The pair's link is switched to a new directory that holds the new files.
	before, _ := os.Readlink(h.Config(routing.PairLink))
	if err := switchPair(h, pair, func(c *change) []byte { return c.want }); err != nil {
		return err
	}
	// 4. What is left over goes, be it from this push or from one that was killed.
	return errors.Join(unlinkAbsent(h, pair), prune(h, before))
}

// takeOver makes the pair's link lead to a copy of the files that the lane has now, and replaces
// each of those files with a link through it. A reader sees the same content throughout.
func takeOver(h *home.Home, pair group) error {
	if routing.Published(h) {
		return nil
	}
	if err := switchPair(h, pair, func(c *change) []byte { return c.have }); err != nil {
		return err
	}
	for _, c := range pair {
		if c.have != nil {
			if err := link(h, c.Name, filepath.Join(routing.PairLink, c.Name)); err != nil {
				return err
			}
		}
	}
	return nil
}

// switchPair writes a new directory and turns the pair's link to it. No name is used twice, so a
// reader that finds the link as it left it knows that no push came in between.
func switchPair(h *home.Home, pair group, content func(*change) []byte) error {
	dir := h.Config(pairsDir, rand.Text())
	err := os.Mkdir(dir, dirMode)
	if err != nil {
		return err
	}
	for _, c := range pair {
		if data := content(c); data != nil {
			err = errors.Join(err, disk.Write(filepath.Join(dir, c.Name), data, fileMode))
		}
	}
	if err = errors.Join(err, disk.SyncDir(h.Config(pairsDir))); err != nil {
		return err
	}
	return link(h, routing.PairLink, filepath.Join(pairsDir, filepath.Base(dir)))
}

// link durably replaces a name under config/ with a symbolic link.
func link(h *home.Home, name, target string) error {
	temp := h.Config(pairsDir, "link")
	err := disk.Remove(temp)
	if err == nil {
		err = os.Symlink(target, temp)
	}
	if err == nil {
		err = os.Rename(temp, h.Config(name))
	}
	if err != nil {
		return err
	}
	return disk.SyncDir(h.Config())
}

// unlinkAbsent removes the links that lead nowhere.
func unlinkAbsent(h *home.Home, pair group) (err error) {
	for _, c := range pair {
		if c.want == nil && routing.Linked(h, c.Name) {
			err = errors.Join(err, disk.Remove(h.Config(c.Name)))
		}
	}
	return err
}

// prune removes every directory but the pair's and the one before it. That one stays for a
// reader, such as cat, that is just following the link.
func prune(h *home.Home, before string) error {
	now, err := os.Readlink(h.Config(routing.PairLink))
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(h.Config(pairsDir))
	for _, entry := range entries {
		if dir := filepath.Join(pairsDir, entry.Name()); dir != now && dir != before {
			err = errors.Join(err, os.RemoveAll(h.Config(dir)))
		}
	}
	return err
}
