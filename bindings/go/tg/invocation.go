package tg

import (
	"context"
	"fmt"
	"reflect"
	"runtime"

	"libtg.example/libtg.git/bindings/go/internal/native"
)

// An invocation is one call into libtg. It keeps the arguments from being freed, remembers the
// first failure, and makes objects of the results.
type invocation struct {
	operation string
	err       error
	used      []*resource
	scope     *group // of the results
	meter     *meter
	ctx       context.Context
	unwatch   func() // stops ctx from cancelling the token
}

func begin(operation string) *invocation { return &invocation{operation: operation} }

func (c *invocation) end() {
	if c.unwatch != nil {
		c.unwatch()
	}
	for _, r := range c.used {
		r.joinMeter(c.meter) // a dict has no context until something is put in it
		r.release()
	}
	pace(c.meter)
}

func (c *invocation) failure() error { return c.err }

func (c *invocation) pass(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *invocation) newError(code Code, message string, causes ...error) error {
	return &Error{code, c.operation + ": " + message, causes}
}

func (c *invocation) fail(code Code, format string, values ...any) {
	c.pass(c.newError(code, fmt.Sprintf(format, values...)))
}

func (c *invocation) refuse(format string, values ...any) { c.fail(ErrArgument, format, values...) }

// use gives an argument's pointer, which is valid until the call ends.
func (c *invocation) use(name string, object Object) uintptr {
	if object == nil || object.core() == nil {
		c.refuse("%s is nil", name)
		return 0
	}
	h := object.core()
	defer runtime.KeepAlive(h) // or its cleanup could come before the acquire
	switch r := h.resource; {
	case h.err != nil:
		c.pass(h.err)
	case r == nil:
		c.refuse("%s is a zero %T", name, object)
	case !c.hold(r):
		c.pass(c.newError(ErrArgument, name+" is closed, by Close or with its scope", ErrClosed))
	default:
		return r.pointer
	}
	return 0
}

func (c *invocation) useOptional(name string, object Object) uintptr {
	if object == nil || object.core() == nil {
		return 0
	}
	return c.use(name, object)
}

func useAll[T Object](c *invocation, name string, objects []T) []uintptr {
	pointers := make([]uintptr, len(objects))
	name = "one of " + name
	for i, object := range objects {
		pointers[i] = c.use(name, object)
	}
	return pointers
}

func (c *invocation) hold(r *resource) bool {
	if !r.acquire() {
		return false
	}
	c.used = append(c.used, r)
	c.scope = newer(c.scope, r.scope.Load())
	if c.meter == nil {
		c.meter = r.meter.Load()
	}
	return true
}

// token gives a tg_token that ctx cancels, or NULL if it never can.
func (c *invocation) token(ctx context.Context) uintptr {
	if ctx == nil {
		c.refuse("ctx is nil")
		return 0
	}
	if ctx.Err() != nil {
		c.pass(c.newError(ErrCancelled, ctx.Err().Error(), ctx.Err(), context.Cause(ctx)))
	}
	if ctx.Done() == nil || c.err != nil {
		return 0
	}
	token := &resource{pointer: native.Tg_token_new()}
	c.hold(token)
	c.ctx = ctx
	stop := context.AfterFunc(ctx, func() {
		if token.acquire() {
			defer token.release()
			native.Tg_release(native.Tg_token_cancel(token.pointer))
		}
	})
	c.unwatch = func() { stop(); token.close() }
	return token.pointer
}

// check takes over a tg_error. One that a callback made becomes what the callback did.
func (c *invocation) check(failure uintptr) {
	if failure == 0 {
		return
	}
	code := Code(native.Tg_error_code(failure))
	message := native.String(native.Tg_error_message(failure))
	native.Tg_release(failure)
	if resume := claimOutcome(message); resume != nil {
		c.pass(resume())
		return
	}
	err := &Error{code, message, causesOf(code, message)}
	if code == ErrCancelled && c.ctx != nil {
		err.causes = []error{c.ctx.Err(), context.Cause(c.ctx)}
	}
	if code == ErrMemory {
		collect() // so that garbage does not fail the next try too
	}
	c.pass(err)
}

// adopt takes over a result. It gives nil if that, or the call, has failed.
func (c *invocation) adopt(pointer uintptr) *handle {
	if c.err != nil {
		native.Tg_release(pointer)
		return nil
	}
	meter, weight := c.meter, 0
	switch kindOf(pointer) {
	case "error":
		c.check(pointer)
		return nil
	case "context":
		meter = newMeter(pointer)
	case "blob":
		weight = native.Tg_blob_size(pointer) // which no context counts
	}
	return newHandle(pointer, weight, newer(c.scope, functionScope()), meter)
}

func kindOf(pointer uintptr) string { return native.String(native.Tg_kind_of(pointer)) }

func (c *invocation) tensor(pointer uintptr) *Tensor {
	if h := c.adopt(pointer); h != nil {
		return (*Tensor)(h)
	}
	return &Tensor{err: c.err}
}

// adoptAll leaves out the places that libtg did not fill.
func adoptAll[T Object](c *invocation, pointers []uintptr) []T {
	var objects []T
	for _, pointer := range pointers {
		if pointer != 0 {
			objects = append(objects, objectAs[T](c, pointer))
		}
	}
	return objects
}

// objectAs takes over a result of any kind, and fails unless it is a T.
func objectAs[T Object](c *invocation, pointer uintptr) T {
	kind := kindOf(pointer)
	h := c.adopt(pointer)
	object, fits := h.as(kind).(T)
	if !fits && h != nil {
		h.close()
		c.refuse("found the kind %q, which is not a %v", kind, reflect.TypeFor[T]())
	}
	return object
}

// bytes takes over a blob, and gives its contents.
func (c *invocation) bytes(pointer uintptr) []byte {
	blob := (*Blob)(c.adopt(pointer))
	defer blob.Close()
	data, err := blob.Bytes()
	c.pass(err)
	return data
}
