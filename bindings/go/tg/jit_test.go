package tg_test

import (
	"context"
	"errors"
	"runtime"
	"testing"
	"time"

	"libtg.example/libtg.git/bindings/go/tg"
)

func TestAJITReplaysWithoutItsFunction(t *testing.T) {
	library, device := open(t)
	calls, w := 0, floats(device, 10, 20)
	jit := must(library.NewJIT(func(inputs ...*tg.Tensor) ([]*tg.Tensor, error) {
		calls++
		return []*tg.Tensor{inputs[0].Add(w.Neg()), inputs[0].Mul(inputs[1])}, nil
	}))
	for _, i := range []float32{0, 1, 2, 3} {
		outputs := must(jit.Call(floats(device, i, 1), w))
		holds(t, outputs[0], i-10, -19)
		holds(t, outputs[1], 10*i, 20)
	}
	equal(t, calls, 2)
	fails(t, errorOf(jit.Call(floats(device, 1), w)), tg.ErrJIT, "")
	succeed(t, jit.Reset())
	equal(t, len(must(jit.Call(w, w))), 2)
	equal(t, calls, 3)
}

func TestAJITByNameWithADynamicAxis(t *testing.T) {
	library, device := open(t)
	jit := must(library.NewDictJIT(func(inputs, outputs *tg.Dict) error {
		return outputs.Set("y", double(inputs.Tensor("x")))
	}, tg.WithWarmup(0)))
	succeed(t, jit.SetDynamic(0, 0, "n", 1, 8))
	fails(t, errorOf(jit.Call(floats(device, 1))), tg.ErrJIT, "needs CallDict")
	inputs := must(tg.DictOf(map[string]*tg.Tensor{"x": floats(device, 1)}))
	holds[float32](t, must(jit.CallDict(inputs)).Tensor("y"), 2)
	holds[float32](t, must(jit.Call(floats(device, 1, 2, 3)))[0], 2, 4, 6)
}

func TestAFunctionLeavesNothingOpenUnlessKept(t *testing.T) {
	library, device := open(t)
	w := floats(device, 1, 2)
	var made, kept, elsewhere *tg.Tensor
	jit := jitOf(library, func(x *tg.Tensor) *tg.Tensor {
		made, kept = w.Neg(), double(x).Keep()
		inParallel(1, func(int) { elsewhere = floats(device, 5) })
		return x.Add(made)
	})
	for _, i := range []float32{0, 1, 2, 3} {
		must(jit.Call(floats(device, i, i)))
		holds(t, kept, 2*i, 2*i)
	}
	fails(t, made.Err(), tg.ErrClosed, "scope")
	holds[float32](t, elsewhere, 5)
}

func TestReplacingAVariableIsNotReplayedWrongly(t *testing.T) {
	library, device := open(t)
	h := floats(device, 1)
	replace := func(x *tg.Tensor) *tg.Tensor {
		h = h.Add(x)
		return h
	}
	jit := jitOf(library, replace)
	must(jit.Call(floats(device, 1)))
	fails(t, errorOf(jit.Call(floats(device, 1))), tg.ErrClosed, "scope")

	h = floats(device, 1)
	jit = jitOf(library, replace, tg.WithWarmup(0))
	fails(t, errorOf(jit.Call(floats(device, 1))), tg.ErrJIT, "assign")

	h = floats(device, 1)
	jit = jitOf(library, func(x *tg.Tensor) *tg.Tensor {
		h = h.Add(x).Keep()
		return h
	})
	must(jit.Call(floats(device, 1)))
	fails(t, errorOf(jit.Call(floats(device, 1))), tg.ErrJIT, "assign")
}

func recovered(f func()) (value any) {
	defer func() { value = recover() }()
	f()
	return nil
}

func TestAFunctionsFailureComesBackAsItself(t *testing.T) {
	library, device := open(t)
	x, mine := floats(device, 1), errors.New("mine")
	var misbehave func() error
	inner := must(library.NewJIT(func(inputs ...*tg.Tensor) ([]*tg.Tensor, error) {
		return []*tg.Tensor{double(inputs[0])}, misbehave()
	}, tg.WithWarmup(0)))
	outer := must(library.NewJIT(inner.Call, tg.WithWarmup(0)))

	for _, jit := range []*tg.JIT{inner, outer} {
		misbehave = func() error { return mine }
		equal(t, errorOf(jit.Call(x)) == mine, true)

		misbehave = func() error { panic(mine) }
		equal(t, recovered(func() { jit.Call(x) }) == mine, true)

		misbehave = func() error { runtime.Goexit(); return nil }
		inParallel(1, func(int) {
			jit.Call(x)
			t.Error("the goroutine went on after Goexit")
		})
	}
	misbehave = func() error { return nil }
	holds[float32](t, must(outer.Call(x))[0], 2)

	failing := jitOf(library, func(x *tg.Tensor) *tg.Tensor { return x.Reshape(7) })
	fails(t, errorOf(failing.Call(x)), tg.ErrShape, "reshape")
}

func TestACancelledContextStopsACallBeforeItStarts(t *testing.T) {
	library, device := open(t)
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("cause")
	cancel(cause)
	x := double(floats(device, 1))
	for _, target := range []error{tg.ErrCancelled, context.Canceled, cause} {
		fails(t, tg.RealizeContext(ctx, x), target, "")
		fails(t, errorOf(jitOf(library, double).CallContext(ctx, x)), target, "")
		fails(t, errorOf(jitOf(library, double).CallDictContext(ctx, must(tg.NewDict()))), target, "")
	}
	equal(t, x.IsRealized(), false)
	succeed(t, tg.RealizeContext(t.Context(), x))
}

func TestCancellingStopsAReplayBetweenKernels(t *testing.T) {
	library, device := open(t, tg.WithThreads(1))
	const products = 200 // far more work than fits in the deadline
	count := floats(device, 0)
	jit := jitOf(library, func(x *tg.Tensor) *tg.Tensor {
		for range products {
			x = x.Matmul(x)
		}
		succeed(t, count.Assign(count.Add(x.Max(nil, false))))
		return x
	}, tg.WithWarmup(0))
	x := device.Eye(tg.Float32, 256, 256).Contiguous()
	must(jit.Call(x))

	// On a busy machine the deadline may pass before the first kernel, or be seen after the last.
	for range 100 {
		before, kernels := must(count.Item()), library.Counter("kernels_run")
		ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
		_, err := jit.CallContext(ctx, x)
		cancel()
		if err != nil && library.Counter("kernels_run") > kernels {
			fails(t, err, tg.ErrCancelled, "")
			fails(t, err, context.DeadlineExceeded, "")
			equal(t, must(count.Item()), before)
			return
		}
	}
	t.Error("no replay was ever stopped on its way")
}

func TestACompiledGraphIsCalledInOrderWithoutACapture(t *testing.T) {
	for _, captures := range []bool{false, true} {
		_, device := open(t, tg.WithJIT(captures))
		x, outputs := device.Input(tg.Float32, 2), must(tg.NewDict())
		succeed(t, outputs.Set("twice", double(x)))
		succeed(t, outputs.Set("negative", x.Neg()))
		graph := must(tg.NewGraph(must(tg.DictOf(map[string]*tg.Tensor{"x": x})), outputs))
		jit := must(graph.Compile())
		succeed(t, jit.Reset())
		results := must(jit.Call(floats(device, 1, 2)))
		equal(t, len(results), 2)
		holds[float32](t, results[0], 2, 4)
		holds[float32](t, results[1], -1, -2)
	}
}
