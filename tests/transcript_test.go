package tests

import (
	"regexp"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// transcriptWidth is that of the terminal on which the manual's output was taken.
const transcriptWidth = 110

// elision stands for lines that a page leaves out.
const elision = "…"

// volatile matches what differs from one run to the next: hashes, lengths of time and times of day.
var volatile = regexp.MustCompile(`\b([0-9a-f]{7,64}|(\d+(\.\d+)?(ms|[smhd]))+|\d\d:\d\d)\b`)

// replay runs the commands of a console block, which follow "$ " at the start of a line. Each runs on a
// terminal, and must print the lines that the block shows under it.
func replay(ts *testscript.TestScript, block string) {
	for _, exchange := range strings.Split("\n"+block, "\n$ ")[1:] {
		command, shown, _ := strings.Cut(exchange, "\n")

		// A command that reports a task's failure fails too, so only its words can be held to the page.
		printed, _ := runOnTerminal(ts, transcriptWidth, "export NO_COLOR=1; "+command)
		printed = strings.ReplaceAll(printed, ts.Getenv("HOME"), "/home/you")
		ts.Logf("$ %s\n%s", command, printed)

		left := steadyLines(printed)
		for _, line := range steadyLines(shown) {
			if i := slices.Index(left, line); i >= 0 {
				left = slices.Delete(left, i, i+1)
			} else if line != elision {
				ts.Fatalf("the page shows a line that %s did not print: %s", command, line)
			}
		}
		if len(left) > 0 && !slices.Contains(steadyLines(shown), elision) {
			ts.Fatalf("%s printed a line that the page lacks: %s", command, left[0])
		}
	}
}

// steadyLines returns the lines of some output without what is volatile, and without the spacing that
// follows from it. Their order is not compared, since runs that work side by side end in any order.
func steadyLines(output string) (lines []string) {
	for line := range strings.Lines(volatile.ReplaceAllString(output, "*")) {
		if words := strings.Fields(line); len(words) > 0 {
			lines = append(lines, strings.Join(words, " "))
		}
	}
	return lines
}
