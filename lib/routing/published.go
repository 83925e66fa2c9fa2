package routing

import (
	"os"
	"path/filepath"

	"fleetkit/lib/home"
)

// Linked reports whether a name under config/ is one of the pair's files and a link through PairLink.
func Linked(h *home.Home, name string) bool {
	target, _ := os.Readlink(h.Config(name))
	return (name == IndexFile || name == DispatchFile) && target == filepath.Join(PairLink, name)
}

// Published reports whether the home's pair is a copy that config-push put there.
func Published(h *home.Home) bool { return locate(h).published }

// place is where today's files are.
type place struct {
	link      string // what PairLink leads to, which is new after every push
	published bool   // every file of the pair that exists is read through the link
}

func locate(h *home.Home) (p place) {
	p.link, _ = os.Readlink(h.Config(PairLink))
	if !filepath.IsLocal(p.link) {
		return p
	}
	for _, name := range []string{IndexFile, DispatchFile} {
		if Linked(h, name) {
			p.published = true
		} else if exists(h.Config(name)) || exists(h.Config(p.link, name)) {
			return place{link: p.link}
		}
	}
	return p
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// readBetweenPushes reads from the directory that holds today's files. It reads again if a push
// came meanwhile.
func readBetweenPushes[T any](h *home.Home, read func(dir string) (T, error)) (T, error) {
	for {
		at := locate(h)
		dir := h.Config()
		if at.published {
			dir = h.Config(at.link)
		}
		if v, err := read(dir); locate(h) == at {
			return v, err
		}
	}
}
