package tg

import (
	"errors"
	"fmt"
)

// Code is the kind of a failure. Codes are errors themselves: errors.Is(err, tg.ErrShape).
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

// Unwrap gives the code, and any cause such as [ErrClosed] or [context.Canceled].
func (e *Error) Unwrap() []error { return append([]error{e.Code}, e.causes...) }

func nameOf[T ~int](names map[T]string, value T) string {
	if name, known := names[value]; known {
		return name
	}
	return fmt.Sprintf("%T(%d)", value, int(value))
}
