package tg

import (
	"fmt"
	"reflect"
	"runtime"
	"unsafe"

	"libtg.example/libtg.git/bindings/go/internal/native"
)

// Go ends the process when it can't allocate, so for a slice of more bytes than this libtg tries
// first: it fails with an error.
const largeSlice = 1 << 30

// DType is the type of a tensor's elements. A later release may add values.
type DType int

func (d DType) String() string { return nameOf(dtypeNames, d) }

// Dynamic is the size of an axis that a replay may change. [Tensor.DimSym] gives it as a tensor.
const Dynamic = -2

// Float16Bits is an element of a [Float16] tensor. To compute with it, cast the tensor.
type Float16Bits uint16

// BFloat16Bits is an element of a [BFloat16] tensor.
type BFloat16Bits uint16

// Element is a Go type that tensors can hold. An int is an [Int64].
type Element interface {
	~bool | ~int | ~int8 | ~int16 | ~int32 | ~int64 |
		~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

var dtypesByKind = map[reflect.Kind]DType{
	reflect.Bool: Bool, reflect.Float32: Float32, reflect.Float64: Float64,
	reflect.Int8: Int8, reflect.Int16: Int16, reflect.Int32: Int32, reflect.Int64: Int64,
	reflect.Uint8: Uint8, reflect.Uint16: Uint16, reflect.Uint32: Uint32, reflect.Uint64: Uint64,
	reflect.Int: Int64, reflect.Uint: Uint64,
}

// DTypeFor is the dtype whose elements are a T.
func DTypeFor[T Element]() DType {
	switch any(*new(T)).(type) {
	case Float16Bits:
		return Float16
	case BFloat16Bits:
		return BFloat16
	}
	return dtypesByKind[reflect.TypeFor[T]().Kind()]
}

func bytesOf[T Element](data []T) []byte {
	first := address(data)
	return unsafe.Slice((*byte)(unsafe.Pointer(first)), len(data)*int(unsafe.Sizeof(*first)))
}

// FromSlice makes a tensor from a copy of row-major data. Without a shape it is a vector.
func FromSlice[T Element](device *Device, data []T, shape ...int) *Tensor {
	if shape == nil {
		shape = []int{len(data)}
	}
	return device.FromData(DTypeFor[T](), shape, bytesOf(data))
}

// Wrap makes a tensor over row-major data, with no copy. Assignments write into the slice. Write to
// it yourself only once the results that read it are realized, then call [Tensor.MarkChanged].
func Wrap[T Element](device *Device, data []T, shape []int, options ...WrapOption) *Tensor {
	call := begin("wrap")
	defer call.end()
	// libtg takes the memory's size on trust, so a placeholder counts the shape's elements.
	placeholder := device.Input(DTypeFor[T](), shape...)
	defer placeholder.Close()
	call.pass(placeholder.Err())
	if placeholder.Numel() != len(data) {
		call.fail(ErrShape, "%d elements can't have the shape %v", len(data), shape)
	}
	var result uintptr
	if device, options := call.use("device", device), encode(call, options); call.err == nil {
		first := (*byte)(unsafe.Pointer(address(data)))
		pinner := new(runtime.Pinner)
		pinner.Pin(first)
		user := (&native.Callbacks{Release: pinner.Unpin}).Register()
		result = native.Tg_wrap(device, int(DTypeFor[T]()), address(shape), nil, len(shape), first,
			native.Release, user, options)
	}
	return call.tensor(result)
}

// ToSlice computes x and copies it out in row-major order. T must be x's dtype: see [Tensor.Cast].
func ToSlice[T Element](x *Tensor) ([]T, error) {
	if err := checkElement[T](x); err != nil {
		return nil, err
	}
	count := max(x.Numel(), 0) // reading says what is wrong with a size that is not fixed
	if count*x.DType().Size() > largeSlice {
		if !x.IsContiguous() {
			x = x.Contiguous()
			defer x.Close()
		}
		if err := Realize(x); err != nil {
			return nil, err
		}
	}
	data := make([]T, count)
	if err := x.Read(bytesOf(data)); err != nil {
		return nil, err
	}
	return data, nil
}

// ReadInto is [ToSlice] into a slice of yours, which has one element for each of x's.
func ReadInto[T Element](x *Tensor, out []T) error {
	if err := checkElement[T](x); err != nil {
		return err
	}
	return x.Read(bytesOf(out))
}

func checkElement[T Element](x *Tensor) error {
	call := begin("read")
	defer call.end()
	held, wanted := DType(native.Tg_dtype_of(call.use("x", x))), DTypeFor[T]()
	if held != wanted {
		call.fail(ErrDType, "x holds %v, not %v: cast it", held, wanted)
	}
	return call.err
}

// Err is the error that x holds, from its own operation or an earlier one, or nil if it is good.
func (x *Tensor) Err() error {
	call := begin("check")
	defer call.end()
	call.use("x", x)
	return call.err
}

// Shape gives each axis's size, as [Tensor.Dim] does. It is nil if [Tensor.Err] is not.
func (x *Tensor) Shape() []int {
	call := begin("shape")
	defer call.end()
	pointer := call.use("x", x)
	if call.err != nil {
		return nil
	}
	shape := make([]int, native.Tg_ndim(pointer))
	for axis := range shape {
		shape[axis] = native.Tg_dim(pointer, axis)
	}
	return shape
}

// String gives x's dtype and shape, or its error. It computes nothing.
func (x *Tensor) String() string {
	if err := x.Err(); err != nil {
		return fmt.Sprintf("Tensor(%v)", err)
	}
	return fmt.Sprintf("Tensor(%v %v)", x.DType(), x.Shape())
}

// Zeros makes a tensor in which every element is 0.
func (device *Device) Zeros(dtype DType, shape ...int) *Tensor {
	return device.Full(dtype, shape, 0)
}

// Ones makes a tensor in which every element is 1.
func (device *Device) Ones(dtype DType, shape ...int) *Tensor {
	return device.Full(dtype, shape, 1)
}
