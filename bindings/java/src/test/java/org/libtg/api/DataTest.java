package org.libtg.api;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.FloatBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.libtg.ArgumentException;
import org.libtg.Blob;
import org.libtg.DType;
import org.libtg.DTypeException;
import org.libtg.Dict;
import org.libtg.ShapeException;
import org.libtg.Tensor;
import org.libtg.TgException;

class DataTest extends Fixture {
  @Test
  void everyPrimitiveArrayComesBackWithItsExtremes() {
    boolean[] bools = {true, false};
    byte[] bytes = {Byte.MIN_VALUE, Byte.MAX_VALUE};
    short[] shorts = {Short.MIN_VALUE, Short.MAX_VALUE};
    char[] chars = {0, Character.MAX_VALUE};
    int[] ints = {Integer.MIN_VALUE, Integer.MAX_VALUE};
    long[] longs = {Long.MIN_VALUE, Long.MAX_VALUE};
    float[] floats = {Float.NaN, -0f};
    double[] doubles = {Double.MIN_VALUE, Double.NEGATIVE_INFINITY};
    assertArrayEquals(bools, Tensor.of(device, bools, 2).toBooleanArray());
    assertArrayEquals(bytes, Tensor.of(device, bytes, 2).toByteArray());
    assertArrayEquals(shorts, Tensor.of(device, shorts, 2).toShortArray());
    assertArrayEquals(chars, Tensor.of(device, chars, 2).toCharArray());
    assertArrayEquals(ints, Tensor.of(device, ints).toIntArray());
    assertArrayEquals(longs, Tensor.of(device, longs).toLongArray());
    assertArrayEquals(floats, Tensor.of(device, floats).toFloatArray());
    assertArrayEquals(doubles, Tensor.of(device, doubles).toDoubleArray());
  }

  @Test
  void readingAsAnotherTypeCasts() {
    Tensor pixels = Tensor.fromBytes(device, DType.UINT8, new byte[] {-1, 7}, 2);
    assertArrayEquals(new int[] {255, 7}, pixels.toIntArray());
    assertArrayEquals(new byte[] {-1, 7}, pixels.toByteArray());
    assertArrayEquals(new byte[] {0, 0x3c}, floats(1).cast(DType.FLOAT16).toBytes());
  }

  @Test
  void scalarsEmptyTensorsAndViewsKeepTheirShapes() {
    Tensor empty = Tensor.of(device, new int[0], 3, 0);
    assertArrayEquals(new long[] {3, 0}, empty.shape());
    assertArrayEquals(new int[0], empty.toIntArray());
    assertValues(floats(1, 2, 3, 4).reshape(2, 2).transpose(0, 1), 1, 3, 2, 4);
  }

  @Test
  void aSizeThatVariesIsReadAtItsValue() {
    Tensor stop = Tensor.variable(device, "n", 0, 4, 2);
    assertValues(floats(1, 2, 3, 4).sliceSym(0, Tensor.scalarInt(device, 0), stop, 1), 1, 2);
  }

  @Test
  void refusesSizesThatDoNotFit() {
    assertThrows(ShapeException.class, () -> Tensor.of(device, new float[3], 2, 2));
    assertRefused(ShapeException.class, "no axis 1", () -> floats(1).dim(1));
    assertRefused(ShapeException.class, "too many", floats(1).expand(1L << 32)::toFloatArray);
  }

  @Test
  void buffersAreCopiedFromTheirPosition() {
    FloatBuffer buffer = direct(12).asFloatBuffer().put(new float[] {1, 2, 3}).position(1);
    Tensor copy = Tensor.fromBuffer(device, DType.FLOAT32, buffer, 2);
    floats(8, 9).read(buffer);
    assertValues(copy, 2, 3);
    assertEquals(List.of(1f, 8f, 9f), List.of(buffer.get(0), buffer.get(1), buffer.get(2)));
    assertEquals(1, buffer.position());
  }

  @Test
  void aWrappedBufferIsSharedBothWays() {
    ByteBuffer buffer = direct(8);
    Tensor tensor = Tensor.wrap(device, DType.FLOAT32, buffer, 2);
    buffer.putFloat(4, 5);
    tensor.markChanged();
    assertValues(tensor, 0, 5);
    tensor.assign(7);
    assertEquals(7, buffer.getFloat(0));
  }

  @Test
  void aWrappedBufferLivesExactlyAsLongAsItIsNeeded() throws InterruptedException {
    ByteBuffer buffer = direct(4).putFloat(0, 2);
    WeakReference<ByteBuffer> watched = new WeakReference<>(buffer);
    Tensor wrapped = Tensor.wrap(device, DType.FLOAT32, buffer, 1);
    Tensor lazy = wrapped.mul(3);
    wrapped.close();
    buffer = null;
    System.gc();
    assertFalse(watched.refersTo(null));
    assertValues(lazy, 6);
    lazy.close();
    collectUntil(() -> watched.refersTo(null));
  }

  @Test
  void aReadOnlyBufferIsNeverWritten() {
    FloatBuffer buffer = direct(4).asFloatBuffer().asReadOnlyBuffer();
    assertThrows(TgException.class, () -> Tensor.wrap(device, DType.FLOAT32, buffer, 1).assign(1));
    assertThrows(ReadOnlyBufferException.class, () -> floats(1).read(buffer));
    assertEquals(0, buffer.get(0));
  }

  @Test
  void refusesBuffersThatWouldBeMisread() {
    assertRefused(ArgumentException.class, "direct", () -> floats(1).read(FloatBuffer.allocate(1)));
    assertRefused(
        ArgumentException.class, "order", () -> floats(1).read(ByteBuffer.allocateDirect(4)));
    assertThrows(DTypeException.class, () -> floats(1).read(direct(4).asIntBuffer()));
    assertThrows(ShapeException.class, () -> floats(1, 2).read(direct(4)));
    for (long[] shape : new long[][] {{3}, {-1, -2}, {(1L << 62) + 2}}) {
      assertThrows(ShapeException.class, () -> Tensor.wrap(device, DType.INT32, direct(8), shape));
    }
    assertThrows(
        TgException.class, () -> Tensor.wrap(device, DType.INT32, direct(5).position(1), 1));
  }

  @Test
  void textIsTrueUtf8() {
    String name = "größe😀";
    Dict dict = Dict.of(name, Blob.create("a\0" + name));
    assertEquals(List.of(name), dict.names());
    assertEquals("a\0" + name, dict.get(name, Blob.class).text());
    // JNI's own encoding would spell the emoji as two surrogates.
    assertTrue(new String(dict.saveBytes(), StandardCharsets.UTF_8).contains(name));
    assertRefused(ArgumentException.class, name + "!", () -> dict.get(name + "!"));
    assertRefused(ArgumentException.class, "zero character", () -> dict.get(name + "\0more"));
    assertRefused(ArgumentException.class, "UTF-8", () -> dict.get("\ud83d"));
  }

  @Test
  void anArrayWithoutAShapeIsAVector() {
    assertEquals("Tensor(int64 [3])", Tensor.of(device, new long[3]).toString());
    assertEquals("Tensor(bool [1])", Tensor.of(device, new boolean[1]).toString());
    assertEquals("Tensor(int32 [2])", Tensor.of(device, 5, 6).toString());
    assertEquals("Tensor(float32 [])", Tensor.of(device, new float[1], new long[0]).toString());
  }
}
