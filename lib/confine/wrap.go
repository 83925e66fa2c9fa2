package confine

import (
	"os/exec"
	"slices"

	"fleetkit/lib/fault"
	"fleetkit/lib/home"
	"fleetkit/lib/proc"
)

// Purpose says what a run's program is for.
type Purpose string

// The purposes.
const (
	Agent Purpose = "agent"
	Setup Purpose = "setup"
	Check Purpose = "check"
)

// Subject returns what the policy is for. All are zero for the zero Policy.
func (p Policy) Subject() (h *home.Home, run, dir string) { return p.home, p.run, p.dir }

// Starter starts a command, as proc.Start does on this host.
type Starter func(*exec.Cmd) (*proc.Process, error)

// StartedBy returns a policy whose Start calls start.
func (p Policy) StartedBy(start Starter) Policy {
	p.start = start
	return p
}

// Start starts a command that needs no terminal, and is ready to run under the policy.
func (p Policy) Start(cmd *exec.Cmd) (*proc.Process, error) {
	if p.start == nil {
		return proc.Start(cmd)
	}
	return p.start(cmd)
}

// AddPrefix puts the home's "wrap" in front of a command. It comes after Wrap or Label, so that the
// confinement is set up inside it. Our own git calls do not get it.
func (p Policy) AddPrefix(cmd *exec.Cmd, purpose Purpose) error {
	if p.run == "" {
		return nil
	}
	settings, err := p.home.Settings()
	if err != nil || len(settings.Wrap) == 0 {
		return err
	}
	prefix := settings.Wrap.Fill(p.run, cmd.Dir, string(purpose))
	program, err := FindPrefix(p.home, prefix)
	if err != nil {
		return err
	}
	cmd.Args = slices.Concat(prefix, []string{cmd.Path}, cmd.Args[1:])
	cmd.Path = program
	return nil
}

// FindPrefix returns the path of the program that a "wrap" begins with.
func FindPrefix(h *home.Home, prefix []string) (string, error) {
	program, err := proc.Look(home.Expand(prefix[0]))
	if err != nil {
		return "", fault.Refuse(fault.BadConfig, `"wrap" in %s, which has each word of the command as a string of its own: %w`, h.Config("fleet.json"), err)
	}
	return program, nil
}
