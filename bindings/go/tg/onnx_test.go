package tg_test

import (
	"testing"

	"libtg.example/libtg.git/bindings/go/tg"
)

const denseModel = "../../../tests/format/fixtures/onnx/dense.onnx"

func TestAnOnnxModelRunsAndTrains(t *testing.T) {
	_, device := open(t)
	inputs := must(tg.DictOf(map[string]*tg.Tensor{"x": tg.FromSlice(device, []float32{1, 1}, 1, 2)}))
	graph := must(tg.Load[*tg.Graph](device, denseModel, tg.WithDims("batch:1..8")))
	holds[float32](t, must(graph.Apply(inputs)).Tensor("y"), 4, 0)

	model := must(device.OnnxOpen(denseModel, tg.WithOutputs("hidden")))
	body := must(model.Graph(nil))
	optimizer := must(tg.SGD(must(must(tg.Parameters(model)).Tensors()), 0.5))
	succeed(t, must(body.Apply(inputs)).Tensor("hidden").Sum(nil, false).Backward())
	succeed(t, optimizer.Step())
	holds[float32](t, must(body.Apply(inputs)).Tensor("hidden"), 3, -3)
	fails(t, errorOf(device.OnnxOpenBytes([]byte{8})), tg.ErrFormat, "ONNX")
}
