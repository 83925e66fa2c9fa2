package proc

import (
	"strings"
	"testing"
)

func TestGist(t *testing.T) {
	passing := strings.Repeat("ok  \tm/other\t0.01s\n", 100)
	for name, c := range map[string]struct{ output, want string }{
		"go test": {
			"--- FAIL: TestSum (0.00s)\n    --- FAIL: TestSum/neg (0.00s)\n        a_test.go:4: got 3, want 4\nFAIL\nFAIL\tm\t0.005s\n" + passing + "FAIL\n",
			"--- FAIL: TestSum (0.00s) --- FAIL: TestSum/neg (0.00s) a_test.go:4: got 3, want 4",
		},
		"go test -v": {
			"=== RUN   TestOK\n    a_test.go:3: error: fine\n--- PASS: TestOK (0.00s)\n=== RUN   TestSum\n--- FAIL: TestSum (0.00s)\nFAIL\n",
			"--- FAIL: TestSum (0.00s)",
		},
		"go build":   {"# m\n./a.go:3:9: undefined: x\nFAIL\tm [build failed]\n" + passing, "./a.go:3:9: undefined: x"},
		"node test":  {"# Subtest: handles error\nok 1 - handles error\nnot ok 2 - adds\n  ---\n  error: '1 == 2'\n1..2\n# fail 1\n", "not ok 2 - adds"},
		"node crash": {"null.x\n     ^\n\nTypeError: Cannot read properties of null\n    at [eval]:1:6\n\nNode.js v20.20.2\n", "TypeError: Cannot read properties of null"},
		"unittest":   {"F\n=====\nFAIL: test_a (test_a.T.test_a)\n-----\nAssertionError: 1 != 2\n\nRan 1 test\n\nFAILED (failures=1)\n", "FAIL: test_a (test_a.T.test_a)"},
		"pytest":     {"E   assert 1 == 2\n\x1b[31mFAILED\x1b[0m t.py::test_a - assert 1 == 2\r\n1 failed in 0.01s\r\n", "FAILED t.py::test_a - assert 1 == 2"},
		"cc in make": {"a.c:1:5: warning: unused 'error'\na.c:2:1: error: expected ';'\nmake: *** [Makefile:2: all] Error 1\n", "a.c:2:1: error: expected ';'"},
		"no program": {"sh: 1: jest: not found\nnpm notice a new version\n", "sh: 1: jest: not found"},
		"no sign":    {"expected 3\ngot 4\n", "expected 3 got 4"},
		"silent":     {"", ""},
	} {
		if got := Gist(c.output); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
