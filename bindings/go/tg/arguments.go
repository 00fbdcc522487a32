package tg

import (
	"math"
	"strings"
	"unsafe"
)

// The most results of one call. Go ends the process if it can't allocate the room for them.
const mostResults = 1 << 24

// Operand is a [*Tensor], or a [Float] or an [Int] in its place: x.Mul(tg.Float(0.5)).
type Operand interface{ isOperand() }

// Float is a number that takes the dtype of a float operand, like [Device.Scalar].
type Float float64

// Int is an integer that takes the dtype of the other operand, like [Device.ScalarInt].
type Int int

func (*Tensor) isOperand() {}
func (Float) isOperand()   {}
func (Int) isOperand()     {}

// useOperand is use for an Operand. A number goes on the device of the tensor beside it.
func (c *invocation) useOperand(name string, operand Operand, beside *Tensor) uintptr {
	if tensor, isTensor := operand.(*Tensor); isTensor || operand == nil {
		return c.use(name, tensor)
	}
	device, err := beside.Device()
	c.pass(err)
	defer device.Close()
	var scalar *Tensor
	switch number := operand.(type) {
	case Float:
		scalar = device.Scalar(float64(number))
	case Int:
		scalar = device.ScalarInt(int(number))
	default:
		c.refuse("%s is a %T, not a *Tensor, a Float or an Int", name, operand)
	}
	defer scalar.Close() // which takes effect when the call ends
	return c.use(name, scalar)
}

func (c *invocation) useOptionalOperand(name string, operand Operand, beside *Tensor) uintptr {
	if operand == nil || operand == (*Tensor)(nil) {
		return 0
	}
	return c.useOperand(name, operand, beside)
}

// cInt refuses what C's int can't hold. The answer then is no valid axis or constant either.
func (c *invocation) cInt(name string, value int) int {
	if value < math.MinInt32 || value > math.MaxInt32 {
		c.refuse("%s is out of range: %d", name, value)
		return math.MaxInt32
	}
	return value
}

func (c *invocation) cSize(name string, value int) int {
	if value < 0 {
		c.refuse("%s is negative: %d", name, value)
	}
	return value
}

// room makes the array that libtg stores several results in.
func (c *invocation) room(count int) []uintptr {
	if count < 0 || count > mostResults {
		c.refuse("the number of results must be from 0 to %d, not %d", mostResults, count)
		return nil
	}
	return make([]uintptr, count)
}

func cString(text string) *byte { return unsafe.StringData(text + "\x00") }

func (c *invocation) text(name, text string) *byte {
	if strings.ContainsRune(text, 0) {
		c.refuse("%s holds a zero byte: %q", name, text)
		return nil
	}
	return cString(text)
}

func (c *invocation) optionalText(name, text string) *byte {
	if text == "" {
		return nil
	}
	return c.text(name, text)
}

// address is never nil, since to libtg NULL may mean something other than an empty list.
func address[T any](list []T) *T {
	if len(list) == 0 {
		return new(T)
	}
	return &list[0]
}

func addressOrNil[T any](list []T) *T {
	if list == nil {
		return nil
	}
	return address(list)
}
