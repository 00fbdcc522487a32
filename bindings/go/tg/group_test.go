package tg_test

import (
	"testing"

	"libtg.example/libtg.git/bindings/go/tg"
)

// It holds in a group of any size, so mpirun can run it too.
func TestAGroupExchangesTensors(t *testing.T) {
	context, device := open(t)
	group := must(context.JoinGroup(tg.WithTimeout(120)))
	own := floats(device, float32(group.Rank()), 2)
	last := group.Size() - 1
	holds[float32](t, group.AllReduce(own, tg.WithReduction("max")), float32(last), 2)
	holds[float32](t, group.Broadcast(own, 0), 0, 2)
	succeed(t, group.Leave())
	equal(t, group.Broadcast(own, 0).Err() != nil, true)
}
