package supervise

import (
	"context"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"fleetkit/lib/console"
	"fleetkit/lib/disk"
	"fleetkit/lib/git"
	"fleetkit/lib/harness"
	"fleetkit/lib/home"
	"fleetkit/lib/runs/queue"
	"fleetkit/lib/steer"
	"fleetkit/lib/task"
)

// ofTerminal is the variables that describe the terminal that a process is in. A harness gets
// ours in place of those that were saved with the run.
var ofTerminal = []string{"TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TMUX", "TMUX_PANE", "LINES", "COLUMNS"}

// InPane is Run in a tmux pane. If the pane is killed, the run is left lost, to be resumed.
func InPane(ctx context.Context, store queue.Queue, id, lockFrom string) error {
	lock, err := queue.LockFrom(lockFrom)
	if err != nil {
		return err
	}
	if log, err := disk.Open(store.Dir(id, "supervisor.log"), os.O_WRONLY|os.O_APPEND); err == nil {
		// A crash would otherwise be told only to a window that is closing.
		_ = unix.Dup2(int(log.Fd()), syscall.Stderr)
		log.Close()
	}
	terminal, err := console.Open()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go whenOver(ctx, terminal, cancel)
	return newSupervisor(store, id, terminal).supervise(ctx, lock)
}

// InForeground is Run in the caller's terminal. If that closes, the run is stopped.
func InForeground(ctx context.Context, store queue.Queue, id string, terminal *console.Console) error {
	lock, err := store.StartHere(id)
	if err != nil {
		return err
	}
	lasting := context.WithoutCancel(ctx)
	go whenOver(ctx, terminal, func() { _, _ = steer.Stop(lasting, store, id) }) // The record tells how that went.
	return newSupervisor(store, id, terminal).supervise(lasting, lock)
}

func whenOver(ctx context.Context, terminal *console.Console, act func()) {
	// A closing terminal may send several of these, and the second must not cut the sweep short.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	select {
	case <-ctx.Done():
	case <-terminal.Gone():
	}
	act()
}

// inTerminal returns a run's environment as a program in this terminal needs it.
func inTerminal(env []string) []string {
	env = slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(ofTerminal, name)
	})
	for _, name := range ofTerminal {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// openTerminal starts the terminal that an interactive run's harnesses share.
func (s *supervisor) openTerminal(t *task.Task) {
	trusted, err := s.trusted(t.Run.Repo)
	if err != nil {
		s.journal.Note("the repository is taken as untrusted: %v", err)
	}
	if keys, err := s.store.ListenForKeys(s.id); err != nil {
		s.journal.Note("a dialog can be answered only in this terminal: %v", err)
	} else {
		go func() { _, _ = io.Copy(s.console, keys) }() // It lasts as long as this process.
	}
	s.console.Say("Starting " + t.ID + "…")
	s.terminal = &harness.Terminal{
		Trusted:  trusted,
		Start:    func(cmd *exec.Cmd) (harness.Pane, error) { return s.console.Start(cmd) },
		OnScreen: func(screen string) { s.store.ShowScreen(s.id, screen) },
	}
}

// trusted reports whether fleet.json lists a repository under trust.
func (s *supervisor) trusted(repo string) (bool, error) {
	settings, err := s.store.Home.Settings()
	if err != nil || len(settings.Trust) == 0 {
		return false, err
	}
	root, err := git.At(repo).Root()
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(settings.Trust, func(listed string) bool {
		resolved, _ := filepath.EvalSymlinks(home.Expand(listed))
		return resolved == root
	}), nil
}
