package tg

import (
	"runtime"
	"runtime/metrics"
	"sync"
	"sync/atomic"

	"libtg.example/libtg.git/bindings/go/internal/native"
)

// Below this much garbage a collection is not worth its time.
const leastHeadroom = 64 << 20

var (
	everything = newGroup()
	liveBytes  = cString("live_bytes")

	heldBytes  atomic.Int64 // the weights of all resources, which the garbage collector can't see
	extraGoal  atomic.Int64 // how far past leastHeadroom they may go before the next collection
	collecting sync.Mutex
)

// A meter weighs a context's memory. The objects that are made from the context share it.
type meter struct {
	context resource // closed with the last of those objects
	objects atomic.Int64
}

func newMeter(context uintptr) *meter {
	return &meter{context: resource{pointer: native.Tg_retain(context)}}
}

// joinMeter does nothing for a resource that has one. The caller keeps r from being freed.
func (r *resource) joinMeter(m *meter) {
	if m != nil && r.meter.Load() == nil && r.meter.CompareAndSwap(nil, m) {
		m.objects.Add(1)
	}
}

func (r *resource) leaveMeter() {
	if m := r.meter.Load(); m != nil && m.objects.Add(-1) == 0 {
		m.context.close()
	}
}

// weigh sets the resource's share of heldBytes.
func (r *resource) weigh(bytes int) {
	if weight := int64(bytes); weight != r.weight.Load() {
		heldBytes.Add(weight - r.weight.Swap(weight))
	}
}

// measure gives heldBytes, with the context's share up to date. The meter may be nil.
func (m *meter) measure() int64 {
	if m != nil && m.context.acquire() {
		m.context.weigh(native.Tg_counter(m.context.pointer, liveBytes))
		m.context.release()
	}
	return heldBytes.Load()
}

// pace collects if the goal has been passed. Other goroutines wait, so that none can outrun it.
func pace(m *meter) {
	isDue := func() bool { return m.measure() > leastHeadroom+extraGoal.Load() }
	if !isDue() {
		return
	}
	collecting.Lock()
	defer collecting.Unlock()
	if !isDue() {
		return
	}
	collect()
	// A collection takes time in proportion to Go's own heap, so a large one makes them rarer.
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	held := m.measure()
	extraGoal.Store(held + max(held, leastHeadroom, int64(heap[0].Value.Uint64())) - leastHeadroom)
}

// collect frees what is unreachable before it returns; cleanups would do so at some later time.
func collect() {
	runtime.GC()
	for _, r := range everything.list() {
		if r.owner.Value() == nil {
			r.close()
		}
	}
}
