package runs

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// Bell is the path of a named pipe that tells a process to look at the disk again. It carries no
// message, so a missed ring loses nothing, and no process is ever signalled by its pid.
type Bell string

// Bell returns the bell of a run's supervisor.
func (s Store) Bell(id string) Bell { return Bell(s.Dir(id, "bell")) }

// Ring tells the listener, if there is one.
func (b Bell) Ring() {
	// The open fails when nobody listens, and the write when enough rings are waiting.
	if fd, err := syscall.Open(string(b), syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0); err == nil {
		_, _ = syscall.Write(fd, []byte{0})
		syscall.Close(fd)
	}
}

// Listen returns the rings from now on, so the caller must look at the disk after calling it.
func (b Bell) Listen() (<-chan struct{}, error) {
	pipe, err := listenAt(string(b))
	if err != nil {
		return nil, err
	}
	rings := make(chan struct{}, 1)
	go func() {
		for buf := make([]byte, 64); ; {
			if _, err := pipe.Read(buf); err != nil {
				return
			}
			select {
			case rings <- struct{}{}:
			default:
			}
		}
	}()
	return rings, nil
}

// listenAt opens a named pipe for reading, and makes it if need be.
func listenAt(path string) (*os.File, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, &fs.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	return os.OpenFile(path, os.O_RDWR, 0) // As a writer too, it never reads an end of file.
}
