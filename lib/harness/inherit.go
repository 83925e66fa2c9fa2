package harness

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"fleetkit/lib/git"
)

// heir is an adapter whose CLI keeps the user's trust and approvals under a repository's path. A
// workspace is a repository of its own, which the CLI would take for a stranger's.
type heir interface {
	// inherit reads the user's config, and writes nothing.
	inherit(h *Harness, req Request, p paths) (inheritance, error)
}

// paths are the keys under which a CLI keeps what it knows of a repository and of its workspace.
type paths struct {
	repo, workspace string // They are empty if the request has no repository.
	trusted         bool   // fleet.json lists the repository under trust.
}

// inheritance is what one process of a harness is given of the user's setup.
type inheritance struct {
	args []string
	// before is done before the process starts. after is done when it has gone, and leaves nothing
	// in the user's config that names the workspace.
	before, after func() error
}

func (h *Harness) inherit(req Request, trusted bool) (inheritance, error) {
	adapter, ok := h.adapter.(heir)
	if !ok {
		return inheritance{}, nil
	}
	p := paths{trusted: trusted}
	if req.Repo != "" {
		root, err := git.At(req.Repo).Root()
		if err != nil {
			return inheritance{}, err
		}

		// The workspace of a dry run does not exist.
		resolved, _ := filepath.EvalSymlinks(req.Dir)
		p.repo = root
		p.workspace = cmp.Or(resolved, req.Dir)
	}
	return adapter.inherit(h, req, p)
}

func (i inheritance) lend() error {
	if i.before == nil {
		return nil
	}
	return i.before()
}

// settle fails no turn, since the work is done. Its error goes to the supervisor's log.
func (i inheritance) settle() {
	if i.after == nil {
		return
	}
	if err := i.after(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	}
}
