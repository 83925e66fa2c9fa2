package disk

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"
	"time"
)

// Lock is an exclusive lock on a file. The kernel frees it when its holder dies, so a held
// lock proves that the holder lives.
type Lock struct{ file *os.File }

// Acquire waits for the lock on path, or for ctx to end.
func Acquire(ctx context.Context, path string) (*Lock, error) {
	f, err := Open(path, os.O_RDWR)
	if err != nil {
		return nil, fmt.Errorf("cannot take a lock: %w; check that the directory is writable", err)
	}
	locked := make(chan error, 1)
	go func() { locked <- flock(f, syscall.LOCK_EX) }()
	select {
	case err := <-locked:
		if err != nil {
			f.Close()
			return nil, fmt.Errorf("cannot lock %s: %w", path, err)
		}
		return &Lock{f}, nil
	case <-ctx.Done():
		// flock cannot be cancelled, so the lock is given up as soon as it comes.
		go func() {
			<-locked
			f.Close()
		}()
		return nil, context.Cause(ctx)
	}
}

// Locked runs fn under the lock on path. It is for short work, so it cannot be cancelled.
func Locked(path string, fn func() error) error {
	lock, err := Acquire(context.Background(), path)
	if err != nil {
		return err
	}
	defer lock.Release()
	return fn()
}

// TryAcquire takes the lock on path, or returns nil when it has an owner. Held takes a shared lock
// for a moment; that does not count as an owner, and is waited for.
func TryAcquire(path string) (*Lock, error) {
	f, err := Open(path, os.O_RDWR)
	if err != nil {
		return nil, err
	}
	for {
		if err = flock(f, syscall.LOCK_EX|syscall.LOCK_NB); err == nil {
			return &Lock{f}, nil
		}
		if !errors.Is(err, syscall.EWOULDBLOCK) {
			f.Close()
			return nil, fmt.Errorf("cannot lock %s: %w", path, err)
		}
		if Held(path) {
			return nil, f.Close()
		}
		time.Sleep(time.Millisecond)
	}
}

// Held reports whether the lock on path has an owner.
func Held(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	return errors.Is(flock(f, syscall.LOCK_SH|syscall.LOCK_NB), syscall.EWOULDBLOCK)
}

// AwaitFree returns once the lock on path has no owner, or cannot be looked at.
func AwaitFree(path string) {
	if f, err := os.Open(path); err == nil {
		_ = flock(f, syscall.LOCK_SH)
		f.Close()
	}
}

// File returns the locked file. A child that inherits it holds the lock too.
func (l *Lock) File() *os.File { return l.file }

// Inherit takes over a lock that the parent passed as descriptor fd, and keeps it from our own children.
func Inherit(fd int) *Lock {
	syscall.CloseOnExec(fd)
	return &Lock{os.NewFile(uintptr(fd), "lock")}
}

// Release gives up this process's hold. It closes rather than unlocks, because unlocking
// would also take the lock from a child that inherited it.
func (l *Lock) Release() { l.file.Close() }

func flock(f *os.File, how int) error {
	for {
		if err := syscall.Flock(int(f.Fd()), how); err != syscall.EINTR {
			return err
		}
	}
}
