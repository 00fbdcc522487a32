// Package tg trains and runs models with libtg, a small deep-learning library. It needs cgo, and
// finds the library through pkg-config.
//
// Start from [NewContext] and [Context.Device]. [FromSlice] makes a [Tensor], [ToSlice] reads one,
// [Context.NewJIT] captures a function of them, and [Save] and [Load] ship the result.
//
// # Errors
//
// An operation that gives tensors returns no error: a failure travels in the result, and in all
// that is made from it, until the tensor is read or [Tensor.Err] is asked. Everything else returns
// an error, which [errors.Is] matches with a [Code] and [errors.As] turns into an [*Error].
//
// # Memory
//
// Close frees an [Object] now, and a [Scope] closes many at once. What is never closed is freed
// once the garbage collector finds it unreachable. The collector can't see tensors' memory, so this
// package starts it whenever that memory has doubled.
//
// # Options
//
// A function's last arguments are often options, such as [WithStride]. Their type, such as
// [Conv2DOption], lists them, and is the type to keep them in.
//
// # Goroutines
//
// Any goroutine may use or close any object, also while others are using it. The program may exit
// while they are.
package tg
