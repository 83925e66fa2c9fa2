package harness

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"fleetkit/lib/disk"
	"fleetkit/lib/proc"
)

// command prepares the harness's program to run in dir, on its account.
func (h *Harness) command(dir string, args, env []string) (*exec.Cmd, error) {
	path, err := proc.Look(h.Command)
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(path, args...)
	cmd.Dir, cmd.Env = dir, h.Environ(slices.Concat(os.Environ(), []string{"PWD=" + dir}, env))
	return cmd, nil
}

func writeFiles(files map[string]string) error {
	for name, text := range files {
		if err := disk.Write(name, []byte(text), disk.PrivateFile); err != nil {
			return err
		}
	}
	return nil
}

// option returns a flag and its value, or nothing when the value is empty.
func option(flag, value string) []string {
	if value == "" {
		return nil
	}
	return []string{flag, value}
}

// when returns the words of text if cond holds.
func when(cond bool, text string) []string {
	if !cond {
		return nil
	}
	return strings.Fields(text)
}

// unlessSet returns an entry for a harness's environment, or nothing if the user has set that variable.
func unlessSet(name, value string) []string {
	if os.Getenv(name) != "" {
		return nil
	}
	return []string{name + "=" + value}
}

// startElsewhere isolates a harness that has no switch for everything it would load from its
// working directory. It returns the directory to start in, and a prompt that says where the files are.
func startElsewhere(req Request) (dir, prompt string) {
	if !req.Isolated {
		return "", req.Prompt
	}
	return filepath.Join(req.Scratch, "empty"), "The project is in " + req.Dir + ", not in your working directory. Give tools absolute paths.\n\n" + req.Prompt
}
