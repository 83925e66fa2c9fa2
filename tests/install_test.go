package tests

import (
	"os/exec"
	"runtime"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() {
	commands["toolchain"] = toolchain
	commands["mounting"] = mounting
}

// toolchain lets a script build this project from the modules that are already downloaded, and
// names this machine's platform in $PLATFORM.
func toolchain(ts *testscript.TestScript, _ bool, _ []string) {
	needs(ts, false, strings.Fields("make install tar gzip shasum"))
	modules, err := exec.Command("go", "env", "GOMODCACHE").Output()
	ts.Check(err)
	ts.Setenv("GOMODCACHE", strings.TrimSpace(string(modules)))
	ts.Setenv("GOFLAGS", "-trimpath")
	ts.Setenv("PLATFORM", runtime.GOOS+"-"+runtime.GOARCH)
}

// mounting FILE runs a shell script in a mount namespace of its own. Where the machine allows
// none, the test is skipped even with FLEETKIT_NO_SKIP, since no installation would help.
func mounting(ts *testscript.TestScript, _ bool, args []string) {
	for _, how := range []string{"--mount", "--map-root-user"} {
		if exec.Command("unshare", "--mount", how, "mount", "-t", "tmpfs", "trial", ts.Getenv("HOME")).Run() == nil {
			needs(ts, false, []string{"unshare", "mount"})
			ts.Check(ts.Exec("unshare", "--mount", how, "sh", "-eux", ts.MkAbs(args[0])))
			return
		}
	}
	ts.Value(testKey{}).(testscript.T).Skip("skipped: no mount namespace can be made here")
}
