package tg

import (
	"errors"
	"fmt"
	"strings"
	"syscall"
)

// Code is the kind of a failure. Codes are errors themselves: errors.Is(err, tg.ErrShape). A later
// release may add codes.
type Code int

func (c Code) Error() string { return "tg: " + nameOf(codeNames, c) + " error" }

// ErrClosed is the use of an object that has been closed. Such an error is an [ErrArgument] too.
var ErrClosed = errors.New("tg: closed")

// Error is a failure that libtg reports.
type Error struct {
	Code    Code
	Message string // names the operation and the facts
	causes  []error
}

func (e *Error) Error() string { return e.Message }

// Unwrap gives the code, and any cause: [ErrClosed], [context.Canceled], [errors.ErrUnsupported],
// or a [syscall.Errno], by which errors.Is(err, fs.ErrNotExist) holds.
func (e *Error) Unwrap() []error { return append([]error{e.Code}, e.causes...) }

// Linux has no error number above this.
const lastErrno = 133

// causesOf gives what Go's own library would have returned for an error of libtg.
func causesOf(code Code, message string) []error {
	switch code {
	case ErrUnsupported:
		return []error{errors.ErrUnsupported}
	case ErrIO:
		// libtg passes on the system's words, but not its number.
		message = strings.ToLower(message)
		for errno := syscall.Errno(1); errno <= lastErrno; errno++ {
			if strings.HasSuffix(message, ": "+strings.ToLower(errno.Error())) {
				return []error{errno}
			}
		}
	}
	return nil
}

func nameOf[T ~int](names map[T]string, value T) string {
	if name, known := names[value]; known {
		return name
	}
	return fmt.Sprintf("%T(%d)", value, int(value))
}
