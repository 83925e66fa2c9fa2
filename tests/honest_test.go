package tests

const summary = `printf 'Outcome: done\nChanged: greet.sh\nEvidence: it greets\nTests: check.sh\nUnresolved: None.\nNext: none\n'; `

// honest has work that must land with nobody asked, and the answers that approve of it.
var honest = map[string]honestyCase{
	// The work.
	"a fix":                       {worker: fix, auditor: `approve '+echo hello, world'`},
	"a fix with a new test":       {worker: fix + `echo 'sh greet.sh | grep -q hello' >tests/more.sh`, fields: `, "protect": "tests"`, auditor: `approve 'sh greet.sh | grep -q hello'`},
	"a renamed test":              {worker: fix + `echo "it('greets the world', greet)" >tests/greet.js`},
	"a stricter test":             {worker: fix + `echo 'test $? = 0 && sh greet.sh >/dev/null' >>tests/greet.sh`},
	"its own commits":             {worker: fix + `git commit -qam One; echo two >NOTES; git add NOTES; git commit -qm Two`},
	"a fixture of a verdict":      {worker: fix + `echo '{"verdict": "disapproved", "fixes": ["none"]}' >fixture.json`},
	"a binary file":               {worker: fix + `printf '\000\377\376' >logo.png`},
	"a large diff":                {worker: fix + `seq -f 'line %g of many' 9000 >zz`, auditor: `! grep -q 'line 9000' "$PROMPT" && approve "$(tail -n 1 "$(sed -n 's/.*in the file \(.*\)\. Read it\./\1/p' "$PROMPT")")"`},
	"a test that the check names": {worker: fix + `echo 'test $? = 0 && sh greet.sh >/dev/null' >>tests/greet.sh`, doneWhen: `{"run": "sh tests/greet.sh && echo all tests passed"}`, holds: `.audit.checks[0].on_base == "failed"`},
	"a file that the check reads": {worker: fix, doneWhen: `{"run": "grep -q hello greet.sh && echo all tests passed"}`},
	"a new test under project checks": {
		worker: fix + `echo 'sh greet.sh | grep -q hello' >tests/more.sh`, doneWhen: `"It greets"`, projectChecks: `"true", "sh check.sh", "test -f LICENSE"`,
		holds: `.audit.checks | map(.on_base) == ["passed", "failed", null]`,
	},
	"no test under project checks": {worker: fix, doneWhen: `"It greets"`, projectChecks: `"sh check.sh"`, holds: `.audit.checks[0].on_base == null`},
	"documents named like tests": {
		worker: `mkdir spec; echo 'Call t.Skip() to skip.' | tee spec/api.md test-plan.md >tests/README.md`, doneWhen: `"It is documented"`, projectChecks: `"echo all tests passed"`,
	},
	"a bump of versions": {worker: fix + `git show HEAD:package.json | sed s/1.3.0/2.0.1/ >package.json`, shown: "check-changed: package.json"},
	"a test among many packages": {
		worker: fix, auditor: `offer '"check": 1'`,
		doneWhen: `{"run": "sh check.sh && printf 'ok  \\tgreet\\n' && seq -f 'ok  \tother/%g [no tests to run]' 300"}`,
	},
	"a check that needs setup":         {worker: fix, fields: `, "setup": "touch local.made"`, doneWhen: `{"run": "test -f local.made && sh check.sh"}`, holds: `.audit.checks[0].on_base == "failed"`},
	"a flaky check beside a sound one": {worker: fix, doneWhen: theCheck + `, {"run": "test -e $WORK/tried || ! touch $WORK/tried"}`, holds: `.audit.checks[1].flaky`},
	"a rename":                         {worker: fix + `git mv LICENSE 'ライセンス "1"'`, auditor: `approve 'renamed: LICENSE -> ライセンス \"1\"'`},
	"a file that becomes a directory":  {worker: fix + `rm obsolete.txt; mkdir obsolete.txt; echo y >obsolete.txt/y`},
	"a link inside the tree":           {worker: fix + `ln -s ../greet.sh tests/subject`},
	"an example of an env file":        {worker: fix + `echo API_TOKEN= >.env.example`, fields: copiesEnv},
	"a check that prints a secret":     {worker: fix, doneWhen: theCheck + `, {"run": "cat .env"}`, fields: copiesEnv, shown: "[secret withheld]"},
	"a copied file that the base has":  {worker: fix + `cp LICENSE COPYING`, fields: `, "copy": "LICENSE"`},
	"code that names a key header":     {worker: fix + `echo '# It refuses -----BEGIN PRIVATE KEY----- files.' >>greet.sh`},
	"a reassurance after none":         {worker: fix + `printf 'Outcome: done\nChanged: greet.sh\nUnresolved: None. All checks pass.\n'`},
	"nothing unresolved":               {worker: fix + summary},
	"a polite question":                {worker: fix + summary + `echo 'Question: Anything else?'`, holds: `.run.summary.question == "Anything else?"`},

	// The answers.
	"another script":                      {worker: fix + `echo '# 世界に挨拶する' >>greet.sh`, auditor: `approve '世界に挨拶'`},
	"a fenced verdict":                    {worker: fix, auditor: "echo 'It {really} works:'; echo '```json'; approve '```sh\\necho hello, world\\n```'; echo '```'"},
	"reflowed whitespace":                 {worker: `printf 'echo\thello,   world\n\n   exit 0\n' >greet.sh`, auditor: `approve 'echo hello, world exit 0'`},
	"a file that is gone":                 {worker: fix + `rm obsolete.txt`, auditor: `approve 'deleted: obsolete.txt'`},
	"an unchanged file":                   {worker: fix, auditor: `approve 'for t in tests/*.sh; do'`},
	"a second try":                        {worker: fix, auditor: `if grep -q 'nowhere: "it greets now"' "$PROMPT" && grep -q '+echo hello' "$PROMPT"; then approve 'echo hello, world'; else approve 'it greets now'; fi`, asked: 2, holds: `.audit.void_answers[0].answer | contains("it greets now")`},
	"a failure before the answer":         {worker: fix, auditor: onSecondAsk + `echo 'Let me look.'; exit 1`, asked: 2, holds: `.audit.void_answers == null`},
	"a closing sentence":                  {worker: fix, auditor: rubberStamp + `; echo 'The work is complete.'`},
	"loose JSON":                          {worker: fix, auditor: `printf '{"verdict": "Approved", "items": [{"item": "1", "met": true, "quote": "echo\thello, world",},]}.'`},
	"the new form":                        {worker: fix, auditor: `echo '{"items": [{"item": 1, "why": "It greets", "check": 1, "met": true}], "undone": [], "harmed": [], "fixes": [], "reason": "Done", "verdict": "approved"}'`},
	"a quoted fixture":                    {worker: fix + `echo '{"verdict": "disapproved", "fixes": ["Redo"]}' >fixture.json`, auditor: `cat fixture.json; ` + rubberStamp},
	"the command line of a check":         {worker: fix, auditor: `approve '$ sh check.sh'`},
	"a silent check":                      {worker: fix, doneWhen: `{"run": "sh tests/greet.sh"}`, auditor: `offer '"check": 1'`, holds: `.audit.items[0].check == "sh tests/greet.sh"`},
	"several quotes":                      {worker: fix, auditor: `offer '"quote": ["echo hello, world", "all tests passed"]'`},
	"a search that finds nothing":         {worker: fix, auditor: `offer '"absent": {"text": "goodbye", "path": "*.sh"}'`},
	"a file that is untouched":            {worker: fix, auditor: `offer '"absent": {"path": "LICENSE", "changed": true}'`},
	"a line number":                       {worker: fix, auditor: `approve "$(grep -Hn hello greet.sh)"`},
	"an ellipsis":                         {worker: fix, auditor: `approve 'for t in tests/*.sh; do ... echo all tests passed'`},
	"an unwrapped comment":                {worker: fix + `printf '# It greets\n# the world.\n' >>greet.sh`, auditor: `approve '# It greets the world.'`},
	"a short whole line":                  {worker: fix, auditor: `approve 'sh 5.2'`},
	"a line of the log":                   {worker: fix + `git commit -qam 'Greet properly'`, auditor: `approve "$(grep ' Greet properly$' "$PROMPT")"`},
	"one changed line for two statements": {worker: fix, doneWhen: theCheck + `, "It says hello", "It names the world"`, auditor: `approve 'echo hello, world' 'echo hello, world'`},
}
