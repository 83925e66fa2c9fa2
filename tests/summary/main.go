// Summary runs go test with its arguments, and shows what plain go test leaves out: which
// tests were skipped, and why. With FLEETKIT_NO_SKIP set, a skip is a failure.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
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
	counts, output := map[string]int{}, map[string][]string{}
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
			if report(e, output[name]); e.Test != "" {
				counts[e.Action]++
			}
			delete(output, name)
		}
	}
	for _, unfinished := range output { // as after a panic or a timeout
		fmt.Print(strings.Join(unfinished, ""))
	}
	fmt.Printf("%d passed, %d failed, %d skipped\n", counts["pass"], counts["fail"], counts["skip"])
	if cmd.Wait() != nil || counts["skip"] > 0 && os.Getenv("FLEETKIT_NO_SKIP") != "" {
		os.Exit(1)
	}
}

func report(e event, output []string) {
	switch {
	case e.Action == "fail", e.Action == "pass" && e.Test == "":
		fmt.Print(strings.Join(output, ""))
	case e.Action == "skip" && e.Test != "":
		why := "no reason given"
		for _, line := range output { // a script labels its reason, since its transcript follows
			if _, message, ok := strings.Cut(line, "skipped: "); ok {
				why = message
				break
			} else if _, message, ok := strings.Cut(line, ".go:"); ok {
				_, why, _ = strings.Cut(message, ": ")
			}
		}
		fmt.Printf("skip\t%s %s: %s\n", e.Package, e.Test, strings.TrimSpace(why))
	}
}
