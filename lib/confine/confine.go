// Package confine is the one wrapper of every program that is started for a run: its agents, its
// setup, its checks, and our git calls in a repository to which those could write.
//
// Such a program is marked as the run's, so that our commands can tell it from a person. In a
// confined run it also gets a TMPDIR of its own, and can write only where its Policy grants that.
// The limit is set by a prefix to its command line, which restricts itself and then becomes the
// program. So nothing stays in between, and no descendant can lift the limit. If the limit cannot
// be set, the program is not run.
package confine

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// Policy says how programs are started for one run in one directory. The zero Policy changes nothing.
type Policy struct {
	home     *home.Home
	run      string
	dir      string
	confined bool
	extra    []Grant
	start    Starter
}

// For returns the policy for a task's programs in dir, which is its workspace or a clone for its checks.
func For(h *home.Home, t *task.Task, dir string) Policy {
	return Policy{home: h, run: t.ID, dir: dir, confined: t.Run.Confined != ""}
}

// Confined reports whether the policy limits writes.
func (p Policy) Confined() bool { return p.confined }

// With returns a policy that also has these grants.
func (p Policy) With(grants ...Grant) Policy {
	p.extra = slices.Concat(p.extra, grants)
	return p
}

// Temp returns the TMPDIR of a confined program. Each directory has its own, so that nothing a
// worker leaves there can sway a check. The path is short because programs put sockets in it.
func (p Policy) Temp() string { return filepath.Join(Temps(p.home, p.run), shortHash(p.dir, 3)) }

// Temps returns the directory that holds every TMPDIR of a run.
func Temps(h *home.Home, id string) string { return h.State("tmp", shortHash(id, 5)) }

func shortHash(text string, bytes int) string {
	sum := sha256.Sum256([]byte(text))
	return fmt.Sprintf("%x", sum[:bytes])
}

// DropTemp deletes the TMPDIR, if the policy has one.
func (p Policy) DropTemp() error {
	if !p.confined {
		return nil
	}
	return disk.RemoveAll(p.Temp())
}

// Wrap makes cmd run under the policy. Its environment must be complete, and it must not have started.
func (p Policy) Wrap(cmd *exec.Cmd) error {
	if err := p.Label(cmd); err != nil || !p.confined {
		return err
	}
	if err := Available(); err != nil {
		return fault.Refuse(fault.CannotConfine, "the run is confined, but %w; go on with it where there is Landlock, or spawn it again without", err)
	}
	grants, err := p.grants()
	if err != nil {
		return err
	}
	spawn, err := proc.Sibling("spawn")
	if err != nil {
		return err
	}
	cmd.Args = slices.Concat([]string{spawn}, prefixArgs(grants), []string{cmd.Path}, cmd.Args[1:])
	cmd.Path = spawn
	return nil
}

// Label is Wrap for a program that limits its own writes, to Roots. It only sets the environment.
func (p Policy) Label(cmd *exec.Cmd) error {
	if p.run != "" {
		cmd.Env = proc.Owned(cmd.Environ(), ownerOf(p.home, p.run))
	}
	if !p.confined {
		return nil
	}
	cmd.Env = append(cmd.Environ(), "TMPDIR="+p.Temp())
	return os.MkdirAll(p.Temp(), 0o700)
}

// Choose returns the value of run.confined for a new run, or refuses one that cannot be had.
// The flag, the home and the project can each ask for it, and none can call off another's request.
func Choose(h *home.Home, project *task.Project, flag bool) (task.Confinement, error) {
	settings, err := h.Settings()
	if err != nil {
		return "", err
	}
	var request string
	switch {
	case project != nil && project.Confine:
		request = `"confine" in ` + task.ProjectFile
	case settings.Confine:
		request = `"confine" in ` + h.Config("fleet.json")
	case flag:
		request = "--confine"
	default:
		return "", nil
	}
	if err := Available(); err != nil {
		return "", fault.Refuse(fault.CannotConfine, "%s asks for confinement, but %w; take that out, or use a host that has Landlock", request, err)
	}
	return task.Landlock, nil
}
