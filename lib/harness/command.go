package harness

import (
	"os"
	"os/exec"
	"slices"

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

// WriteFiles writes private files, given by path.
func WriteFiles(files map[string]string) error {
	for name, text := range files {
		if err := disk.Write(name, []byte(text), disk.PrivateFile); err != nil {
			return err
		}
	}
	return nil
}
