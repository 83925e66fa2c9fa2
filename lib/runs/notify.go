package runs

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/jsonx"
	"fleetkit/lib/proc"
	"fleetkit/lib/task"
)

// notifyLimit is how long the user's notify command may take.
const notifyLimit = time.Minute

// newsworthy is the part of a record whose changes a person may want to be told of.
type newsworthy struct {
	state   task.State
	audited task.Time
	held    bool
}

func newsOf(t *task.Task) newsworthy {
	n := newsworthy{state: t.Run.State, held: t.Standing() == task.StandingHeld}
	if t.Audit != nil {
		n.audited = t.Audit.At
	}
	return n
}

// since names the event that lies between two readings, if any does.
func (n newsworthy) since(before newsworthy) string {
	switch {
	case n.audited.After(before.audited):
		return "verdict"
	case n.held && !before.held:
		return "held"
	case n.state != before.state && (n.state == task.Blocked || n.state == task.Failed || n.state == task.Lost):
		return string(n.state)
	}
	return ""
}

// notify hands a record to a process of its own, so that nothing here depends on the user's command.
func (s Store) notify(t *task.Task, event string) {
	if event == "" {
		return
	}
	if settings, err := s.Home.Settings(); err != nil || len(settings.Notify) == 0 {
		return
	}
	log, err := disk.Open(s.Dir(t.ID, "notify.log"), os.O_WRONLY|os.O_APPEND)
	if err != nil {
		return
	}
	defer log.Close()
	if err := s.startNotifier(t, event, log); err != nil {
		fmt.Fprintln(log, "cannot notify:", err)
	}
}

func (s Store) startNotifier(t *task.Task, event string, log *os.File) error {
	spawn, err := proc.Sibling("spawn")
	if err != nil {
		return err
	}
	line, err := jsonx.Marshal(t)
	if err != nil {
		return err
	}
	// The record goes in a file, since a pipe would need this process to stay and fill it.
	stdin, err := os.CreateTemp(s.Dir(t.ID), "notify")
	if err != nil {
		return err
	}
	defer os.Remove(stdin.Name())
	defer stdin.Close()
	if _, err := stdin.WriteAt(append(line, '\n'), 0); err != nil {
		return err
	}
	cmd := exec.Command(spawn, "--notify", "--home", s.Home.Dir)
	cmd.Env = append(os.Environ(), "FLEET_HOME="+s.Home.Dir, "FLEET_TASK="+t.ID, "FLEET_EVENT="+event)
	cmd.Dir = s.Home.Dir
	cmd.Stdin = stdin
	cmd.Stderr = log
	return proc.Detach(cmd)
}

// Notify is that process. It runs the command on its own stdin, for a limited time.
func (s Store) Notify(ctx context.Context) error {
	settings, err := s.Home.Settings()
	if err != nil || len(settings.Notify) == 0 {
		return err
	}
	argv := settings.Notify
	if len(argv) == 1 {
		argv = []string{"sh", "-c", argv[0]}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, notifyLimit, fmt.Errorf("it was ended after %s", notifyLimit))
	defer cancel()
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdin = os.Stdin
	cmd.Stdout, cmd.Stderr = os.Stderr, os.Stderr
	if err := proc.Run(ctx, cmd); err != nil {
		return fmt.Errorf("the notify command failed: %w", err)
	}
	return nil
}
