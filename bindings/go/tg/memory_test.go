package tg_test

import (
	"errors"
	"reflect"
	"runtime"
	"runtime/debug"
	"testing"
	"time"
	"weak"

	"libtg.example/libtg.git/bindings/go/tg"
)

func TestClosing(t *testing.T) {
	context, device := open(t)
	x := floats(device, 1, 2)
	y := double(x)
	for _, object := range []tg.Object{x, x, (*tg.Dict)(nil), new(tg.JIT), x.Reshape(9)} {
		succeed(t, object.Close())
	}
	fails(t, x.Neg().Err(), tg.ErrClosed, "neg: x is closed")
	fails(t, y.Clamp(x, nil).Err(), tg.ErrArgument, "low is closed")
	equal(t, x.Numel(), -1)
	device.Close()
	fails(t, device.Scope().Zeros(tg.Bool).Err(), tg.ErrClosed, "device")
	holds[float32](t, y, 2, 4)
	y.Close()
	equal(t, context.Counter("live_tensors"), 0)
	equal(t, context.Counter("live_bytes"), 0)
}

func TestEveryMethodOfAClosedObjectFails(t *testing.T) {
	context, device := open(t)
	x := floats(device, 1)
	schedule := must(tg.NewSchedule(x.Neg()))
	dict := must(tg.DictOf(map[string]*tg.Tensor{"x": x}))
	for _, object := range []tg.Object{
		must(device.LinearLayer(1, 1)), must(tg.SGD([]*tg.Tensor{x}, 1)), jitOf(context, double),
		must(tg.NewGraph(must(tg.NewDict()), dict)), must(tg.NewRules()), must(tg.NewBlob(nil)),
		must(schedule.Kernel(0)), must(device.Target()), schedule, dict, x, device, context,
	} {
		object.Close()
		for i := range reflect.TypeOf(object).NumMethod() {
			name, method := reflect.TypeOf(object).Method(i).Name, reflect.ValueOf(object).Method(i)
			if err, canFail := failureOf(method); canFail && err == nil && name != "Close" {
				t.Errorf("%T.%s succeeded", object, name)
			}
		}
	}
}

// failureOf calls a function with zero values, and gives the error in its last result.
func failureOf(function reflect.Value) (err error, canFail bool) {
	signature := function.Type()
	arguments := make([]reflect.Value, signature.NumIn())
	for i := range arguments {
		arguments[i] = reflect.Zero(signature.In(i))
	}
	if signature.IsVariadic() {
		arguments = arguments[:len(arguments)-1]
	}
	results := function.Call(arguments)
	last := results[len(results)-1]
	if x, isTensor := last.Interface().(*tg.Tensor); isTensor {
		return x.Err(), true
	}
	err, _ = last.Interface().(error)
	return err, last.Type() == reflect.TypeFor[error]()
}

func TestAScopeClosesWhatIsMadeFromIt(t *testing.T) {
	context, device := open(t)
	w := floats(device, 1, 2)
	outer := device.Scope()
	plain := outer.Keep()
	x := floats(outer.Device, 3, 4)
	inner := device.Scope()
	var both *tg.Tensor
	inParallel(1, func(int) { both = x.Add(inner.Use(w)) })
	kept, moved := both.Neg().Keep(), outer.Use(both)

	succeed(t, inner.Close())
	fails(t, both.Err(), tg.ErrClosed, "")
	fails(t, inner.Use(w).Err(), tg.ErrClosed, "")
	holds[float32](t, moved, 4, 6)
	succeed(t, outer.Close())
	succeed(t, outer.Close())
	fails(t, x.Err(), tg.ErrClosed, "")
	equal(t, context.Counter("live_tensors"), 2)
	holds[float32](t, kept, -4, -6)
	holds[float32](t, w, 1, 2)
	holds[float32](t, floats(plain, 5), 5)
}

func TestWhatIsNeverClosedIsCollected(t *testing.T) {
	context, device := open(t)
	func() {
		w := floats(device, 1, 2)
		must(jitOf(context, func(x *tg.Tensor) *tg.Tensor { return x.Add(w) }).Call(w))
		floats(device.Scope().Device, 3)
		tg.Wrap(device, []int{1}, nil)
	}()
	for deadline := time.Now().Add(time.Minute); context.Counter("live_tensors") > 0; runtime.GC() {
		if time.Now().After(deadline) {
			t.Fatalf("%d tensors are left", context.Counter("live_tensors"))
		}
	}
}

func TestATightLoopStaysBounded(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	const size, rounds = 4 << 20, 150
	data := make([]byte, size)

	t.Run("with scopes", func(t *testing.T) {
		context, device := open(t)
		for range rounds {
			scope := device.Scope()
			succeed(t, tg.Realize(double(tg.FromSlice(scope.Device, data))))
			scope.Close()
		}
		equal(t, context.Counter("live_bytes"), 0)
		equal(t, context.Counter("peak_bytes") < 3*size, true)
	})
	t.Run("with nothing ever closed", func(t *testing.T) {
		context, device := open(t)
		// A tensor that comes out of a dict is watched too.
		dict := must(tg.NewDict())
		succeed(t, dict.Set("x", tg.FromSlice(device, data)))
		for range rounds {
			succeed(t, tg.Realize(double(dict.Tensor("x"))))
		}
		if peak := context.Counter("peak_bytes"); peak > 25*size {
			t.Errorf("the peak is %d tensors", peak/size)
		}
	})
}

func TestForgottenContextsAndBlobsAreCollected(t *testing.T) {
	defer debug.SetGCPercent(debug.SetGCPercent(-1))
	data := make([]byte, 4<<20)
	for name, forget := range map[string]func(){
		"contexts": func() { tg.FromSlice(must(must(tg.NewContext()).Device("")), data) },
		"blobs":    func() { must(tg.NewBlob(data)) },
	} {
		witness := weak.Make(must(tg.NewDict()))
		for range 50 {
			forget()
		}
		if witness.Value() != nil {
			t.Errorf("200 MiB of %s started no collection", name)
		}
	}
}

func TestManyGoroutinesUnderForcedCollection(t *testing.T) {
	context, device := open(t)
	w := floats(device, 1, 2)
	shared := jitOf(context, func(x *tg.Tensor) *tg.Tensor { return x.Mul(w.Add(w)) })
	inParallel(12, func(worker int) {
		own := jitOf(context, func(x *tg.Tensor) *tg.Tensor {
			runtime.GC()
			return must(shared.Call(x))[0]
		})
		for round := range 60 {
			value, scope := float32(100*worker+round), device.Scope()
			where := []*tg.Device{device, scope.Device}[round%2]
			y := must(shared.Call(floats(where, value, 1)))[0]
			if round%10 == 0 {
				runtime.GC()
			}
			holds(t, must(own.Call(y.Add(w)))[0], 4*value+2, 24)
			scope.Close()
		}
	})
}

func TestClosingWhatOthersAreUsing(t *testing.T) {
	context, device := open(t)
	for range 100 {
		scope, jit := device.Scope(), jitOf(context, double)
		x := floats(scope.Device, 1, 2)
		inParallel(5, func(worker int) {
			for round := range 4 {
				if worker < 3 && round == 1 {
					[]tg.Object{x, scope, jit}[worker].Close()
				}
				outputs, err := jit.Call(x)
				var values []float32
				if err == nil {
					values, err = tg.ToSlice[float32](outputs[0])
				}
				if !errors.Is(err, tg.ErrClosed) {
					equal(t, err, nil)
					equal(t, values, []float32{2, 4})
				}
			}
		})
	}
	equal(t, context.Counter("live_tensors"), 0)
}
