package runs

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"fleetkit/lib/disk"
	"fleetkit/lib/fault"
	"fleetkit/lib/task"
)

// openWindow starts a supervisor in a tmux pane. That is the server's child and inherits
// nothing from us, so it calls back on a socket and is sent its lock, which is never let go of.
func (s Store) openWindow(t *task.Task, spawn string, env []string, lock *disk.Lock) error {
	dir, err := os.MkdirTemp("/tmp", "fleet") // a home's path, or TMPDIR, may be too long for a socket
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
	pane, err := t.Run.Window.Open(env, t.ID, s.Home.Dir, spawn, "--supervise", t.ID, "--lock-from", socket.Name, "--home", s.Home.Dir)
	if err != nil {
		return err
	}
	if _, err := s.Update(t.ID, func(t *task.Task) error { t.Run.Window.Pane = pane; return nil }); err != nil {
		return err
	}
	_ = listener.SetDeadline(time.Now().Add(30 * time.Second)) // it fails only once closed
	conn, err := listener.AcceptUnix()
	if err != nil {
		return fmt.Errorf("tmux opened a window, but %s did not start in it: %w", spawn, err)
	}
	defer conn.Close()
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

// Seize makes this process the supervisor of a foreground run, which the queue leaves alone.
func (s Store) Seize(id string) (lock *disk.Lock, err error) {
	err = s.locked(func() error {
		t, err := s.read(id)
		if err == nil && t.Run.State == task.Queued && t.Run.Mode == task.Foreground {
			lock, _, err = s.occupy(t)
		}
		if err == nil && lock == nil {
			err = fault.Fail(fault.Live, "is %s already; stop it, then spawn it with --retry --foreground", t.Run.Doing())
		}
		return err
	})
	return lock, err
}
