package harness

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"fleetkit/lib/git"
)

// Paths are the keys under which a CLI keeps what it knows of a repository and of its workspace.
type Paths struct {
	Repo, Workspace string // They are empty if the request has no repository.
	Trusted         bool   // fleet.json lists the repository under trust.
}

// Inheritance is what one process of a harness is given of the user's setup.
type Inheritance struct {
	Args []string
	// Before is done before the process starts. After is done when it has gone, and leaves nothing
	// in the user's config that names the workspace.
	Before, After func() error
}

func (h *Harness) inherit(req Request, trusted bool) (Inheritance, error) {
	adapter, ok := h.Adapter.(Heir)
	if !ok {
		return Inheritance{}, nil
	}
	p := Paths{Trusted: trusted}
	if req.Repo != "" {
		root, err := git.At(req.Repo).Root()
		if err != nil {
			return Inheritance{}, err
		}

		// The workspace of a dry run does not exist.
		resolved, _ := filepath.EvalSymlinks(req.Dir)
		p.Repo = root
		p.Workspace = cmp.Or(resolved, req.Dir)
	}
	return adapter.Inherit(h, req, p)
}

func (i Inheritance) lend() error {
	if i.Before == nil {
		return nil
	}
	return i.Before()
}

// settle fails no turn, since the work is done. Its error goes to the supervisor's log.
func (i Inheritance) settle() {
	if i.After == nil {
		return
	}
	if err := i.After(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}
