// Package tg trains and runs models with libtg, a small deep-learning library. It needs cgo, and
// finds the library through pkg-config.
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
// # Goroutines
//
// Any goroutine may use or close any object, also while others are using it.
package tg
