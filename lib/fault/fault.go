// Package fault holds the tables of exit codes and error codes, and the error that carries them.
//
// Scripts rely on both tables, so a code is never renamed or given another meaning. An error's
// code is that of the outermost Error in its chain, and an error without one is Other with exit
// code 1. The exit status of a child, such as git or ssh, never becomes this program's own.
package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
)

// The exit codes of every binary.
const (
	ExitOK      = 0
	ExitFailed  = 1  // a task or an operation failed
	ExitRefused = 2  // bad usage, input or config
	ExitPerson  = 3  // a person is needed
	ExitLater   = 75 // try again later
)

// Error is a failure as scripts see it: the "error" key of a task.
type Error struct {
	Stage   string `json:"stage"`
	Code    Code   `json:"code"`
	Exit    int    `json:"exit"`
	Message string `json:"message"`
	cause   error
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.cause }

// Refuse reports bad usage, input or config. Like the other constructors, it understands %w.
func Refuse(code Code, format string, args ...any) error {
	return New(ExitRefused, code, format, args...)
}

// Fail reports that a task or an operation failed.
func Fail(code Code, format string, args ...any) error {
	return New(ExitFailed, code, format, args...)
}

// NeedPerson reports that nothing more can happen until somebody decides.
func NeedPerson(code Code, format string, args ...any) error {
	return New(ExitPerson, code, format, args...)
}

// TryLater reports that the same command may succeed later.
func TryLater(code Code, format string, args ...any) error {
	return New(ExitLater, code, format, args...)
}

// New returns an Error with the given exit code.
func New(exit int, code Code, format string, args ...any) error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Exit: exit, Message: err.Error(), cause: err}
}

// From describes any error. It keeps the whole message, and takes the code from the
// outermost Error inside.
func From(err error) *Error {
	if err == nil {
		return nil
	}
	e := Error{Code: Other, Exit: ExitFailed}
	if inner, ok := errors.AsType[*Error](err); ok {
		e = *inner
	}
	e.Message, e.cause = err.Error(), err
	if errno, ok := errors.AsType[syscall.Errno](err); ok && strings.HasSuffix(e.Message, errno.Error()) {
		e.Message += remedies[errno]
	}
	return &e
}

// remedies complete a message that ends in the system's words. Any write can meet these.
var remedies = map[syscall.Errno]string{
	syscall.ENOSPC: "; free some space and run this again",
	syscall.EDQUOT: "; free some space and run this again",
	syscall.EROFS:  "; make it writable and run this again",
	syscall.EACCES: "; check its permissions",
}

// Is reports whether err has the given code.
func Is(err error, code Code) bool {
	return err != nil && From(err).Code == code
}

// Worst returns the exit code that wins when outcomes are mixed.
func Worst(a, b int) int {
	for _, exit := range []int{ExitRefused, ExitFailed, ExitPerson, ExitLater} {
		if slices.Contains([]int{a, b}, exit) {
			return exit
		}
	}
	return max(a, b)
}
