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
)

// A pacer starts the garbage collector as a context's memory grows, which the collector can't see.
// The objects that are made from the context share it.
type pacer struct {
	context    resource // closed with the last of those objects
	objects    atomic.Int64
	goal       atomic.Int64 // the live bytes that start the next collection
	collecting sync.Mutex
}

func newPacer(context uintptr) *pacer {
	p := &pacer{context: resource{pointer: native.Tg_retain(context)}}
	p.goal.Store(leastHeadroom)
	return p
}

// joinPacer does nothing for a resource that has one. The caller keeps r from being freed.
func (r *resource) joinPacer(p *pacer) {
	if p != nil && r.pacer.Load() == nil && r.pacer.CompareAndSwap(nil, p) {
		p.objects.Add(1)
	}
}

func (r *resource) leavePacer() {
	if p := r.pacer.Load(); p != nil && p.objects.Add(-1) == 0 {
		p.context.close()
	}
}

func (p *pacer) live() int64 {
	if !p.context.acquire() {
		return 0
	}
	defer p.context.release()
	return int64(native.Tg_counter(p.context.pointer, liveBytes))
}

// pace collects if the goal has been passed. Other goroutines wait, so that none can outrun it.
func (p *pacer) pace() {
	if p.live() <= p.goal.Load() {
		return
	}
	p.collecting.Lock()
	defer p.collecting.Unlock()
	if p.live() <= p.goal.Load() {
		return
	}
	collect()
	// A collection takes time in proportion to Go's own heap, so a large one makes them rarer.
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(heap)
	live := p.live()
	p.goal.Store(live + max(live, leastHeadroom, int64(heap[0].Value.Uint64())))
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
