package tg

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"libtg.example/libtg.git/bindings/go/internal/native"
)

// In place of a JIT's number of outputs: it is from NewJIT, whose function may give any number.
const anyOutputs = -1

var errNilFunction = &Error{Code: ErrArgument, Message: "jit_new: function is nil"}

// NewJIT makes a JIT over a function. The first call runs the function, the second captures it, and
// later calls replay its kernels without running it. Its error or panic comes out of the call as
// itself.
//
// The function has a scope of its own: its inputs, and every object that its goroutine makes, are
// closed when it returns, unless Keep takes them out. It must do its work on that goroutine. To
// carry a tensor from call to call, use [Tensor.Assign]: a replay can't set a Go variable.
//
// libtg holds the function, so a JIT that its own function can reach is freed only by Close.
func (c *Context) NewJIT(
	function func(inputs ...*Tensor) ([]*Tensor, error), options ...JITOption,
) (*JIT, error) {
	if function == nil {
		return nil, errNilFunction
	}
	// Through dicts, since libtg's arrays would need the number of outputs before the first call.
	jit, err := c.newJIT(options, func(call *invocation, inputs, outputs uintptr) {
		if arguments := call.entries(inputs); call.err == nil {
			results, err := function(arguments...)
			call.pass(err)
			call.setEntries(outputs, "output_", results)
		}
	})
	if err == nil {
		jit.outputs.Store(anyOutputs)
	}
	return jit, err
}

// NewDictJIT is [Context.NewJIT] with names, for [JIT.CallDict]. The function fills outputs.
func (c *Context) NewDictJIT(
	function func(inputs, outputs *Dict) error, options ...JITOption,
) (*JIT, error) {
	if function == nil {
		return nil, errNilFunction
	}
	return c.newJIT(options, func(call *invocation, inputs, outputs uintptr) {
		borrow := func(dict uintptr) *Dict { return (*Dict)(call.adopt(native.Tg_retain(dict))) }
		call.pass(function(borrow(inputs), borrow(outputs)))
	})
}

func (c *Context) newJIT(
	options []JITOption, run func(call *invocation, inputs, outputs uintptr),
) (*JIT, error) {
	call := begin("jit_new")
	defer call.end()
	var result uintptr
	if c, text := call.use("context", c), encode(call, options); call.err == nil {
		noWarmup := slices.Contains(strings.Fields(native.String(text)), "warmup=0")
		user := jitCallbacks(call.meter, noWarmup, run).Register()
		result = native.Tg_jit_new_dict(c, native.Function, user, native.Release, text)
	}
	return (*JIT)(call.adopt(result)), call.failure()
}

func jitCallbacks(
	meter *meter, noWarmup bool, run func(*invocation, uintptr, uintptr),
) *native.Callbacks {
	var hasRun atomic.Bool
	return &native.Callbacks{Function: func(inputs, outputs uintptr) uintptr {
		return inFunctionScope(noWarmup && !hasRun.Swap(true), func() uintptr {
			return guard(func() error {
				call := begin("jit_call")
				call.meter = meter
				defer call.end()
				run(call, inputs, outputs)
				return call.err
			})
		})
	}}
}

// setEntries gives the tensors the names that libtg gives to those of a function over arrays.
func (c *invocation) setEntries(dict uintptr, prefix string, tensors []*Tensor) {
	for i, tensor := range tensors {
		c.setEntry(dict, prefix+strconv.Itoa(i), tensor)
	}
}

// Call calls the JIT with its arguments in order. Another count, shape, dtype or device of them
// than at capture is [ErrJIT]. Any number of goroutines may call one JIT at once.
func (jit *JIT) Call(inputs ...*Tensor) ([]*Tensor, error) {
	return jit.CallContext(context.Background(), inputs...)
}

// CallContext is [JIT.Call], unless ctx is cancelled first. That stops a replay between kernels,
// with no tensor changed.
func (jit *JIT) CallContext(ctx context.Context, inputs ...*Tensor) ([]*Tensor, error) {
	call := begin("jit_call")
	defer call.end()
	pointer, token := call.use("jit", jit), call.token(ctx)
	if call.err != nil {
		return nil, call.err
	}
	if jit.outputs.Load() == anyOutputs {
		return call.jitByName(pointer, inputs, token), call.failure()
	}
	outputs := call.room(jit.outputCount(call))
	if inputs := useAll(call, "inputs", inputs); call.err == nil {
		call.check(native.Tg_jit_call_cancellable(
			pointer, address(inputs), len(inputs), address(outputs), len(outputs), token))
	}
	return adoptAll[*Tensor](call, outputs), call.failure()
}

func (c *invocation) jitByName(jit uintptr, inputs []*Tensor, token uintptr) []*Tensor {
	arguments := native.Tg_dict_new()
	defer native.Tg_release(arguments)
	if c.setEntries(arguments, "input_", inputs); c.err != nil {
		return nil
	}
	results := native.Tg_jit_call_dict(jit, arguments, token)
	defer native.Tg_release(results)
	return c.entries(results)
}

// outputCount asks a JIT that was loaded, compiled or captured by name, once.
func (jit *JIT) outputCount(call *invocation) int {
	if count := jit.outputs.Load(); count > 0 {
		return int(count)
	}
	outputs, err := jit.Outputs()
	defer outputs.Close()
	if errors.Is(err, ErrJIT) {
		err = call.newError(ErrJIT, "a JIT over names needs CallDict until it has captured")
	}
	call.pass(err)
	count := max(outputs.Size(), 0)
	jit.outputs.Store(int64(count))
	return count
}

// CallDict is [JIT.CallDictContext] for a call that is never cancelled.
func (jit *JIT) CallDict(inputs *Dict) (*Dict, error) {
	return jit.CallDictContext(context.Background(), inputs)
}
