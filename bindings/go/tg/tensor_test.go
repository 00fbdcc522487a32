package tg_test

import (
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"libtg.example/libtg.git/bindings/go/tg"
)

func roundTrip[T tg.Element](t *testing.T, device *tg.Device, dtype tg.DType, values ...T) {
	t.Helper()
	x := tg.FromSlice(device, values)
	equal(t, x.DType(), dtype)
	holds(t, x, values...)
}

func TestSlicesOfEveryElementType(t *testing.T) {
	type label int16
	_, device := open(t)
	roundTrip(t, device, tg.Bool, true, false)
	roundTrip[int8](t, device, tg.Int8, math.MinInt8, 1)
	roundTrip[label](t, device, tg.Int16, math.MinInt16, 1)
	roundTrip[int32](t, device, tg.Int32, math.MinInt32, 1)
	roundTrip[int64](t, device, tg.Int64, math.MinInt64, 1)
	roundTrip(t, device, tg.Int64, math.MaxInt, 1)
	roundTrip[uint8](t, device, tg.Uint8, math.MaxUint8, 1)
	roundTrip[uint16](t, device, tg.Uint16, math.MaxUint16, 1)
	roundTrip[uint32](t, device, tg.Uint32, math.MaxUint32, 1)
	roundTrip[uint64](t, device, tg.Uint64, math.MaxUint64, 1)
	roundTrip[uint](t, device, tg.Uint64, math.MaxUint, 1)
	roundTrip[float32](t, device, tg.Float32, 0.1, -2)
	roundTrip(t, device, tg.Float64, 0.1, math.Inf(-1))
	roundTrip[tg.Float16Bits](t, device, tg.Float16, 0x3c00, 0xc000)
	roundTrip[tg.BFloat16Bits](t, device, tg.BFloat16, 0x3f80, 0xc000)
	roundTrip(t, device, tg.Float32, []float32{}...)
}

func TestReading(t *testing.T) {
	_, device := open(t)
	x := tg.FromSlice(device, []float32{1, 2, 3, 4, 5, 6}, 2, 3)
	equal(t, x.String(), "Tensor(float32 [2 3])")
	out := make([]float32, 6)
	succeed(t, tg.ReadInto(x.Transpose(0, 1), out))
	equal(t, out, []float32{1, 4, 2, 5, 3, 6})
	equal(t, must(x.Sum(nil, false).Item()), 21)
	fails(t, tg.ReadInto(x, out[1:]), tg.ErrShape, "")
	fails(t, errorOf(tg.ToSlice[int32](x)), tg.ErrDType, "holds float32, not int32")
}

func TestASliceThatIsTooLargeIsAnError(t *testing.T) {
	_, device := open(t, tg.WithMemoryLimit(1<<20))
	fails(t, errorOf(tg.ToSlice[float32](floats(device, 1).Expand(1<<44))), tg.ErrMemory, "")
}

func TestEachShapeOfSignature(t *testing.T) {
	_, device := open(t)
	x := tg.FromSlice(device, []float32{3, 1, 2, 6, 5, 4}, 2, 3)
	equal(t, x.Sum(nil, false).Shape(), []int{})
	equal(t, x.Sum([]int{}, false).Shape(), []int{2, 3})
	holds[float32](t, x.Sum([]int{-1}, false), 6, 15)
	holds[float32](t, x.Clamp(nil, tg.Float(2.5)), 2.5, 1, 2, 2.5, 2.5, 2.5)
	holds[float32](t, x.Gt(tg.Int(3)).Where(x, tg.Int(0)), 0, 0, 0, 6, 5, 4)
	holds[float32](t, tg.Cat([]*tg.Tensor{floats(device, 1), floats(device, 2)}, 0), 1, 2)
	holds[float32](t, x.Index("?, ::-1", tg.FromSlice(device, []int{1})), 4, 5, 6)
	holds[float32](t, x.Rearrange("a b -> b a", ""), 3, 6, 1, 5, 2, 4)

	values, indices := x.TopK(1, 1, false)
	holds[float32](t, values, 1, 4)
	holds[int32](t, indices, 1, 2)
	holds[float32](t, must(x.Split(1, 1, 2))[1], 1, 2, 5, 4)
	equal(t, len(must(x.Chunk(0, 5))), 2)
}

func TestAnErrorTravelsInTheTensor(t *testing.T) {
	_, device := open(t)
	x := device.Ones(tg.Float32, 2, 3)
	values, indices := x.Add(x.Matmul(x).Relu()).Sort(0, false)
	var details *tg.Error
	if !errors.As(indices.Err(), &details) || details.Code != tg.ErrShape {
		t.Fatalf("got %v", indices.Err())
	}
	fails(t, errorOf(tg.ToSlice[float32](values)), tg.ErrShape, "matmul")
	fails(t, errorOf(values.Chunk(0, 2)), tg.ErrShape, "matmul")
	equal(t, errors.Is(details, tg.ErrDType), false)
	equal(t, values.Shape(), nil)
	equal(t, values.Ndim(), -1)
	equal(t, x.Err(), nil)
}

func TestBadArgumentsAreRefused(t *testing.T) {
	context, device := open(t)
	x := floats(device, 1, 2)
	var none *tg.Tensor
	for words, err := range map[string]error{
		"b is nil":              x.Add(nil).Err(),
		"a is nil":              none.Add(tg.Int(1)).Err(),
		"a zero *tg.Tensor":     new(tg.Tensor).Neg().Err(),
		"one of tensors is nil": tg.Realize(x, nil),
		"axis is out of range":  x.Softmax(1 << 32).Err(),
		"dtype is out of range": x.Cast(1<<32 + tg.Float32).Err(),
		"number of results":     errorOf(x.Chunk(0, 1<<40)),
		"not -1":                errorOf(x.Chunk(0, -1)),
		"index is negative":     must(tg.NewSchedule(x.Neg())).Output(-1).Err(),
		"zero byte":             tg.Save(x, t.TempDir()+"/a\x00b"),
		"function is nil":       errorOf(context.NewJIT(nil)),
		"handle is nil":         tg.Save(nil, t.TempDir()+"/a"),
	} {
		fails(t, err, tg.ErrArgument, words)
	}
	equal(t, x.Dim(1<<32), -1)
	equal(t, context.Counter("threads\x00"), -1)
}

func TestOptions(t *testing.T) {
	context, device := open(t, tg.WithThreads(1), tg.WithTraining(true), tg.WithThreads(3))
	equal(t, context.Counter("threads"), 3)
	equal(t, context.IsTraining(), true)
	succeed(t, context.Set(tg.WithTraining(false)))
	equal(t, context.IsTraining(), false)

	x := floats(device, 1, 2, 3)
	holds[float32](t, x.Pad([]int{1, 0}, 0, tg.WithMode(tg.ModeReflect)), 2, 1, 2, 3)
	holds(t, x.AllClose(tg.Float(2), tg.WithAtol(1.5)), true)
	pooled := device.Zeros(tg.Float32, 1, 1, 6, 6).MaxPool2D([]int{2, 2}, tg.WithStride(1, 2))
	equal(t, pooled.Shape(), []int{1, 1, 5, 3})

	fails(t, errorOf(tg.NewContext(tg.WithThreads(0))), tg.ErrArgument, "threads")
	fails(t, errorOf(tg.NewContext(nil)), tg.ErrArgument, "an option is nil")
}

func TestAnOptionsTextStaysText(t *testing.T) {
	folder := filepath.Join(t.TempDir(), "50% of a, b\tdebug=1 é")
	_, device := open(t, tg.WithCache(folder))
	holds[float32](t, floats(device, 1).Neg(), -1)
	equal(t, len(must(os.ReadDir(folder))) > 0, true)

	oneName := tg.WithOutputs("hidden,y")
	fails(t, errorOf(device.OpenONNX(denseModel, oneName)), tg.ErrArgument, "hidden,y")
	fails(t, errorOf(tg.NewContext(tg.WithCache("/a\x00b"))), tg.ErrArgument, "cache")
}

func TestWrapSharesTheSlice(t *testing.T) {
	_, device := open(t)
	data := []float32{1, 2}
	x := tg.Wrap(device, data, []int{2})
	succeed(t, x.Assign(x.Add(tg.Int(1))))
	equal(t, data, []float32{2, 3})
	data[0] = 7
	succeed(t, x.MarkChanged())
	runtime.GC()
	holds[float32](t, x, 7, 3)
	fails(t, tg.Wrap(device, data, []int{3}).Err(), tg.ErrShape, "2 elements")
	fails(t, tg.Wrap(device, data, []int{2}, tg.WithReadonly(true)).Assign(x), tg.ErrArgument, "")
}

func TestDevices(t *testing.T) {
	context, device := open(t)
	other := must(context.Device("CPU:1"))
	x := floats(device, 1)
	moved := x.To(other).Add(tg.Int(1))
	equal(t, must(moved.Device()).Name(), "CPU:1")
	holds[float32](t, moved, 2)
	fails(t, x.Add(moved).Err(), tg.ErrDevice, "")
	fails(t, errorOf(context.Device("abacus")), tg.ErrDevice, "abacus")
}

func TestLog(t *testing.T) {
	context, device := open(t, tg.WithDebug(1))
	var log strings.Builder
	succeed(t, context.SetLog(&log))
	holds[float32](t, floats(device, 1, 2).Neg(), -1, -2)
	equal(t, strings.Contains(log.String(), "E_2"), true)
	succeed(t, context.SetLog(nil))
}
