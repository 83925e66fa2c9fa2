package home

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Slurm says how jobs are run, mostly as arguments for srun. Setup counts as a check.
type Slurm struct {
	Args      []string `json:"args"`
	AgentArgs []string `json:"agent_args"`
	CheckArgs []string `json:"check_args"`
	Namespace *bool    `json:"namespace"`
}

// WantsNamespace reports whether each job's program is to have a mount namespace of its own, which is the default.
func (s *Slurm) WantsNamespace() bool { return s.Namespace == nil || *s.Namespace }

// ownFlags are the options of srun that would hide a job from us, or take its program's streams or environment.
var ownFlags = []string{"--job-name", "-J", "--chdir", "-D", "--input", "-i", "--output", "-o", "--error", "-e", "--pty", "--label", "-l", "--export"}

// countFlags are those that would start several copies of a program in one checkout.
var countFlags = []string{"--ntasks", "-n", "--nodes", "-N", "--ntasks-per-node"}

func (s *Slurm) validate() error {
	if s == nil {
		return nil
	}
	for _, arg := range slices.Concat(s.Args, s.AgentArgs, s.CheckArgs) {
		flag, _, _ := strings.Cut(arg, "=")
		if !strings.HasPrefix(flag, "--") {
			flag = flag[:min(len(flag), 2)]
		}
		if slices.Contains(ownFlags, flag) {
			return fmt.Errorf("slurm: %q cannot be given, since a job's name, directory, environment and streams are fleetkit's to set; take it out", arg)
		}
		if slices.Contains(countFlags, flag) {
			return fmt.Errorf("slurm: %q cannot be given, since a job is one task on one node; for more cores, use --cpus-per-task", arg)
		}
	}
	return nil
}

// Wrap is a command that the command line of an agent, a setup or a check is appended to.
type Wrap []string

// Fill returns the command with its placeholders replaced. What a value holds is never read as one.
func (w Wrap) Fill(task, dir, purpose string) []string {
	placeholders := strings.NewReplacer("{task}", task, "{dir}", dir, "{purpose}", purpose)
	var filled []string
	for _, word := range w {
		filled = append(filled, placeholders.Replace(word))
	}
	return filled
}

func (w Wrap) validate() error {
	if len(w) > 0 && strings.TrimSpace(w[0]) == "" {
		return errors.New("wrap: its first word must name a program")
	}
	for _, word := range w.Fill("", "", "") {
		if name := placeholderIn(word); name != "" {
			return fmt.Errorf("wrap: {%s} is no placeholder; there are {task}, {dir} and {purpose}", name)
		}
	}
	return nil
}

// placeholderIn returns the first name in braces, other than a shell's ${NAME}.
func placeholderIn(word string) string {
	parts := strings.Split(word, "{")
	for i, part := range parts[1:] {
		name, _, isClosed := strings.Cut(part, "}")
		isName := strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz_") == ""
		if isClosed && isName && name != "" && !strings.HasSuffix(parts[i], "$") {
			return name
		}
	}
	return ""
}
