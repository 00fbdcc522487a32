package tg_test

import (
	"testing"

	"libtg.example/libtg.git/bindings/go/tg"
)

const denseModel = "../../../tests/format/fixtures/onnx/dense.onnx"

func TestAnONNXModelRunsAndTrains(t *testing.T) {
	_, device := open(t)
	inputs := must(tg.DictOf(map[string]*tg.Tensor{"x": tg.FromSlice(device, []float32{1, 1}, 1, 2)}))
	graph := must(tg.Load[*tg.Graph](device, denseModel, tg.WithDims("batch:1..8")))
	holds[float32](t, must(graph.Apply(inputs)).Tensor("y"), 4, 0)

	model := must(device.OpenONNX(denseModel, tg.WithOutputs("hidden")))
	body := must(model.Graph(nil))
	optimizer := must(tg.SGD(must(must(tg.Parameters(model)).Tensors()), 0.5))
	succeed(t, must(body.Apply(inputs)).Tensor("hidden").Sum(nil, false).Backward())
	succeed(t, optimizer.Step())
	holds[float32](t, must(body.Apply(inputs)).Tensor("hidden"), 3, -3)
	fails(t, errorOf(device.OpenONNXBytes([]byte{8})), tg.ErrFormat, "ONNX")
}

func TestACompiledModelTellsItsInterface(t *testing.T) {
	_, device := open(t)
	model := must(must(tg.Load[*tg.Graph](device, denseModel)).Compile())
	inputs, outputs := must(model.Inputs()), must(model.Outputs())
	equal(t, must(inputs.Names()), []string{"x"})
	equal(t, inputs.Tensor("x").Shape(), []int{tg.Dynamic, 2})
	equal(t, outputs.Tensor("y").DType(), tg.Float32)
}
