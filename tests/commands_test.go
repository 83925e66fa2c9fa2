package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/itchyny/gojq"
	"github.com/rogpeppe/go-internal/testscript"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"fleetkit/lib/jq"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/proc"
)

func init() {
	commands["sh"] = shell
	commands["await"] = await
	commands["holds"] = holds
	commands["conforms"] = conforms
	commands["repo"] = repo
	commands["needs"] = needs
	commands["slow"] = slow
}

// sh [STATUS] SCRIPT runs a line of plain sh, which must exit with STATUS, or else 0.
func shell(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) == 0 || len(args) > 2 {
		ts.Fatalf("usage: sh [STATUS] SCRIPT")
	}
	want := 0
	if len(args) == 2 {
		var err error
		want, err = strconv.Atoi(args[0])
		ts.Check(err)
	}
	if got := proc.ExitCode(ts.Exec("sh", "-c", args[len(args)-1])); got != want {
		ts.Fatalf("exit status %d, want %d", got, want)
	}
}

// await SCRIPT repeats a line of sh until it succeeds.
func await(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 {
		ts.Fatalf("usage: await SCRIPT")
	}
	const patience = 3 * time.Minute
	began := time.Now()
	pause := 10 * time.Millisecond
	for ts.Exec("sh", "-c", args[0]) != nil {
		if time.Since(began) > patience {
			ts.Fatalf("still false after %s", patience)
		}
		time.Sleep(pause)
		pause = min(2*pause, time.Second/2)
	}
}

// holds [-s] EXPR [FILE] asserts that a jq expression is true of every JSON value in a file,
// or else on stdout. With -s it is asked once, of an array of them all.
func holds(ts *testscript.TestScript, neg bool, args []string) {
	slurp := len(args) > 0 && args[0] == "-s"
	if slurp {
		args = args[1:]
	}
	if neg || len(args) == 0 {
		ts.Fatalf("usage: holds [-s] EXPR [FILE]")
	}
	query, err := gojq.Parse(args[0]) // not lib/jq, whose time limit a busy machine could reach
	ts.Check(err)
	values := documents(ts, args[1:])
	if slurp {
		values = []any{values}
	}
	for _, v := range values {
		var results []any
		for it := query.Run(v); len(results) < 2; {
			result, ok := it.Next() // an error is a result too
			if !ok {
				break
			}
			results = append(results, result)
		}
		if len(results) != 1 || results[0] != true {
			ts.Fatalf("the expression gives %v for %v", results, v)
		}
	}
}

// conforms SCHEMA [FILE] validates every JSON value in a file, or else on stdout, against
// schemas/SCHEMA.schema.json.
func conforms(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) == 0 {
		ts.Fatalf("usage: conforms SCHEMA [FILE]")
	}
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(ts.Getenv("ROOT"), "schemas", args[0]+".schema.json"))
	ts.Check(err)
	for _, v := range documents(ts, args[1:]) {
		if err := schema.Validate(v); (err != nil) != neg {
			ts.Fatalf("validation gave: %v", err)
		}
	}
}

// documents returns the JSON values in the named file or on stdout, of which there must be some.
func documents(ts *testscript.TestScript, file []string) []any {
	name := append(file, "stdout")[0]
	var values []any
	for item, err := range jsonx.Stream(name, strings.NewReader(ts.ReadFile(name)), 1<<30) {
		ts.Check(err)
		v, err := jq.Input(item.Text)
		ts.Check(err)
		values = append(values, v)
	}
	if len(values) == 0 {
		ts.Fatalf("no JSON in %s", name)
	}
	return values
}

// repo DIR makes a git repository on branch main whose one commit holds the files in DIR.
func repo(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 {
		ts.Fatalf("usage: repo DIR")
	}
	ts.Check(ts.Exec("sh", "-c", `git init -q -b main "$0" && cd "$0" && git add -A && git commit -q --allow-empty -m start`, args[0]))
}

// needs PROGRAM... puts more of this machine's programs on the script's PATH. Without one,
// the script is skipped, or fails if FLEETKIT_NO_SKIP is set.
func needs(ts *testscript.TestScript, _ bool, programs []string) {
	for _, name := range programs {
		path, err := exec.LookPath(name)
		if err != nil {
			skip(ts, name+" is not installed")
		}
		ts.Check(os.Symlink(path, filepath.Join(ts.Getenv("WORK"), ".system", filepath.Base(name))))
	}
}

const slowReason = "it is slow: run make test-all"

// slow leaves a script out of make test.
func slow(ts *testscript.TestScript, _ bool, _ []string) {
	if testing.Short() {
		skip(ts, slowReason)
	}
}

// skip ends a script that cannot run here.
func skip(ts *testscript.TestScript, why string) {
	if os.Getenv("FLEETKIT_NO_SKIP") != "" {
		ts.Fatalf("%s", why)
	}
	ts.Value(testKey{}).(testscript.T).Skip("skipped: " + why)
}
