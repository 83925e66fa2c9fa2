// Summary runs go test with its arguments, and shows what plain go test leaves out: which
// tests were skipped, and why. With FLEETKIT_NO_SKIP set, a skip is a failure.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
)

type event struct{ Action, Package, Test, Output string }

// results collects the events of one go test.
type results struct {
	counts map[string]int      // of tests, by how they ended
	output map[string][]string // of each test and package that has not ended
	skips  map[string][]string // the skipped tests, by reason
}

func main() {
	cmd := exec.Command("go", append([]string{"test", "-json"}, os.Args[1:]...)...)
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	r := results{counts: map[string]int{}, output: map[string][]string{}, skips: map[string][]string{}}
	lines := bufio.NewScanner(stdout)
	lines.Buffer(nil, 1<<26)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			fmt.Println(lines.Text())
			continue
		}
		r.add(e)
	}
	r.print()
	forbiddenSkip := r.counts["skip"] > 0 && os.Getenv("FLEETKIT_NO_SKIP") != ""
	if cmd.Wait() != nil || forbiddenSkip {
		os.Exit(1)
	}
}

// add takes in one event. It prints the output of whatever fails, and each package's last line.
func (r results) add(e event) {
	name := e.Package + " " + e.Test
	isTest := e.Test != ""
	switch e.Action {
	case "build-output":
		fmt.Print(e.Output)
	case "output":
		if !strings.HasPrefix(e.Output, "=== ") && e.Output != "PASS\n" {
			r.output[name] = append(r.output[name], e.Output)
		}
	case "pass", "fail", "skip":
		packagePassed := e.Action == "pass" && !isTest
		if e.Action == "fail" || packagePassed {
			fmt.Print(strings.Join(r.output[name], ""))
		}
		if e.Action == "skip" && isTest {
			why := reason(r.output[name])
			r.skips[why] = append(r.skips[why], e.Test)
		}
		if isTest {
			r.counts[e.Action]++
		}
		delete(r.output, name)
	}
}

func (r results) print() {
	for _, unfinished := range r.output { // as after a panic or a timeout
		fmt.Print(strings.Join(unfinished, ""))
	}
	for _, why := range slices.Sorted(maps.Keys(r.skips)) {
		fmt.Printf("\nskipped, because %s:\n    %s\n", why, strings.Join(r.skips[why], " "))
	}
	fmt.Printf("\n%d passed, %d failed, %d skipped\n", r.counts["pass"], r.counts["fail"], r.counts["skip"])
}

// reason finds the message in a skipped test's output. A script starts it with "skipped: ",
// to tell it from the transcript that follows.
func reason(output []string) string {
	why := "it does not say"
	for _, line := range output {
		if _, message, ok := strings.Cut(line, "skipped: "); ok {
			return strings.TrimSpace(message)
		} else if _, message, ok := strings.Cut(line, ".go:"); ok {
			_, why, _ = strings.Cut(message, ": ")
		}
	}
	return strings.TrimSpace(why)
}
