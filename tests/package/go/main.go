// The Go program of check_exchange.py, which says what it does.
package main

import (
	"fmt"
	"math"
	"os"
	"strconv"

	"libtg.example/libtg.git/bindings/go/tg"
)

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func square[T tg.Element](device *tg.Device, values ...T) *tg.Tensor {
	return tg.FromSlice(device, values, 2, 2)
}

func save(library *tg.Context, device *tg.Device, folder string) {
	x, w := device.Randn(tg.Float32, 4, 3), device.Randn(tg.Float32, 3, 5)
	model := must(library.NewJIT(func(inputs ...*tg.Tensor) ([]*tg.Tensor, error) {
		return []*tg.Tensor{inputs[0].Matmul(w).Softmax(-1)}, nil
	}, tg.WithWarmup(0)))
	y := must(model.Call(x))[0]
	check(tg.Save(model, folder+"/model"))

	minusZero := math.Copysign(0, -1)
	floats := square(device, float32(minusZero), 1e-45, float32(math.Inf(1)), 0.1)
	check(tg.Save(must(tg.DictOf(map[string]*tg.Tensor{
		"bool":     square(device, true, false, false, true),
		"uint8":    square[uint8](device, 0, 1, 128, 255),
		"int64":    square[int64](device, math.MinInt64, -1, 1<<53+1, math.MaxInt64),
		"float16":  floats.Cast(tg.Float16),
		"bfloat16": floats.Cast(tg.BFloat16),
		"float32":  floats,
		"float64":  square(device, minusZero, 5e-324, math.Inf(-1), 0.1),
		"x":        x,
		"w":        w,
		"y":        y,
	})), folder+"/tensors"))
}

func printAs[T tg.Element, Bits any](name string, tensor *tg.Tensor, bits func(T) Bits) {
	fmt.Print(name)
	for _, element := range must(tg.ToSlice[T](tensor)) {
		fmt.Printf(" %x", bits(element))
	}
	fmt.Println()
}

func printBits(name string, tensor *tg.Tensor) {
	switch tensor.DType() {
	case tg.Bool:
		printAs(name, tensor, func(b bool) int { return map[bool]int{true: 1}[b] })
	case tg.Uint8:
		printAs(name, tensor, func(n uint8) uint8 { return n })
	case tg.Int64:
		printAs(name, tensor, func(n int64) uint64 { return uint64(n) })
	case tg.Float16, tg.BFloat16:
		printAs(name, tensor.Bitcast(tg.Uint16), func(n uint16) uint16 { return n })
	case tg.Float64:
		printAs(name, tensor, math.Float64bits)
	default:
		printAs(name, tensor, math.Float32bits)
	}
}

func show(device *tg.Device, folder string) {
	tensors := must(tg.Load[*tg.Dict](device, folder+"/tensors"))
	for _, name := range must(tensors.Names()) {
		printBits(name, tensors.Tensor(name))
	}
	model := must(tg.Load[*tg.JIT](device, folder+"/model"))
	printBits("output", must(model.Call(tensors.Tensor("x")))[0])
}

func main() {
	library := must(tg.NewContext())
	device := must(library.Device(""))
	if os.Args[1] == "save" {
		check(library.Seed(must(strconv.ParseUint(os.Args[3], 10, 64))))
		save(library, device, os.Args[2])
		return
	}
	for _, folder := range os.Args[2:] {
		show(device, folder)
	}
}
