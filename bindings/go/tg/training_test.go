package tg_test

import (
	"testing"

	"libtg.example/libtg.git/bindings/go/tg"
)

func TestGradients(t *testing.T) {
	_, device := open(t)
	x := floats(device, 1, 2)
	succeed(t, x.SetRequiresGrad(true))
	y := x.Mul(x).Sum(nil, false)
	holds[float32](t, must(y.Gradient(x))[0], 2, 4)
	succeed(t, y.Backward())
	holds[float32](t, x.Grad(), 2, 4)
	succeed(t, x.SetGrad(nil))
	equal(t, x.HasGrad(), false)
}

func TestLayersAndOptimizers(t *testing.T) {
	_, device := open(t)
	layer := must(device.LinearLayer(2, 1, tg.WithBias(false)))
	model := must(tg.DictOf(map[string]*tg.Layer{"last": layer}))
	weight := tg.FromSlice(device, []float32{1, 2}, 1, 2)
	saved := must(tg.DictOf(map[string]tg.Object{"last.weight": weight}))
	succeed(t, tg.LoadStateDict(model, saved))

	optimizer := must(tg.SGD(must(must(tg.Parameters(model)).Tensors()), 0.5, tg.WithMomentum(0.9)))
	y := layer.Call(floats(device, 4, 2))
	holds[float32](t, y, 8)
	succeed(t, y.Backward())
	succeed(t, optimizer.Step())
	state := must(tg.StateDict(model))
	equal(t, must(state.Names()), []string{"last.weight"})
	holds[float32](t, state.Tensor("last.weight"), -1, 1)
	fails(t, state.Tensor("last.bias").Err(), tg.ErrArgument, "last.bias")
	fails(t, errorOf(model.Tensors()), tg.ErrArgument, "must be a tensor")
	holds[float32](t, must(tg.DictGet[*tg.Layer](model, "last")).Call(floats(device, 4, 2)), -2)
}

func TestGraphsAndVariables(t *testing.T) {
	_, device := open(t)
	named := func(x, n *tg.Tensor) *tg.Dict {
		return must(tg.DictOf(map[string]*tg.Tensor{"x": x, "n": n}))
	}
	x, n := device.Input(tg.Float32, 4), device.Variable("n", 1, 4, 1)
	sum := x.SliceSym(0, device.ScalarInt(0), n, 1).Sum(nil, false)
	graph := must(tg.NewGraph(named(x, n), must(tg.DictOf(map[string]*tg.Tensor{"sum": sum}))))

	x, n = floats(device, 1, 2, 3, 4), device.Variable("n", 1, 4, 3)
	holds[float32](t, must(graph.Apply(named(x, n))).Tensor("sum"), 6)
	holds[float32](t, must(must(graph.Compile()).Call(n, x))[0], 6)
}
