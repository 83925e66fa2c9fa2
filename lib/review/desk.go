package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"fleetkit/lib/cli"
	"fleetkit/lib/git"
	"fleetkit/lib/proc"
	"fleetkit/lib/runs/queue"
)

// Desk reviews the tasks of one home. Only Do is safe for concurrent use.
type Desk struct {
	Queue queue.Queue

	sizes map[[2]string]string // by the two ends of a change
}

// NewDesk returns the desk of a home.
func NewDesk(q queue.Queue) *Desk { return &Desk{Queue: q, sizes: map[[2]string]string{}} }

func (d *Desk) command(ctx context.Context, action Action, words []string) (*exec.Cmd, error) {
	control, err := proc.Sibling("control")
	if err != nil {
		return nil, err
	}
	args := append([]string{"-c", cli.OutliveCtrlC + parse(action.Command).text, filepath.Dir(control)}, words...)
	return exec.CommandContext(ctx, "/bin/sh", args...), nil
}

// Do takes an action of the kind Background, with a word for each of its blanks. The error has the last thing that it said.
func (d *Desk) Do(ctx context.Context, action Action, words []string) error {
	cmd, err := d.command(ctx, action, words)
	if err != nil {
		return err
	}
	said := &proc.Tail{Max: 4 << 10}
	cmd.Stderr = said

	// With no terminal, it neither hears a Ctrl-C that is meant for a pager nor asks for a passphrase across the view.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	if err := cmd.Run(); err != nil {
		text := strings.TrimSpace(said.String())
		return errors.New(cmp.Or(text[strings.LastIndexByte(text, '\n')+1:], err.Error()))
	}
	return nil
}

// Attend takes an action of any other kind, on a terminal.
func (d *Desk) Attend(item Item, action Action, tty *os.File) error {
	if action.Kind == Shell {
		return d.shell(item, tty)
	}
	cmd, err := d.command(context.Background(), action, nil)
	if err != nil {
		return err
	}

	// What went wrong is on the screen, and leaving a pager early is no failure.
	if err := attend(cmd, tty); err != nil && action.Kind != Paged {
		return fmt.Errorf("%s: %w", action.Command, err)
	}
	return nil
}

// shell takes what the person has edited into the run's work, so that it is not shown as still approved.
func (d *Desk) shell(item Item, tty *os.File) error {
	cmd := exec.Command(cmp.Or(os.Getenv("SHELL"), "/bin/sh"))
	cmd.Dir = item.Run.Task.Run.Worktree
	cmd.Env = append(git.Environ(), "PWD="+cmd.Dir)
	fmt.Fprintf(tty, "This is the workspace of %s. What you change here becomes part of its work. Type exit to go back.\n", item.ID)

	// A shell exits with the status of its last command, which says nothing.
	if err := attend(cmd, tty); proc.ExitCode(err) < 0 {
		return err
	}
	_, err := d.Queue.TakeEdits(item.ID)
	return err
}

func attend(cmd *exec.Cmd, tty *os.File) error {
	cmd.Stdin = tty
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stdout
	defer cli.LendTerminal()()
	return cmd.Run()
}
