package tg_test

import (
	"errors"
	"reflect"
	"strings"
	"sync"
	"testing"

	"libtg.example/libtg.git/bindings/go/tg"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

func open(t *testing.T, options ...tg.ContextOption) (*tg.Context, *tg.Device) {
	context := must(tg.NewContext(options...))
	device := must(context.Device(""))
	t.Cleanup(func() { device.Close(); context.Close() })
	return context, device
}

func floats(device *tg.Device, values ...float32) *tg.Tensor { return tg.FromSlice(device, values) }

// jitOf makes a JIT of one input and one output.
func jitOf(context *tg.Context, f func(x *tg.Tensor) *tg.Tensor, options ...tg.JITOption) *tg.JIT {
	return must(context.NewJIT(func(inputs ...*tg.Tensor) ([]*tg.Tensor, error) {
		return []*tg.Tensor{f(inputs[0])}, nil
	}, options...))
}

func double(x *tg.Tensor) *tg.Tensor { return x.Mul(tg.Int(2)) }

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func holds[T tg.Element](t *testing.T, x *tg.Tensor, want ...T) {
	t.Helper()
	if got, err := tg.ToSlice[T](x); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v (error %v), want %v", got, err, want)
	}
}

func fails(t *testing.T, err, target error, words string) {
	t.Helper()
	if !errors.Is(err, target) || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want %v with %q", err, target, words)
	}
}

func inParallel(count int, work func(i int)) {
	var workers sync.WaitGroup
	for i := range count {
		workers.Add(1)
		go func() {
			defer workers.Done()
			work(i)
		}()
	}
	workers.Wait()
}
