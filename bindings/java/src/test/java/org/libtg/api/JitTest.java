package org.libtg.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.libtg.CancelledException;
import org.libtg.ContextSetOptions;
import org.libtg.Dict;
import org.libtg.Jit;
import org.libtg.JitException;
import org.libtg.JitOptions;
import org.libtg.Layer;
import org.libtg.LinearLayerOptions;
import org.libtg.Optimizer;
import org.libtg.Scope;
import org.libtg.ShapeException;
import org.libtg.Tensor;
import org.libtg.Tensors;
import org.libtg.Token;

class JitTest extends Fixture {
  private static final JitOptions AT_ONCE = new JitOptions().warmup(0);

  private final Jit doubler = Jit.create(context, inputs -> List.of(inputs.get(0).mul(2)));
  private Tensor state = floats(1);

  @Test
  void replaysWithoutCallingTheFunction() {
    AtomicInteger calls = new AtomicInteger();
    Jit jit = Jit.create(context, inputs -> {
      calls.incrementAndGet();
      return List.of(inputs.get(0).add(inputs.get(1)), inputs.get(0).neg());
    });
    for (int i = 1; i <= 5; i++) {
      try (Tensors outputs = jit.call(floats(i), floats(10))) {
        assertValues(outputs.get(0), i + 10);
        assertValues(outputs.get(1), -i);
      }
    }
    assertEquals(2, calls.get());
    assertEquals(List.of(), jit.state().names(), "an intermediate was kept");
    assertThrows(JitException.class, () -> jit.call(floats(1, 2), floats(10)));
    assertThrows(JitException.class, () -> jit.call(floats(1)));
  }

  @Test
  void aFirstCallThatFailsFixesNothing() {
    assertThrows(IndexOutOfBoundsException.class, () -> doubler.call());
    for (int i = 0; i < 3; i++) assertValues(doubler.call(state).get(0), 2);
    assertEquals(List.of("input_0"), doubler.inputs().names());
    assertEquals(List.of("output_0"), doubler.outputs().names());
  }

  @Test
  void takesNamesAndDynamicAxes() {
    Jit jit = Jit.createDict(context, inputs -> {
      assertEquals(Tensor.DYNAMIC, inputs.tensor("x").dim(0));
      return Dict.of("total", inputs.tensor("x").sum());
    }, AT_ONCE);
    jit.setDynamic(0, 0, "n", 1, 8);
    assertValues(jit.callDict(Dict.of("x", floats(1, 2))).tensor("total"), 3);
    assertValues(jit.callDict(Dict.of("x", floats(1, 2, 3))).tensor("total"), 6);
    assertValues(jit.call(floats(4, 5)).get(0), 9);
  }

  @Test
  void trainsALayerWithALearningRateThatChanges() {
    Layer layer = Layer.linear(device, 1, 1, new LinearLayerOptions().bias(false));
    layer.loadStateDict(Dict.of("weight", floats(0).reshape(1, 1)));
    Optimizer sgd = Optimizer.sgd(layer.parameters().tensors(), 1);
    Jit step = Jit.create(context, inputs -> {
      sgd.zeroGrad();
      layer.call(inputs.get(0)).sum().backward();
      sgd.step();
      return List.of();
    });
    for (int rate = 1; rate <= 4; rate++) {
      sgd.learningRate().assign(rate);
      step.call(floats(2));
    }
    assertValues(layer.stateDict().tensor("weight"), -2 * (1 + 2 + 3 + 4));
  }

  @Test
  void whateverTheFunctionThrowsComesBackAsItself() {
    AtomicReference<Runnable> trouble = new AtomicReference<>();
    Jit inner = Jit.create(context, inputs -> {
      trouble.get().run();
      return doubler.call(inputs);
    });
    Jit outer = Jit.create(context, inner::call);
    RuntimeException exception = new IllegalStateException("mine");
    Error error = new AssertionError("mine too");
    // In the plain call, and then in the capture.
    for (int round = 0; round < 2; round++) {
      trouble.set(() -> { throw exception; });
      assertSame(exception, assertThrows(RuntimeException.class, () -> outer.call(state)));
      trouble.set(() -> { throw error; });
      assertSame(error, assertThrows(Error.class, () -> outer.call(state)));
      trouble.set(() -> trouble.get().run());
      assertThrows(StackOverflowError.class, () -> outer.call(state));
      trouble.set(() -> state.reshape(5));
      assertThrows(ShapeException.class, () -> outer.call(state));
      trouble.set(() -> {});
      assertValues(outer.call(state).get(0), 2);
    }
  }

  @Test
  void refusesAFunctionThatGivesNullOrCallsItselfForEver() {
    assertThrows(NullPointerException.class, () -> Jit.create(context, inputs -> null).call());
    AtomicReference<Jit> self = new AtomicReference<>();
    self.set(Jit.create(context, inputs -> self.get().call(inputs)));
    assertRefused(JitException.class, "nested", () -> self.get().call(state));
  }

  @Test
  void replacingAFieldIsAnErrorAndNeverAStaleReplay() {
    Jit forgetful = Jit.create(context, inputs -> List.of(state = state.add(inputs.get(0))));
    forgetful.call(floats(1));
    assertRefused(IllegalStateException.class, "JIT function", () -> forgetful.call(floats(1)));

    state = floats(1);
    Jit hasty = Jit.create(context, inputs -> List.of(state = state.add(inputs.get(0))), AT_ONCE);
    assertThrows(JitException.class, () -> hasty.call(floats(1)));

    state = floats(1);
    Jit keeping = Jit.create(
        context, inputs -> List.of(state = Scope.keep(state.add(inputs.get(0)))), AT_ONCE);
    assertThrows(JitException.class, () -> keeping.call(floats(1)));
  }

  @Test
  void anotherThreadCancelsACallBetweenKernels() {
    Jit jit = Jit.create(context, inputs -> {
      state.assign(inputs.get(0).add(1).contiguous().exp().contiguous().mul(0).add(state).add(1));
      return List.of();
    }, AT_ONCE);
    Token token = Token.create();
    jit.call(List.of(floats(0)), token);
    // The log hears of each kernel, which makes the moment certain.
    context.setLog(line -> CompletableFuture.runAsync(token::cancel).join());
    context.set(new ContextSetOptions().debug(1));
    assertThrows(CancelledException.class, () -> jit.call(List.of(floats(0)), token));
    assertThrows(CancelledException.class, () -> Tensor.realize(List.of(state.neg()), token));
    assertValues(state, 2);
  }

  @Test
  void aJitThatItsFunctionRefersToIsCollected() throws InterruptedException {
    long before = context.counter("live_tensors");
    Tensor weight = floats(1);
    AtomicReference<Jit> self = new AtomicReference<>();
    self.set(Jit.create(context, referringTo(self, weight)));
    self = null;
    weight = null;
    collectUntil(() -> context.counter("live_tensors") == before);
  }

  private static UnaryOperator<List<Tensor>> referringTo(Object owner, Tensor weight) {
    return inputs -> List.of(weight.add(owner.hashCode()));
  }

  @Test
  void aDictionaryKeepsAJitsFunctionAlive() {
    Dict dict = Dict.of("f", Jit.create(context, inputs -> List.of(inputs.get(0).add(state))));
    System.gc();
    Jit jit = dict.get("f", Jit.class);
    for (int i = 0; i < 4; i++) assertValues(jit.call(floats(i)).get(0), i + 1);
  }
}
