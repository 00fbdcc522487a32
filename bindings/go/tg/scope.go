package tg

import (
	"maps"
	"runtime/cgo"
	"slices"
	"sync"
	"sync/atomic"

	"libtg.example/libtg.git/bindings/go/internal/native"
)

// Scope is a device whose objects are closed together. What is made from an object of a scope
// belongs to that scope too, on any goroutine, unless Keep takes it out; if the arguments belong to
// several scopes, it goes to the newest.
//
//	scope := device.Scope()
//	defer scope.Close()
//	y := scope.Rand(tg.Float32, 8, 64).Matmul(w).Relu() // closed with the scope; w is not
//	z := tg.FromSlice(scope.Device, values)             // likewise
type Scope struct {
	*Device
	members *group
}

// Scope opens a scope on the device. If that is closed, so is all that the scope makes.
func (device *Device) Scope() *Scope {
	members := newGroup()
	return &Scope{(*Device)(alias("device", device, members)), members}
}

// Use gives the same tensor as a member of the scope, so that what is made from it belongs there
// too. x itself stays open.
func (s *Scope) Use(x *Tensor) *Tensor { return (*Tensor)(alias("x", x, s.members)) }

// Keep gives the scope's device as one that belongs to no scope. The scope stays as it is.
func (s *Scope) Keep() *Device { return (*Device)(alias("device", s.Device, nil)) }

// Close closes every object of the scope. It may be repeated, and the error is always nil.
func (s *Scope) Close() error {
	if s != nil && s.members != nil {
		s.members.close()
	}
	return nil
}

func alias(name string, object Object, scope *group) *handle {
	call := begin("scope")
	defer call.end()
	pointer := call.use(name, object)
	if call.err != nil {
		return &handle{err: call.err}
	}
	return newHandle(native.Tg_retain(pointer), 0, scope, call.meter)
}

// A group is a set of resources that are not yet freed.
type group struct {
	serial  uint64 // a newer group's is greater
	mutex   sync.Mutex
	members map[*resource]struct{} // nil once closed
	keeps   atomic.Bool            // of a function's scope: whether the function has called Keep
}

var groupsMade atomic.Uint64

func newGroup() *group {
	return &group{serial: groupsMade.Add(1), members: map[*resource]struct{}{}}
}

func newer(a, b *group) *group {
	if a == nil || b != nil && b.serial > a.serial {
		return b
	}
	return a
}

// add fails once the group is closed.
func (g *group) add(r *resource) bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if g.members != nil {
		g.members[r] = struct{}{}
	}
	return g.members != nil
}

func (g *group) remove(r *resource) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	delete(g.members, r)
}

func (g *group) list() []*resource {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	return slices.Collect(maps.Keys(g.members))
}

func (g *group) close() {
	g.mutex.Lock()
	members := g.members
	g.members = nil
	g.mutex.Unlock()
	for r := range members {
		r.close()
	}
}

// The JITs' functions that are running. While there are none, no call needs to ask its thread.
var functionsRunning atomic.Int64

// inFunctionScope runs a JIT's function, and closes all that its goroutine makes. A capture takes a
// tensor that is still open for state, so that can't be left to the garbage collector.
//
// No replay could do h = f(h), and a capture sees that only if the old h is gone. So a collection
// follows, unless an earlier run that kept nothing would have left h closed.
func inFunctionScope(firstRunCaptures bool, function func() uintptr) uintptr {
	scope := newGroup()
	defer func() {
		scope.close()
		if firstRunCaptures || scope.keeps.Load() {
			collect()
		}
	}()
	functionsRunning.Add(1)
	defer functionsRunning.Add(-1)
	key := cgo.NewHandle(scope)
	defer key.Delete()
	defer native.SetThreadValue(native.ThreadValue())
	native.SetThreadValue(uintptr(key))
	return function()
}

// functionScope is that of the JIT's function which this goroutine is running, if any.
func functionScope() *group {
	if functionsRunning.Load() > 0 {
		if key := native.ThreadValue(); key != 0 {
			return cgo.Handle(key).Value().(*group)
		}
	}
	return nil
}
