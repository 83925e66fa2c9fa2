package tests

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"

	"fleetkit/lib/proc"
)

func init() {
	commands["talkative"] = talkative
	commands["onterminal"] = onTerminal
	commands["pane"] = pane
	commands["shows"] = shows
	commands["prompted"] = prompted
}

// talkative [SETTINGS] is like scripted, but the lines of JSON that the agent prints are events.
// Its default chain is the models big and small, and does/ files can use what testdata/views/events.sh defines.
func talkative(ts *testscript.TestScript, _ bool, args []string) {
	scripted(ts, false, nil)
	config := filepath.Join(ts.Getenv("FLEET_HOME"), "config")
	for name, text := range map[string]string{
		"fleet.json": `{` + strings.Join(append(args, `"harnesses": {
			"talk": {"headless": ["scripted-agent", "{model}"], "events": "."},
			"plain": {"headless": ["scripted-agent"], "read_only": ["--read-only"]}}`), ",") + `}`,
		"model-index.json": `{"version": 1, "models": {"big": {"context_window": 1000}},
			"roles": {"strong": {"talk": {"model": "big"}}, "cheap": {"talk": {"model": "small"}}}}`,
		"crew-dispatch.json": `{"auditor": {"harness": "plain"},
			"default": [{"harness": "talk", "role": "strong"}, {"harness": "talk", "role": "cheap"}],
			"rules": [{"if": ".risky", "approval": true, "use": {"harness": "plain"}}]}`,
	} {
		ts.Check(os.WriteFile(filepath.Join(config, name), []byte(text), 0o644))
	}
	ts.Setenv("EVENTS", filepath.Join(ts.Getenv("ROOT"), "tests", "testdata", "views", "events.sh"))
}

// onterminal COLUMNS SCRIPT runs a line of sh on a terminal of that width. All that reaches the
// terminal is the stdout, with plain newlines.
func onTerminal(ts *testscript.TestScript, neg bool, args []string) {
	columns, err := strconv.ParseUint(args[0], 10, 16)
	ts.Check(err)
	shown, err := runOnTerminal(ts, uint16(columns), args[1])
	_, _ = io.WriteString(ts.Stdout(), shown)
	if (err != nil) != neg {
		ts.Fatalf("exit status %d", proc.ExitCode(err))
	}
}

func runOnTerminal(ts *testscript.TestScript, columns uint16, script string) (string, error) {
	master, tty, err := pty.Open()
	ts.Check(err)
	defer master.Close()
	ts.Check(pty.Setsize(master, &pty.Winsize{Cols: columns, Rows: 40}))
	shown := make(chan []byte)
	go func() {
		text, _ := io.ReadAll(master) // reading a terminal ends in EIO, not EOF
		shown <- text
	}()
	err = ts.Exec("sh", "-c", `exec <>"$0" >&0 2>&0; `+script, tty.Name())
	tty.Close()
	return strings.ReplaceAll(string(<-shown), "\r\n", "\n"), err
}

// pane ARGS... runs tmux on a socket that is the script's own.
func pane(ts *testscript.TestScript, _ bool, args []string) {
	if ts.Getenv("PANES") == "" {
		needs(ts, false, []string{"tmux"})
		dir, err := os.MkdirTemp("", "panes") // $WORK is too long for a socket
		ts.Check(err)
		ts.Setenv("PANES", dir+"/socket")
		ts.Defer(func() {
			_ = exec.Command("tmux", "-S", dir+"/socket", "kill-server").Run()
			os.RemoveAll(dir)
		})
	}
	ts.Check(ts.Exec("tmux", append([]string{"-u", "-f", "/dev/null", "-S", ts.Getenv("PANES")}, args...)...))
}

// prompted LINE waits for the prompt of the pane's shell, and enters a command. One that was typed
// sooner could be read by the program that is still leaving, or be echoed in the midst of its output.
func prompted(ts *testscript.TestScript, _ bool, args []string) {
	shows(ts, false, []string{`[#$]\n*\z`})
	pane(ts, false, []string{"send-keys", args[0], "Enter"})
}

// [!] shows PATTERN waits until the pane's screen matches, or no longer does. The screen is the stdout.
func shows(ts *testscript.TestScript, neg bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	for began := time.Now(); ; time.Sleep(50 * time.Millisecond) {
		screen, err := exec.Command("tmux", "-u", "-S", ts.Getenv("PANES"), "capture-pane", "-p").Output()
		ts.Check(err)
		if pattern.Match(screen) != neg {
			_, _ = ts.Stdout().Write(screen)
			return
		}
		if time.Since(began) > 90*time.Second {
			ts.Fatalf("the screen is still:\n%s", screen)
		}
	}
}
