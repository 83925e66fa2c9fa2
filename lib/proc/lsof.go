package proc

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

// insideByLsof is Inside for a system that has no /proc.
func insideByLsof(dir string) (found []ID) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil
	}
	cmd := exec.Command("lsof", "-t", "-a", "-d", "cwd", "+D", dir)
	out, _ := cmd.Output() // It fails unless every file under dir is in use.

	// lsof may list itself, but is gone by now.
	for field := range strings.FieldsSeq(string(out)) {
		pid, _ := strconv.Atoi(field)
		if p, ok := inspect(pid); ok && pid != os.Getpid() {
			found = append(found, p.ID)
		}
	}
	return found
}
