// Package native is tg.h as SWIG presents it, with the few things that need C beside that.
package native

/*
#cgo pkg-config: tg
#cgo CFLAGS: -Werror=implicit-function-declaration
#include <stdint.h>

static _Thread_local uintptr_t thread_value;
static uintptr_t get_thread_value(void) { return thread_value; }
static void set_thread_value(uintptr_t value) { thread_value = value; }
*/
import "C"

import "unsafe"

// Go's int stands for int64_t and size_t, so this does not compile where it is narrower.
const _ = unsafe.Sizeof(int(0)) - unsafe.Sizeof(int64(0))

// String copies text that C owns. NULL gives "".
func String(text *byte) string { return C.GoString((*C.char)(unsafe.Pointer(text))) }

// ThreadValue is what SetThreadValue last stored on this thread. A goroutine has its thread to
// itself while C calls it back, so the value tells that goroutine from all others.
func ThreadValue() uintptr { return uintptr(C.get_thread_value()) }

// SetThreadValue is for callbacks, which restore the old value before they return.
func SetThreadValue(value uintptr) { C.set_thread_value(C.uintptr_t(value)) }
