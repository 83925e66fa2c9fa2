package tests

import (
	"os"
	"path/filepath"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["cast"] = cast }

// castFiles set up two harnesses whose models are the shell scripts in $WORK/cast. A script is told
// which call this is in $N, and finds its prompt in $PROMPT, which is $WORK/heard/MODEL.N.
var castFiles = map[string]string{
	"home/config/fleet.json": `{"harnesses": {"actor": {"headless": ["act", "{model}"]}, "double": {"headless": ["act", "{model}"]}},
		"recovery": {"pause": "10ms"}}`,
	"home/config/crew-dispatch.json": `{"default": {"harness": "actor", "model": "worker"}, "auditor": {"harness": "actor", "model": "auditor"}}`,
	"bin/act": `#!/bin/sh
mkdir -p "$WORK/heard"
N=1; set -C
until true 2>/dev/null >"$WORK/heard/$1.$N"; do N=$((N + 1)); done
set +C; PROMPT=$WORK/heard/$1.$N; cat >"$PROMPT"
export N PROMPT; exec sh "$WORK/cast/$1"`,
	"bin/approve": `#!/bin/sh
n=0; for quote; do n=$((n + 1)); items="$items${items:+, }{\"item\": $n, \"met\": true, \"quote\": \"$quote\"}"; done
printf '{"verdict": "approved", "items": [%s], "fixes": []}\n' "$items"`,
	"bin/offer": `#!/bin/sh
printf '{"verdict": "approved", "items": [{"item": 1, "met": true, %s}]}\n' "$1"`,
	"bin/disapprove": `#!/bin/sh
printf '{"verdict": "disapproved", "items": [{"item": 1, "met": false, "quote": ""}], "fixes": ["%s"]}\n' "$1"`,
	"bin/hold": `#!/bin/sh
touch "$WORK/$1.held"; until test -e "$WORK/$1.go"; do sleep 0.05; done`,
}

// cast writes castFiles, except those that the script has its own versions of.
func cast(ts *testscript.TestScript, _ bool, _ []string) {
	for name, text := range castFiles {
		path := filepath.Join(ts.Getenv("WORK"), name)
		if _, err := os.Stat(path); err != nil {
			ts.Check(os.WriteFile(path, []byte(text+"\n"), 0o755))
		}
	}
}
