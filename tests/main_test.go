// Package tests runs the built binaries end to end. Each file under testdata/ is one test.
package tests

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"

	"fleetkit/tests/rig"
)

var (
	prebuilt = flag.String("bin", "", "test the binaries and scripts in this `directory`, in place of a new build")
	coverDir = flag.String("bincover", "", "write the coverage counters of the binaries to this `directory`")
)

// bin holds the binaries under test.
var bin string

func TestMain(m *testing.M) {
	if rig.Real() {
		_ = exec.Command("go", "list", "-deps", "../cmd/...").Run() // fetch modules while there is a network
		rig.Offline()
	}
	rig.LeaveTmp()
	flag.Parse()
	if err := runTests(m); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// runTests leaves the tests' own status to the testing package, which exits with it when TestMain returns.
func runTests(m *testing.M) error {
	bin = *prebuilt
	if bin == "" {
		dir, err := os.MkdirTemp("", "fleetkit-bin")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		bin = dir
		if err := build(); err != nil {
			return err
		}
	}
	m.Run()
	return nil
}

// build makes the binaries and installs the scripts beside them. The binaries are static, like the
// released ones, unless the tests have the race detector: then they have it too.
func build() error {
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w", "-o", bin+"/")
	if hasRaceDetector() {
		cmd.Args = append(cmd.Args, "-race")
	} else {
		cmd.Env = append(os.Environ(), "CGO_ENABLED=0")
	}
	if *coverDir != "" {
		cmd.Args = append(cmd.Args, "-cover")
	}
	cmd.Args = append(cmd.Args, "../cmd/...")
	if out, err := cmd.CombinedOutput(); err != nil {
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

func hasRaceDetector() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}
