package push

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"fleetkit/lib/fault"
	"fleetkit/lib/git"
	"fleetkit/lib/home"
	"fleetkit/lib/routing"
)

// guard refuses the changes that would write to a file that git tracks or through something
// that is not ours, and holds back the whole group of any file that is refused.
func guard(h *home.Home, groups []group) {
	for i, g := range groups {
		if g.changes() {
			g.refuseUnwritable(h, i == pairGroup)
		}
		g.holdTogether()
	}
}

func (g group) refuseUnwritable(h *home.Home, isPair bool) {
	for _, c := range g {
		if c.err != nil {
			continue
		}
		if err := c.checkWritable(h, isPair); err != nil {
			c.refuse(Failed, err)
		}
	}
}

// holdTogether withholds the rest of a group in which one file has been refused.
func (g group) holdTogether() {
	refused := slices.IndexFunc(g, func(c *change) bool { return c.err != nil })
	if refused < 0 {
		return
	}
	for _, c := range g {
		if c.err == nil {
			c.skip(Withheld, c.Name+" goes only together with "+g[refused].Name)
		}
	}
}

func (c *change) checkWritable(h *home.Home, inPair bool) error {
	if c.backup != "" {
		if err := checkDestination(h, c.backup); err != nil {
			return err
		}
	}
	if inPair {
		if err := checkPairStore(h); err != nil {
			return err
		}
	}
	tracked, err := git.Tracked(h.Config(c.Name))
	if tracked {
		return fault.Refuse(fault.Tracked, "%s is tracked by git; update it through git, or untrack it with git rm --cached", h.Config(c.Name))
	}
	return err
}

// checkDestination refuses a name unless it leads, through real directories, to a regular
// file, to one of our own links, or to nothing.
func checkDestination(h *home.Home, name string) error {
	path := h.Config()
	for part := range strings.SplitSeq(name, "/") {
		path = filepath.Join(path, part)
		info, err := os.Lstat(path)
		switch last := path == h.Config(name); {
		case errors.Is(err, fs.ErrNotExist), err == nil && routing.Linked(h, name):
			return nil
		case err != nil:
			return err
		case info.Mode().Type() == fs.ModeSymlink:
			return errForeignLink(path)
		case last && !info.Mode().IsRegular():
			return fault.Refuse(fault.NotAFile, "%s is not a regular file; move it away", path)
		case !last && !info.IsDir():
			return errNotDirectory(path)
		}
	}
	return nil
}

// checkPairStore refuses anything else that has the name of the pair's link or directory.
func checkPairStore(h *home.Home) error {
	link := h.Config(routing.PairLink)
	if target, err := os.Readlink(link); !errors.Is(err, fs.ErrNotExist) && filepath.Dir(target) != pairsDir {
		return errForeignLink(link)
	}
	if info, err := os.Lstat(h.Config(pairsDir)); err == nil && !info.IsDir() {
		return errNotDirectory(h.Config(pairsDir))
	}
	return nil
}

func errNotDirectory(path string) error {
	return fault.Refuse(fault.NotAFile, "%s is not a directory; move it away", path)
}

func errForeignLink(path string) error {
	return fault.Refuse(fault.ForeignLink, "%s is not a link that config-push made, and nothing is written through it; move it away", path)
}
