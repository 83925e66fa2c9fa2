package tests

import (
	"cmp"
	"path/filepath"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"fleetkit/tests/rig"
)

func init() { commands["subscribe"] = subscribe }

// subscribe NAME [ACCOUNT] logs claude or codex in to a dummy subscription in place of its key, after harness.
// With ACCOUNT, the login is in ~/.NAME-ACCOUNT, for fleet.json to list.
func subscribe(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) == 0 || len(args) > 2 {
		ts.Fatalf("usage: subscribe NAME [ACCOUNT]")
	}
	cli, err := rig.Get(args[0])
	ts.Check(err)
	dir := filepath.Join(ts.Getenv("HOME"), "."+strings.Join(args, "-"))
	env, err := cli.Subscribe(dir, cmp.Or(strings.Join(args[1:], ""), "dummy"), ts.Getenv("MODEL_URL"))
	ts.Check(err)
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		ts.Setenv(name, value)
	}
}
