package tg

import (
	"iter"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"sync/atomic"

	"libtg.example/libtg.git/bindings/go/internal/native"
)

// An outcome repeats, on Go's side of libtg, how a callback failed: it returns the same error,
// panics with the same value, or ends the goroutine.
type outcome func() error

// The outcomes on their way through libtg, by the message of the tg_error that stands for each.
var (
	outcomes     sync.Map
	outcomesMade atomic.Uint64
)

// guard runs a user's code for libtg, and gives a tg_error if that fails in any way.
func guard(callback func() error) uintptr {
	failure := contain(callback)
	if failure == nil {
		return 0
	}
	message := "Go callback failure " + strconv.FormatUint(outcomesMade.Add(1), 10)
	outcomes.Store(message, failure)
	return native.Tg_error_new(int(ErrArgument), cString(message))
}

func claimOutcome(message string) outcome {
	if found, known := outcomes.LoadAndDelete(message); known {
		return found.(outcome)
	}
	return nil
}

// contain lets nothing unwind through libtg's frames, and gives nil for success.
//
// A panic can be recovered, but runtime.Goexit, which t.Fatal calls, can't. So the callback runs as
// a coroutine, which has this thread as libtg requires, and one that exits is left suspended.
func contain(callback func() error) (failure outcome) {
	next, _ := iter.Pull(func(suspend func(struct{}) bool) {
		returned := false
		defer func() {
			if value := recover(); value != nil {
				stack := debug.Stack()
				failure = func() error { panicAgain(value, stack); return nil }
			} else if !returned {
				failure = func() error { runtime.Goexit(); return nil }
				suspend(struct{}{})
			}
		}()
		if err := callback(); err != nil {
			failure = func() error { return err }
		}
		returned = true
	})
	next()
	return failure
}

// panicAgain panics with the value of a callback's panic, whose frames are gone. Of two panics,
// recover gives only the later, while a crash prints both, and so shows where it began.
func panicAgain(value any, stack []byte) {
	defer panic(value)
	panic("tg: a callback panicked in " + string(stack))
}
