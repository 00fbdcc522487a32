package org.libtg.api;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.libtg.Blob;
import org.libtg.Context;
import org.libtg.DType;
import org.libtg.Handle;
import org.libtg.Jit;
import org.libtg.Scope;
import org.libtg.Tensor;

class LifetimeTest extends Fixture {
  private static final int MEGABYTE = 1 << 20;
  private static final int THREADS = 8;

  private Tensor large() {
    return Tensor.full(device, DType.UINT8, new long[] {8 * MEGABYTE}, 1).contiguous().realize();
  }

  @Test
  void closingTwiceIsHarmlessAndUseAfterCloseIsAnError() {
    Tensor tensor = floats(1);
    tensor.close();
    tensor.close();
    assertEquals("Tensor(closed)", tensor.toString());
    assertRefused(IllegalStateException.class, "this tensor is closed", tensor::neg);
    assertRefused(IllegalStateException.class, "tensors[1] is closed",
        () -> Tensor.stack(List.of(floats(1), tensor), 0));
  }

  @Test
  void aTensorOutlivesItsContextAndOperands() {
    Tensor operand = floats(1, 2);
    Tensor result = operand.neg();
    List.of(context, device, operand).forEach(Handle::close);
    assertValues(result, -1, -2);
  }

  @Test
  void aScopeClosesAllButWhatIsKeptOrReturned() {
    List<Tensor> kept = new ArrayList<>();
    Scope outer = Scope.open();
    Tensor older = floats(1);
    List<Tensor> returned = Scope.call(() -> {
      kept.add(Scope.keep(older.neg().neg()));
      return List.of(older.add(1).add(1));
    });
    assertEquals(3, context.counter("live_tensors"));
    assertValues(returned.get(0), 3);
    outer.close();
    assertTrue(older.isClosed() && returned.get(0).isClosed());
    assertValues(kept.get(0), 1);
  }

  @Test
  void aScopeHoldsOnlyItsOwnThreadsHandlesAndClosesInAnyOrder() {
    Scope outer = Scope.open();
    Scope inner = Scope.open();
    Tensor foreign = CompletableFuture.supplyAsync(() -> floats(1)).join();
    outer.close();
    Tensor own = floats(2);
    CompletableFuture.runAsync(inner::close).join();
    Tensor later = floats(3);
    inner.close();
    assertTrue(own.isClosed());
    assertFalse(foreign.isClosed() || later.isClosed());
  }

  @Test
  void theCleanerFreesWhatIsForgottenEvenInAnOpenScope() throws InterruptedException {
    Scope scope = Scope.open();
    try (scope) {
      large();
      collectUntil(() -> context.counter("live_bytes") == 0);
    }
  }

  @Test
  void aLoopWithScopesHoldsOneTensor() {
    for (int i = 0; i < 50; i++) Scope.run(this::large);
    assertEquals(0, context.counter("live_bytes"));
    assertTrue(context.counter("peak_bytes") < 9 * MEGABYTE);
  }

  @Test
  void aLoopWithoutScopesStaysBounded() {
    for (int i = 0; i < 100; i++) large();
    long peak = context.counter("peak_bytes");
    assertTrue(peak < 128 * MEGABYTE, peak + " bytes, of 800 MB made");
  }

  @Test
  void forgottenContextsBlobsAndBuffersAreCollected() {
    byte[] bytes = new byte[4 * MEGABYTE];
    ByteBuffer buffer = direct(bytes.length);
    assertCollects(() -> Tensor.of(Context.create().device(), bytes, bytes.length));
    assertCollects(() -> Blob.create(bytes));
    assertCollects(() -> Tensor.wrap(device, DType.INT8, buffer, bytes.length));
  }

  private static void assertCollects(Runnable forgetFourMegabytes) {
    // Once it is old, no collection of the young generation clears it by chance.
    var held = new AtomicReference<>(new Object());
    System.gc();
    var witness = new WeakReference<>(held.getAndSet(null));
    for (int i = 0; i < 50; i++) forgetFourMegabytes.run();
    assertTrue(witness.refersTo(null), "200 MB started no collection");
  }

  @Test
  void closingDuringACallWaitsForIt() {
    AtomicReference<Jit> self = new AtomicReference<>();
    Tensor input = floats(2);
    self.set(Jit.create(context, inputs -> {
      CompletableFuture.runAsync(() -> List.of(self.get(), input).forEach(Handle::close)).join();
      System.gc();
      return List.of(inputs.get(0).neg());
    }));
    assertValues(self.get().call(input).get(0), -2);
    assertThrows(IllegalStateException.class, () -> self.get().call(floats(1)));
  }

  @Test
  void manyThreadsUseCloseAndForgetHandlesUnderForcedCollection() throws Exception {
    Jit jit = Jit.create(context, inputs -> List.of(inputs.get(0).mul(3).sum()));
    AtomicReference<Tensor> shared = new AtomicReference<>(floats(5, 5));
    ExecutorService pool = Executors.newFixedThreadPool(THREADS);
    List<Future<?>> workers = new ArrayList<>();
    for (int i = 0; i < THREADS; i++) workers.add(pool.submit(() -> churn(jit, shared)));
    pool.shutdown();
    while (!pool.awaitTermination(5, TimeUnit.MILLISECONDS)) System.gc();
    for (Future<?> worker : workers) worker.get();
    jit.close();
    shared.get().close();
    collectUntil(() -> context.counter("live_tensors") == 0 && context.counter("live_bytes") == 0);
  }

  private void churn(Jit jit, AtomicReference<Tensor> shared) {
    for (int i = 0; i < 400; i++) {
      Tensor wrapped = Tensor.wrap(device, DType.FLOAT32, direct(8).putFloat(0, i), 2);
      assertEquals(3 * i, jit.call(wrapped).get(0).item());
      try {
        assertEquals(30, jit.call(shared.get()).get(0).item());
      } catch (IllegalStateException lostTheRace) {
        assertTrue(lostTheRace.getMessage().contains("is closed"));
      }
      shared.getAndSet(floats(5, 5)).close();
    }
  }
}
