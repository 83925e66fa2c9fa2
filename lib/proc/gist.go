package proc

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"

	"github.com/charmbracelet/x/ansi"
)

// gistLength is the most bytes of a program's output that go into a message.
const gistLength = 300

// signs tell the line at which a program has failed, the surest first. Test runners end on their totals
// and wrappers such as make on their own status, so the end of the output seldom says what is wrong.
var signs = sync.OnceValue(func() []*regexp.Regexp {
	return []*regexp.Regexp{
		// A test runner names a test. In Go's output, what the test has said follows.
		regexp.MustCompile(`(?m)^\s*--- FAIL: .*(\n\s+--- FAIL: .*)*(\n\s+\S+\.go:\d+: .*|\npanic: .*)?` +
			`|^(FAILED [^(]|(FAIL|ERROR): \S+ \(|panic: ).*|^\s*(not ok \d|[✖✕●] ).*|^test \S+ \.\.\. FAILED`),
		// A compiler or an interpreter names an error.
		regexp.MustCompile(`(?m)^\s*([\w.]*(Error|Exception)( \[\w+\])?|(?i:error|fatal|fatal error)(\[\w+\])?): .*|^\S+[:(]\d+.*\b(fatal )?error\b.*`),
		// A compiler or a linter names a place.
		regexp.MustCompile(`(?m)^(vet: )?\S+\.\w+:\d+:\d+: .*`),
		regexp.MustCompile(`(?m)^.*(: (command )?not found|No such file or directory|Permission denied)$|^\s*FAIL\b.*\w.*`),
	}
})

// FailingLine returns the line of a failed program's output that says what has failed, or "".
func FailingLine(output string) string {
	output = strings.ReplaceAll(ansi.Strip(output), "\r", "")
	for _, sign := range signs() {
		for _, found := range sign.FindAllString(output, -1) {
			if line := oneLine(found); !strings.Contains(line, ": warning: ") && !strings.Contains(line, ": note: ") {
				return ansi.Truncate(line, gistLength, "…")
			}
		}
	}
	return ""
}

// Gist is FailingLine or, where no line stands out, the end of the output.
func Gist(output string) string {
	return cmp.Or(FailingLine(output), End(output))
}

// End returns the end of some output, as a line that is short enough for a message.
func End(output string) string {
	tail := Tail{Max: gistLength}
	fmt.Fprint(&tail, oneLine(ansi.Strip(output)))
	return tail.String()
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
