package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/proc"
	"fleetkit/lib/runs"
	"fleetkit/lib/task"
	"fleetkit/lib/tmux"
)

// windowLimit is how long tmux may take to open a window and start a supervisor in it.
const windowLimit = time.Minute

// OpenWindow starts the supervisor of a tmux run whose lock the caller holds. It is a process of
// its own, so that a tmux server which does not answer holds up no other run.
func (q Queue) OpenWindow(ctx context.Context, id string, lock *disk.Lock) error {
	t, err := q.Load(id)
	if err != nil {
		return err
	}
	opening, cancel := context.WithTimeoutCause(ctx, windowLimit,
		fault.Fail(fault.Tmux, "the tmux server at %s has not opened a window in %s; see that it is not stopped", t.Run.Window.Socket, windowLimit))
	defer cancel()
	go q.cancelOnStop(opening, id, cancel)
	cause := q.openWindow(opening, t, lock)

	// At a shutdown the run is left to be found lost.
	if cause == nil || ctx.Err() != nil {
		return nil
	}
	if err := q.failStart(t, cause); err != nil {
		return err
	}
	lock.Release()
	_, err = q.Advance()
	return err
}

// AwaitWindow returns a run's record once tmux has opened its window or refused to, if that is
// under way. A script may attach as soon as the command that started the run returns.
func (q Queue) AwaitWindow(ctx context.Context, id string) (*task.Task, error) {
	return q.Await(ctx, id, func(t *task.Task) bool { return t.Run.State != task.Starting || !t.Run.LacksWindow() })
}

// AwaitWindows is AwaitWindow for every run that is starting.
func (q Queue) AwaitWindows(ctx context.Context) error {
	ids, err := disk.Names(q.Home.State(runs.LiveIndex))
	for _, id := range ids {
		_, awaitErr := q.AwaitWindow(ctx, id)
		err = cmp.Or(err, ignoreAbsent(awaitErr))
	}
	return err
}

// cancelOnStop polls, since a ring that this process took would be lost to the supervisor.
func (q Queue) cancelOnStop(ctx context.Context, id string, cancel func()) {
	for sleep(ctx, 100*time.Millisecond) == nil {
		if t, err := q.Load(id); err == nil && t.Run.Stop {
			cancel()
		}
	}
}

// openWindow starts a supervisor in a pane. That is the server's child and inherits nothing from
// us, so it calls back on a socket and is sent its lock, which is never let go of.
func (q Queue) openWindow(ctx context.Context, t *task.Task, lock *disk.Lock) error {
	spawn, err := proc.Sibling("spawn")
	if err != nil {
		return err
	}

	// A home's path, or TMPDIR, may be too long for a socket.
	dir, err := os.MkdirTemp("/tmp", "fleet")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	socket := &net.UnixAddr{Name: filepath.Join(dir, "lock"), Net: "unix"}
	listener, err := net.ListenUnix(socket.Net, socket)
	if err != nil {
		return err
	}
	defer listener.Close()
	context.AfterFunc(ctx, func() { listener.Close() })

	argv := []string{spawn, "--supervise", t.ID, "--lock-from", socket.Name, "--home", q.Home.Dir}
	pane, err := tmux.Place(*t.Run.Window).Open(ctx, t.ID, q.Home.Dir, argv)
	if err != nil {
		return err
	}
	conn, err := listener.AcceptUnix()
	if err != nil {
		return fmt.Errorf("tmux opened a window, but %s did not start in it: %w", spawn, err)
	}
	defer conn.Close()
	_, err = q.Update(t.ID, func(t *task.Task) error {
		t.Run.Window.Pane = pane
		return nil
	})
	if err != nil {
		return err
	}
	_, _, err = conn.WriteMsgUnix([]byte{0}, syscall.UnixRights(int(lock.File().Fd())), nil)
	return err
}

// LockFrom is how the supervisor in a pane gets its lock.
func LockFrom(socket string) (*disk.Lock, error) {
	conn, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: socket, Net: "unix"})
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	rights := make([]byte, syscall.CmsgSpace(4))
	_, n, _, _, err := conn.ReadMsgUnix(make([]byte, 1), rights)
	messages, _ := syscall.ParseSocketControlMessage(rights[:n])
	for _, m := range messages {
		if fds, _ := syscall.ParseUnixRights(&m); len(fds) == 1 {
			return disk.Inherit(fds[0]), nil
		}
	}
	return nil, errors.Join(errors.New("no lock was sent"), err)
}
