package tg

import (
	"runtime"
	"sync/atomic"
	"weak"

	"libtg.example/libtg.git/bindings/go/internal/native"
)

// Object is anything that libtg holds for you: a [*Tensor], a [*Layer], a [*Dict] and so on.
type Object interface {
	Close() error
	core() *handle
}

// A handle is what each kind of Object is made of.
type handle struct {
	resource *resource // nil if making it failed
	err      error
	outputs  atomic.Int64 // of a JIT: see JIT.outputCount
}

// A resource is one reference to something in libtg. It is apart from its handle so that scopes and
// cleanups can hold it without keeping the handle reachable.
type resource struct {
	pointer uintptr
	state   atomic.Int64 // the number of calls that are using it, and the bit `closed`
	scope   atomic.Pointer[group]
	meter   atomic.Pointer[meter]
	weight  atomic.Int64 // the bytes that it stands for
	owner   weak.Pointer[handle]
}

const closed = 1 << 62

// newHandle takes over a reference. The scope and the meter may be nil.
func newHandle(pointer uintptr, weight int, scope *group, meter *meter) *handle {
	r := &resource{pointer: pointer}
	h := &handle{resource: r}
	r.owner = weak.Make(h)
	r.weigh(weight)
	r.joinMeter(meter)
	everything.add(r)
	runtime.AddCleanup(h, (*resource).close, r)
	if scope != nil {
		r.scope.Store(scope)
		if !scope.add(r) {
			r.close()
		}
	}
	return h
}

func (h *handle) close() error {
	if h != nil && h.resource != nil {
		h.resource.close()
	}
	return nil
}

func (h *handle) keep() *handle {
	if h != nil && h.resource != nil {
		h.resource.leaveScope()
		if scope := functionScope(); scope != nil {
			scope.keeps.Store(true)
		}
	}
	return h
}

// acquire keeps the pointer valid until release. It fails once the resource is closed.
func (r *resource) acquire() bool {
	for {
		state := r.state.Load()
		if state&closed != 0 {
			return false
		}
		if r.state.CompareAndSwap(state, state+1) {
			return true
		}
	}
}

func (r *resource) release() {
	if r.state.Add(-1) == closed {
		r.free()
	}
}

func (r *resource) close() {
	if r.state.Or(closed) == 0 {
		r.free()
	}
}

func (r *resource) free() {
	native.Tg_release(r.pointer)
	r.leaveScope()
	everything.remove(r)
	r.weigh(0)
	r.leaveMeter()
}

func (r *resource) leaveScope() {
	if scope := r.scope.Swap(nil); scope != nil {
		scope.remove(r)
	}
}
