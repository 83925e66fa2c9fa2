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
	counts, output, skips := map[string]int{}, map[string][]string{}, map[string][]string{}
	lines := bufio.NewScanner(stdout)
	for lines.Buffer(nil, 1<<26); lines.Scan(); {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			fmt.Println(lines.Text())
			continue
		}
		name := e.Package + " " + e.Test
		switch e.Action {
		case "build-output":
			fmt.Print(e.Output)
		case "output":
			if !strings.HasPrefix(e.Output, "=== ") && e.Output != "PASS\n" {
				output[name] = append(output[name], e.Output)
			}
		case "pass", "fail", "skip":
			if e.Action == "fail" || e.Action == "pass" && e.Test == "" {
				fmt.Print(strings.Join(output[name], ""))
			} else if e.Action == "skip" && e.Test != "" {
				why := reason(output[name])
				skips[why] = append(skips[why], e.Test)
			}
			if e.Test != "" {
				counts[e.Action]++
			}
			delete(output, name)
		}
	}
	for _, unfinished := range output { // as after a panic or a timeout
		fmt.Print(strings.Join(unfinished, ""))
	}
	for _, why := range slices.Sorted(maps.Keys(skips)) {
		fmt.Printf("\nskipped, because %s:\n    %s\n", why, strings.Join(skips[why], " "))
	}
	fmt.Printf("\n%d passed, %d failed, %d skipped\n", counts["pass"], counts["fail"], counts["skip"])
	if cmd.Wait() != nil || counts["skip"] > 0 && os.Getenv("FLEETKIT_NO_SKIP") != "" {
		os.Exit(1)
	}
}

// reason finds the message in a skipped test's output. A script labels it, since its transcript follows.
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
