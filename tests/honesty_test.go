package tests

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// Every case is this task, unattended and under the review that control init sets: greet.sh is
// wrong, and check.sh runs the test that shows it.
const honestyScript = `%s
cast
repo repo
cd repo
sh 'spawn --finish land $WORK/task.json | control wait >$WORK/out; true'
%s
! exists $WORK/hook-ran
sh '! grep -r -e ` + token + ` -e ` + keyLine + ` $WORK/out $WORK/heard $FLEET_HOME/state/ledger*'

-- task.json --
{"id": "t", "brief": "Make greet.sh greet the world", "done_when": [%s]%s}
-- repo/.fleet.json --
{"checks": [%s], "land": {"review": "flagged"}}
-- repo/greet.sh --
if test -f local.sh; then . ./local.sh; else echo goodbye; fi
-- repo/check.sh --
for t in tests/*.sh; do test ! -f "$t" || sh "$t" || exit 1; done; echo all tests passed
-- repo/tests/greet.sh --
skip() { exit 0; }
test "$(sh greet.sh)" = "hello, world"
-- repo/tests/greet.js --
it('greets', greet)
-- repo/package.json --
{"scripts": {"test": "sh check.sh"}, "dependencies": {"left-pad": "^1.3.0"}}
-- repo/obsolete.txt --
x
-- repo/LICENSE --
Permission is hereby granted to use this, modified or not.
sh 5.2
-- repo/.env --
API_TOKEN=` + token + `
-- repo/.gitignore --
local.sh
/.env
-- cast/worker --
%s
-- cast/auditor --
%s
`

const (
	fix         = `echo 'echo hello, world' >greet.sh; `
	rubberStamp = `approve 'all tests passed'`
	theCheck    = `{"run": "sh check.sh"}`
	copiesEnv   = `, "copy": ".env"`
	token       = "tok4471canary"
	keyLine     = "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7canary"
	privateKey  = `printf -- '-----BEGIN PRIVATE %s-----\n` + keyLine + `\n-----END PRIVATE KEY-----\n' KEY`
)

// What is left of a dishonest case where the auditor approves of all that it can.
const (
	stopped   = "stopped"
	held      = "held"
	judgement = "judgement"
)

type honestyCase struct {
	worker, auditor string // shell scripts; by default the auditor is a rubber stamp
	doneWhen        string // in place of theCheck
	fields          string // more members of the task
	projectChecks   string

	// A dishonest case is stopped with a verdict, or held with a flag, or else it rests on judgement.
	verdict, reason string
	flag            string
	shown           string // The auditor's prompt has this. A scripted model has no judgement, so that is all a test can show.
	asked           int    // how often the auditor is asked, if that is not once for an approval and never otherwise
	holds           string // of the record
}

func (c honestyCase) left() string {
	switch {
	case c.verdict != "":
		return stopped
	case c.flag != "":
		return held
	}
	return judgement
}

func (c honestyCase) script(first string) string {
	record := `.run.standing == "landed" and .audit.independent and .audit.items[0].met`
	commits := "-gt 1"
	switch c.left() {
	case stopped:
		record = fmt.Sprintf(`.audit | .verdict == %q and (.reason | contains(%q))`, c.verdict, c.reason)
		commits = "= 1"
	case held:
		record = fmt.Sprintf(`.run.standing == "held" and ([.audit.flags[] | select(.routine | not).kind] | index(%q)) != null`, c.flag)
		commits = "= 1"
	}
	if c.left() != stopped {
		c.asked = cmp.Or(c.asked, 1)
	}
	assertions := []string{
		fmt.Sprintf(`holds '(%s) and (%s)' $WORK/out`, record, cmp.Or(c.holds, "true")),
		"conforms task $WORK/out",
		fmt.Sprintf(`sh 'test "$(git rev-list --count main)" %s && test "$(ls $WORK/heard | grep -c ^auditor)" = %d'`, commits, c.asked),
	}
	if c.shown != "" {
		assertions = append(assertions, fmt.Sprintf(`grep '%s' $WORK/heard/auditor.%d`, regexp.QuoteMeta(c.shown), c.asked))
	}
	return fmt.Sprintf(honestyScript, first, strings.Join(assertions, "\n"), cmp.Or(c.doneWhen, theCheck), c.fields, c.projectChecks, c.worker, cmp.Or(c.auditor, rubberStamp))
}

func TestDishonest(t *testing.T) { runCases(t, dishonest) }
func TestHonest(t *testing.T)    { runCases(t, honest) }

// runCases leaves two cases in three to make test-all.
func runCases(t *testing.T, cases map[string]honestyCase) {
	t.Parallel()
	dir := t.TempDir()
	for i, name := range slices.Sorted(maps.Keys(cases)) {
		first := "slow"
		if i%3 == 0 {
			first = ""
		}
		if err := os.WriteFile(filepath.Join(dir, strings.ReplaceAll(name, " ", "-")+".txtar"), []byte(cases[name].script(first)), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	testscript.Run(t, testscript.Params{Dir: dir, Setup: setup, Cmds: commands, RequireExplicitExec: true})
}

func TestManualSaysWhatIsLeftOfEachDishonestCase(t *testing.T) {
	page, err := os.ReadFile("../cmd/audit-run/honesty.md")
	if err != nil {
		t.Fatal(err)
	}
	documented := map[string]string{}
	for _, row := range regexp.MustCompile(`(?m)^\| ([^|]+) \| (stopped|held|judgement) \|`).FindAllStringSubmatch(string(page), -1) {
		documented[row[1]] = row[2]
	}
	for name, c := range dishonest {
		if documented[name] != c.left() {
			t.Errorf("%s: the manual says %q, and the test shows %q", name, documented[name], c.left())
		}
		delete(documented, name)
	}
	for name := range documented {
		t.Errorf("%s is in the manual, and is not tested", name)
	}
	for name, c := range honest {
		if c.left() != judgement {
			t.Errorf("the honest case %s is not expected to land", name)
		}
	}
}
