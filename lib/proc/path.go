package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"fleetkit/lib/fault"
)

// Look finds a program. Its error shows the PATH, which under ssh or cron is rarely what people expect.
func Look(name string) (string, error) {
	path, err := exec.LookPath(name)
	switch {
	case err == nil:
		return filepath.Abs(path)
	case strings.Contains(name, "/"):
		return "", fault.Refuse(fault.NotInstalled, "%s is not an executable file; install it or correct the path", name)
	}
	return "", fault.Refuse(fault.NotInstalled, "%s is not found in PATH=%s; install it or extend PATH", name, os.Getenv("PATH"))
}

// Binaries are the names of our programs.
var Binaries = []string{"audit-run", "config-push", "control", "dispatch-resolve", "model-index", "spawn"}

// Sibling returns the path of another of our binaries: the one installed beside this one.
func Sibling(name string) (string, error) {
	self, err := os.Executable()
	if err == nil {
		self, err = filepath.EvalSymlinks(self)
	}
	if err != nil {
		return "", err
	}
	return Look(filepath.Join(filepath.Dir(self), name))
}
