package org.libtg.api;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.function.Executable;
import org.libtg.Context;
import org.libtg.Device;
import org.libtg.Tensor;

/** A context for each test. The tests lie outside the binding's package, as its users do. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class Fixture {
  final Context context = Context.create();
  final Device device = context.device();

  @AfterEach
  void closeContext() {
    context.close();
    device.close();
  }

  Tensor floats(float... values) {
    return Tensor.of(device, values);
  }

  static void assertValues(Tensor tensor, float... expected) {
    assertArrayEquals(expected, tensor.toFloatArray());
  }

  static void assertRefused(Class<? extends Throwable> type, String words, Executable action) {
    String message = assertThrows(type, action).getMessage();
    assertTrue(message.contains(words), message);
  }

  static ByteBuffer direct(int nbytes) {
    return ByteBuffer.allocateDirect(nbytes).order(ByteOrder.nativeOrder());
  }

  /** Collects garbage until the condition holds. If it never does, the test's timeout ends this. */
  static void collectUntil(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) {
      System.gc();
      Thread.sleep(10);
    }
  }
}
