package tests

import (
	"os"
	"strings"
	"sync"

	"github.com/rogpeppe/go-internal/testscript"

	"fleetkit/tests/model"
	"fleetkit/tests/rig"
)

func init() {
	commands["model"] = scriptModel
	commands["harness"] = realHarness
}

// servers maps each running script to its model.
var servers sync.Map

// server returns the script's model, which starts on first use, with no rules.
func server(ts *testscript.TestScript) *model.Server {
	if s, ok := servers.Load(ts); ok {
		return s.(*model.Server)
	}
	log, err := os.OpenFile(ts.Getenv("WORK")+"/requests.jsonl", os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	ts.Check(err)
	s, err := model.Start("", log)
	ts.Check(err)
	servers.Store(ts, s)
	ts.Setenv("MODEL_URL", s.URL)
	ts.Defer(func() {
		s.Close()
		log.Close()
		servers.Delete(ts)
	})
	return s
}

// model FILE gives the scripted model a script, in place of any earlier one. model -stop closes its port.
func scriptModel(ts *testscript.TestScript, neg bool, args []string) {
	switch {
	case neg || len(args) != 1:
		ts.Fatalf("usage: model FILE|-stop")
	case args[0] == "-stop":
		server(ts).Close()
	default:
		ts.Check(server(ts).Script(strings.ReplaceAll(ts.ReadFile(args[0]), "$WORK", ts.Getenv("WORK"))))
	}
}

// harness NAME... puts pinned agent CLIs on the script's PATH, set up to use the scripted model.
func realHarness(ts *testscript.TestScript, neg bool, names []string) {
	if neg || len(names) == 0 {
		ts.Fatalf("usage: harness NAME...")
	}
	for _, name := range names {
		cli, err := rig.Get(name)
		ts.Check(err)
		if err := cli.Available(ts.Getenv("ROOT")); err != nil {
			skip(ts, err.Error())
		}
		env, err := cli.Install(ts.Getenv("ROOT"), ts.Getenv("HOME"), ts.Getenv("WORK")+"/.system", server(ts).URL)
		ts.Check(err)
		for _, entry := range env {
			name, value, _ := strings.Cut(entry, "=")
			ts.Setenv(name, value)
		}
	}
}

// describe returns the variables by which a script that runs on several CLIs knows the one at hand.
func describe(cli rig.CLI) []string {
	return []string{"CLI=" + cli.Name, "BIG=" + cli.Big, "SMALL=" + cli.Small, "HARNESSES=" + cli.Harnesses()}
}
