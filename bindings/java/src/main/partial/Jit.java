package org.libtg;

import java.lang.ref.WeakReference;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;

/**
 * A function that is captured once and replayed. The first call runs it plainly, the second
 * captures it, and later calls replay its kernels without calling it. Many threads may call one JIT
 * at once; one that writes tensors runs a call at a time.
 *
 * <p>The function runs in a {@link Scope} of its own, which closes its inputs and all that it
 * makes. Whatever it throws comes out of the call as itself.
 *
 * <p>A replay repeats what the function did to tensors, and nothing that it did in Java. Numbers
 * and branches are fixed at capture, and a field keeps the tensor that it held then: write {@code
 * h.assign(f(h))}, not {@code h = f(h)}.
 */
public final class Jit extends Handle {
  private static final int UNKNOWN = -1;

  // Only this object keeps the function alive. Otherwise one that refers to its own JIT, as a
  // method of the JIT's owner does, could never be collected.
  private volatile Callbacks.Callback function;
  private volatile long user;
  private volatile boolean isPositional; // made by create(), so it goes through numbered names
  private volatile int outputCount = UNKNOWN;

  Jit(Call call, long pointer) {
    super(call, pointer);
  }

  /** A JIT over a function from tensors to tensors, with the default options. */
  public static Jit create(Context context, UnaryOperator<List<Tensor>> function) {
    return create(context, function, null);
  }

  /**
   * A JIT over a function from tensors to tensors. In a saved file, its inputs and its outputs are
   * named "input_0", "output_0" and so on.
   */
  public static Jit create(
      Context context, UnaryOperator<List<Tensor>> function, JitOptions options) {
    Objects.requireNonNull(function, "function");
    Jit jit = createDict(
        context, inputs -> numbered("output_", function.apply(inputs.tensors())), options);
    jit.isPositional = true;
    return jit;
  }

  /** A JIT over a function of named tensors, with the default options. */
  public static Jit createDict(Context context, UnaryOperator<Dict> function) {
    return createDict(context, function, null);
  }

  /** A JIT over a function of named tensors, to be called with {@code callDict}. */
  public static Jit createDict(Context context, UnaryOperator<Dict> function, JitOptions options) {
    Objects.requireNonNull(function, "function");
    Callbacks.Callback callback = callbackFor(function, options != null && options.is("warmup", 0));
    byte[] text = Options.encode(options);
    try (Call call = new Call()) {
      long owner = call.use(context, "context");
      long user = Callbacks.hold(new WeakReference<>(callback));
      Jit jit = new Jit(call,
          Native.tg_jit_new_dict(
              owner, Native.jit_callback(), user, Native.release_callback(), text));
      jit.function = callback;
      jit.user = user;
      return jit;
    }
  }

  /** Calls it with its inputs in order, and gives its outputs in order. */
  public Tensors call(Tensor... inputs) {
    return call(Arrays.asList(inputs));
  }

  /**
   * Calls it with its inputs in order, and gives its outputs in order. Another count, shape, dtype
   * or device of inputs than at capture is a {@link JitException}, as is a function that computes
   * nothing, or reads during capture a value that a replay would change.
   */
  public Tensors call(List<Tensor> inputs) {
    return call(inputs, null);
  }

  /**
   * The same, unless another thread cancels the token, which may be null. The call then stops
   * between kernels, with a {@link CancelledException} and no tensor changed.
   */
  public Tensors call(List<Tensor> inputs, Token token) {
    int count = outputCount();
    if (count == UNKNOWN) {
      try (Dict named = numbered("input_", inputs); Dict outputs = callDict(named, token)) {
        return outputs.tensors();
      }
    }
    try (Call call = new Call()) {
      long jit = call.use(this, "this JIT");
      long[] arguments = call.useAll(inputs, "inputs");
      long[] outputs = new long[count];
      Call.check(Native.tg_jit_call_cancellable(
          jit, arguments, arguments.length, outputs, count, call.useOptional(token, "token")));
      return call.tensors(outputs);
    }
  }

  @Override
  void enterDictionary() {
    if (function != null) Callbacks.strengthen(user, function);
  }

  /** Unknown until capture. A function may give another number each time that it is captured. */
  private int outputCount() {
    if (outputCount != UNKNOWN || isPositional) return outputCount;
    try (Dict outputs = outputs()) {
      int count = (int) outputs.size();
      if (function == null) outputCount = count;
      return count;
    } catch (JitException notYet) {
      return UNKNOWN;
    }
  }

  /** Under the names that libtg gives to those of a function over arrays. */
  private static Dict numbered(String prefix, List<Tensor> tensors) {
    Objects.requireNonNull(tensors, "the list of tensors is null");
    return Scope.call(() -> {
      Dict dict = Dict.create();
      int position = 0;
      for (Tensor tensor : tensors) dict.set(prefix + position++, tensor);
      return dict;
    });
  }

  private static Callbacks.Callback callbackFor(UnaryOperator<Dict> function, boolean noWarmup) {
    AtomicBoolean firstRunCaptures = new AtomicBoolean(noWarmup);
    return (inputs, outputs) -> {
      // Without the scope, a capture would take each uncollected intermediate for state to keep.
      Scope scope = Scope.open();
      try (scope) {
        Dict results = function.apply(borrow(inputs));
        Objects.requireNonNull(results, "the JIT's function returned null");
        Dict target = borrow(outputs);
        for (String name : results.names()) target.set(name, results.get(name));
      }
      // After h = f(h), libtg can refuse the capture only if it sees the old h go. That is not
      // needed after a run that kept nothing, since that has left h closed.
      if (firstRunCaptures.getAndSet(false) || scope.hasKept()) Ref.closeUnreachable();
    };
  }

  private static Dict borrow(long dict) {
    try (Call call = new Call()) {
      return new Dict(call, Native.tg_retain(dict));
    }
  }
}
