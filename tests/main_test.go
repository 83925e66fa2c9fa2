// Package tests runs the built binaries end to end. Each file under testdata/ is one test.
package tests

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"fleetkit/tests/rig"
)

// bin holds the binaries under test.
var bin string

func TestMain(m *testing.M) {
	if rig.Real() {
		_ = exec.Command("go", "list", "-deps", "../cmd/...").Run() // fetch modules while there is a network
		rig.Offline()
	}
	dir, err := os.MkdirTemp("", "fleetkit-bin")
	if err == nil {
		bin = dir
		err = build()
	}
	code := 1
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	os.RemoveAll(dir)
	os.Exit(code)
}

// build makes the binaries, with the race detector if the tests have it, and installs the
// scripts beside them.
func build() error {
	args := []string{"build", "-o", bin + "/"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		args = append(args, "-race")
	}
	if out, err := exec.Command("go", append(args, "../cmd/...")...).CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	scripts, _ := filepath.Glob("../scripts/fleet-*")
	for _, script := range scripts {
		text, err := os.ReadFile(script)
		if err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(bin, filepath.Base(script)), text, 0o755); err != nil {
			return err
		}
	}
	return nil
}
