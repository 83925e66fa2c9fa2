package proc

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// TestMain lets the test binary play the programs that sh cannot, as macOS has no setsid(1).
func TestMain(m *testing.M) {
	switch role := filepath.Base(os.Args[0]); role {
	case "daemon", "bare-daemon", "bare-parent", "detach":
		// Each of these leaves a sleep in a session of its own, and prints its pid.
		cmd := exec.Command("sleep", "600")
		start := cmd.Start
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		switch role {
		case "bare-daemon", "bare-parent":
			cmd.Env = []string{}
		case "detach":
			start = func() error { return Detach(cmd) }
		}
		if err := start(); err != nil {
			panic(err)
		}
		fmt.Println(cmd.Process.Pid)
		if role == "bare-parent" { // It stays until its stdin is closed.
			_, _ = fmt.Scanln()
		}
	case "supervisor":
		Adopt()
		cmd := exec.Command("bare-daemon")
		cmd.Stdout = os.Stdout
		if err := Run(context.Background(), cmd); err != nil {
			panic(err)
		}
	default:
		os.Exit(m.Run())
	}
}

// shell returns a line of sh that can run those roles.
func shell(t *testing.T, script string) *exec.Cmd {
	t.Helper()
	self, err := os.Executable()
	dir := t.TempDir()
	for _, role := range []string{"daemon", "bare-daemon", "bare-parent", "detach", "supervisor"} {
		err = errors.Join(err, os.Symlink(self, filepath.Join(dir, role)))
	}
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-c", script)
	cmd.Env = append(os.Environ(), "PATH="+dir+":"+os.Getenv("PATH"), "GORACE=atexit_sleep_ms=0")
	return cmd
}

// started runs a command with start, and returns the n living processes whose pids it prints.
func started(t *testing.T, cmd *exec.Cmd, n int, start func() error) (ids []ID) {
	t.Helper()
	r, w, err := os.Pipe()
	cmd.Stdout = w
	if err != nil || start() != nil {
		t.Fatal("cannot start", cmd)
	}
	w.Close()
	t.Cleanup(func() {
		r.Close()
		for _, id := range ids {
			id.signal(syscall.SIGKILL)
		}
	})
	for lines := bufio.NewReader(r); len(ids) < n; {
		var pid int
		_, err := fmt.Fscanln(lines, &pid)
		p, ok := inspect(pid)
		if err != nil || !ok {
			t.Fatalf("no living process %d: %v", pid, err)
		}
		ids = append(ids, p.ID)
	}
	return ids
}

func alive(id ID) bool {
	p, ok := inspect(id.PID)
	return ok && p.ID == id && !p.zombie
}

// This process adopts no orphans, so here the mark does all the work, as it must on macOS.
func TestStopLeavesNothingAndTouchesNothingElse(t *testing.T) {
	t.Parallel()
	other := shell(t, `daemon`)
	bystander := started(t, other, 1, other.Run)[0]

	cmd := shell(t, `sleep 600 & echo $!; sh -c 'trap "" HUP TERM; echo $$; exec sleep 600' & daemon; detach >&2; echo $$; wait`)
	var p *Process
	var detached bytes.Buffer
	cmd.Stderr = &detached
	family := started(t, cmd, 4, func() (err error) {
		p, err = Start(cmd)
		return err
	})
	began := time.Now()
	p.Stop()
	if left := slices.DeleteFunc(family, func(id ID) bool { return !alive(id) }); len(left) > 0 {
		t.Errorf("%v are left", left)
	}
	if time.Since(began) < Grace {
		t.Error("KILL came before the grace was over")
	}
	echo := exec.Command("echo", strings.TrimSpace(detached.String()))
	if successor := started(t, echo, 1, echo.Run)[0]; !alive(bystander) || !alive(successor) {
		t.Error("a process outside the family was ended")
	}
}

func TestExitSweepsAChildThatHoldsStdout(t *testing.T) {
	t.Parallel()
	cmd := shell(t, `sleep 600 & echo $!; printf end; exit 3`)
	var out bytes.Buffer
	cmd.Stdout = &out
	status := ExitCode(Run(t.Context(), cmd))
	var pid int
	var last string
	if _, err := fmt.Fscan(&out, &pid, &last); err != nil || last != "end" || status != 3 {
		t.Fatalf("got %q and status %d: %v", last, status, err)
	}
	if p, ok := inspect(pid); ok && !p.zombie {
		t.Error("the child is left")
	}
}

func TestLeftoversAreFoundAfterTheirSupervisorHasDied(t *testing.T) {
	t.Parallel()
	f := Family{Mark: rand.Text()}
	cmd := shell(t, `daemon`)
	cmd.Env = append(cmd.Env, markEntry(f.Mark))
	leftover := started(t, cmd, 1, cmd.Run)[0]
	if survivors := f.Sweep(); len(survivors) > 0 || alive(leftover) {
		t.Errorf("%v is left, and %v are reported", leftover, survivors)
	}
}

func TestReusedPIDIsNotSignalled(t *testing.T) {
	t.Parallel()
	cmd := shell(t, `daemon`)
	id := started(t, cmd, 1, cmd.Run)[0]
	Family{Roots: []ID{{id.PID, "another start"}}}.Sweep()
	if !alive(id) {
		t.Fatal("a stranger was ended")
	}
	Family{Roots: []ID{id}}.Sweep()
	if alive(id) {
		t.Error("the root is left")
	}
}

func TestRunReturnsTheCause(t *testing.T) {
	t.Parallel()
	late := errors.New("late")
	ctx, cancel := context.WithTimeoutCause(t.Context(), 50*time.Millisecond, late)
	defer cancel()
	if err := Run(ctx, exec.Command("sleep", "600")); !errors.Is(err, late) {
		t.Errorf("got %v", err)
	}
}

// TestOrphanWithNoMarkIsRemembered does what Start does on macOS. This process adopts no orphans.
func TestOrphanWithNoMarkIsRemembered(t *testing.T) {
	t.Parallel()
	cmd := shell(t, `bare-parent`)
	stdin, err := cmd.StdinPipe()
	if err != nil {
		t.Fatal(err)
	}
	var p *Process
	orphan := started(t, cmd, 1, func() (err error) {
		p, err = Start(cmd)
		return err
	})[0]
	ticks := make(chan time.Time)
	go p.seen.follow(p.family, ticks, p.done)
	ticks <- time.Now()
	ticks <- time.Now() // It is taken only when the first look is over.

	stdin.Close()
	if err := p.Wait(); err != nil || alive(orphan) {
		t.Errorf("the orphan lives: %v; %v", alive(orphan), err)
	}
}

func TestLsofFindsWhoIsInside(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("lsof"); err != nil {
		t.Skip(err)
	}
	top := t.TempDir()
	var ids []ID
	for _, dir := range []string{"café au lait/src", "café au lait 2"} {
		cmd := shell(t, `daemon`)
		cmd.Dir = filepath.Join(top, dir)
		if err := os.MkdirAll(cmd.Dir, 0o700); err != nil {
			t.Fatal(err)
		}
		ids = append(ids, started(t, cmd, 1, cmd.Run)[0])
	}
	if found := insideByLsof(filepath.Join(top, "café au lait")); !slices.Equal(found, ids[:1]) {
		t.Errorf("found %v, want %v", found, ids[:1])
	}
}
