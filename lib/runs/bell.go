package runs

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// A bell is a named pipe that tells a process to look at the disk again. It carries no
// message, so a missed ring loses nothing, and no process is ever signalled by its pid.

// Ring tells a run's supervisor, if it has one, that the record has changed.
func (s Store) Ring(id string) { ring(s.Dir(id, "bell")) }

// Bell returns the rings for a run. Its supervisor must read the record after calling this.
func (s Store) Bell(id string) (<-chan struct{}, error) { return listen(s.Dir(id, "bell")) }

func ring(path string) {
	// The open fails when nobody listens, and the write when enough rings are waiting.
	if fd, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_NONBLOCK|syscall.O_CLOEXEC, 0); err == nil {
		_, _ = syscall.Write(fd, []byte{0})
		syscall.Close(fd)
	}
}

func listen(path string) (<-chan struct{}, error) {
	if err := syscall.Mkfifo(path, 0o600); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, &fs.PathError{Op: "mkfifo", Path: path, Err: err}
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0) // being a writer too, it never reads an end of file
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
