package native

/*
#include <stddef.h>
#include <stdint.h>

extern uintptr_t libtgCallFunction(uintptr_t, uintptr_t, uintptr_t);
extern uintptr_t libtgTransfer(uintptr_t, void *, size_t);
extern void libtgLog(uintptr_t, char *);
extern void libtgRelease(uintptr_t);
*/
import "C"

import (
	"runtime/cgo"
	"unsafe"
)

// Callbacks is what a callback's `user` stands for. Only those that C is given need to be set, and
// none may panic. A result is a tg_error.
type Callbacks struct {
	Function func(inputs, outputs uintptr) uintptr
	Transfer func(data []byte) uintptr // reads or writes
	Log      func(text string)
	Release  func() // optional
}

// The addresses that C is given for the fields of Callbacks.
var (
	Function = uintptr(C.libtgCallFunction)
	Transfer = uintptr(C.libtgTransfer)
	Log      = uintptr(C.libtgLog)
	Release  = uintptr(C.libtgRelease)
)

// Register gives a `user` that is valid until C calls Release, or Go calls Unregister.
func (c *Callbacks) Register() uintptr { return uintptr(cgo.NewHandle(c)) }

// Unregister ends what Register began.
func Unregister(user uintptr) { cgo.Handle(user).Delete() }

func registered(user C.uintptr_t) *Callbacks { return cgo.Handle(user).Value().(*Callbacks) }

//export libtgCallFunction
func libtgCallFunction(user, inputs, outputs C.uintptr_t) C.uintptr_t {
	return C.uintptr_t(registered(user).Function(uintptr(inputs), uintptr(outputs)))
}

//export libtgTransfer
func libtgTransfer(user C.uintptr_t, data unsafe.Pointer, size C.size_t) C.uintptr_t {
	return C.uintptr_t(registered(user).Transfer(unsafe.Slice((*byte)(data), size)))
}

//export libtgLog
func libtgLog(user C.uintptr_t, text *C.char) { registered(user).Log(C.GoString(text)) }

//export libtgRelease
func libtgRelease(user C.uintptr_t) {
	if release := registered(user).Release; release != nil {
		release()
	}
	Unregister(uintptr(user))
}
