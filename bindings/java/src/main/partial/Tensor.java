package org.libtg;

import java.nio.Buffer;
import java.util.Arrays;
import java.util.List;

/**
 * A lazily computed array. An operation builds a graph, and reports a wrong shape, dtype or device
 * at once; reading the result computes it. Operations broadcast and promote as PyTorch does.
 *
 * <p>A number in place of a tensor is a weakly typed scalar, whose new values compile nothing.
 */
public final class Tensor extends Handle {
  /** The size of an axis that a replay may change. {@code dimSym} gives it as a tensor. */
  public static final long DYNAMIC = -2;

  Tensor(Call call, long pointer) {
    super(call, pointer);
  }

  /** A bool tensor with a copy of the values, in row-major order. */
  public static Tensor of(Device device, boolean[] values, long... shape) {
    return Elements.fromArray(device, DType.BOOL, values, shape);
  }

  /** An int8 tensor with a copy of the values, in row-major order. */
  public static Tensor of(Device device, byte[] values, long... shape) {
    return Elements.fromArray(device, DType.INT8, values, shape);
  }

  /** An int16 tensor with a copy of the values, in row-major order. */
  public static Tensor of(Device device, short[] values, long... shape) {
    return Elements.fromArray(device, DType.INT16, values, shape);
  }

  /** A uint16 tensor with a copy of the values, in row-major order. */
  public static Tensor of(Device device, char[] values, long... shape) {
    return Elements.fromArray(device, DType.UINT16, values, shape);
  }

  /** An int32 tensor with a copy of the values, in row-major order. */
  public static Tensor of(Device device, int[] values, long... shape) {
    return Elements.fromArray(device, DType.INT32, values, shape);
  }

  /** An int64 tensor with a copy of the values, in row-major order. */
  public static Tensor of(Device device, long[] values, long... shape) {
    return Elements.fromArray(device, DType.INT64, values, shape);
  }

  /** A float32 tensor with a copy of the values, in row-major order. */
  public static Tensor of(Device device, float[] values, long... shape) {
    return Elements.fromArray(device, DType.FLOAT32, values, shape);
  }

  /** A float64 tensor with a copy of the values, in row-major order. */
  public static Tensor of(Device device, double[] values, long... shape) {
    return Elements.fromArray(device, DType.FLOAT64, values, shape);
  }

  /** A vector of bool. */
  public static Tensor of(Device device, boolean... values) {
    return of(device, values, values.length);
  }

  /** A vector of int8. */
  public static Tensor of(Device device, byte... values) {
    return of(device, values, values.length);
  }

  /** A vector of int16. */
  public static Tensor of(Device device, short... values) {
    return of(device, values, values.length);
  }

  /** A vector of uint16. */
  public static Tensor of(Device device, char... values) {
    return of(device, values, values.length);
  }

  /** A vector of int32. */
  public static Tensor of(Device device, int... values) {
    return of(device, values, values.length);
  }

  /** A vector of int64. */
  public static Tensor of(Device device, long... values) {
    return of(device, values, values.length);
  }

  /** A vector of float32. */
  public static Tensor of(Device device, float... values) {
    return of(device, values, values.length);
  }

  /** A vector of float64. */
  public static Tensor of(Device device, double... values) {
    return of(device, values, values.length);
  }

  /** A tensor of any dtype, with a copy of its bytes in the machine's order. */
  public static Tensor fromBytes(Device device, DType dtype, byte[] bytes, long... shape) {
    return Elements.fromBytes(device, dtype, bytes, shape);
  }

  /**
   * A tensor with a copy of a direct buffer's remaining elements. The buffer has the machine's byte
   * order, and holds bytes or elements of the dtype; integers also stand for the unsigned and half
   * types of their size. Its position does not move.
   */
  public static Tensor fromBuffer(Device device, DType dtype, Buffer buffer, long... shape) {
    return Elements.fromBuffer(device, dtype, buffer, shape);
  }

  /**
   * As {@link #fromBuffer}, but with no copy: the buffer is kept alive as long as libtg needs it.
   * Assignments write into it, or are refused if it is read-only. Write to it yourself only once
   * the results that read it are realized, and then call {@code markChanged}.
   */
  public static Tensor wrap(Device device, DType dtype, Buffer buffer, long... shape) {
    return Elements.wrap(device, dtype, buffer, shape);
  }

  /** One axis's size, or {@link #DYNAMIC}. Refuses an axis that it does not have. */
  public long dim(int axis) {
    try (Call call = new Call()) {
      long size = Native.tg_dim(call.use(this, "this tensor"), axis);
      if (size != -1) return size;
      throw new ShapeException(
          "dim: the shape " + Arrays.toString(shape()) + " has no axis " + axis);
    }
  }

  /** The size of each axis, as {@link #dim} gives it. */
  public long[] shape() {
    long[] shape = new long[ndim()];
    Arrays.setAll(shape, this::dim);
    return shape;
  }

  /** Computes it now, and returns it. */
  public Tensor realize() {
    realize(List.of(this));
    return this;
  }

  /** Computes the elements and copies them out in row-major order, cast to bool. */
  public boolean[] toBooleanArray() {
    return Elements.toArray(this, DType.BOOL, boolean[] ::new);
  }

  /** Computes the elements and copies them out in row-major order, cast to int8. */
  public byte[] toByteArray() {
    return Elements.toArray(this, DType.INT8, byte[] ::new);
  }

  /** Computes the elements and copies them out in row-major order, cast to int16. */
  public short[] toShortArray() {
    return Elements.toArray(this, DType.INT16, short[] ::new);
  }

  /** Computes the elements and copies them out in row-major order, cast to uint16. */
  public char[] toCharArray() {
    return Elements.toArray(this, DType.UINT16, char[] ::new);
  }

  /** Computes the elements and copies them out in row-major order, cast to int32. */
  public int[] toIntArray() {
    return Elements.toArray(this, DType.INT32, int[] ::new);
  }

  /** Computes the elements and copies them out in row-major order, cast to int64. */
  public long[] toLongArray() {
    return Elements.toArray(this, DType.INT64, long[] ::new);
  }

  /** Computes the elements and copies them out in row-major order, cast to float32. */
  public float[] toFloatArray() {
    return Elements.toArray(this, DType.FLOAT32, float[] ::new);
  }

  /** Computes the elements and copies them out in row-major order, cast to float64. */
  public double[] toDoubleArray() {
    return Elements.toArray(this, DType.FLOAT64, double[] ::new);
  }

  /** Computes the elements and copies out their bytes as they are, in the machine's order. */
  public byte[] toBytes() {
    return Elements.read(this, Byte.BYTES, byte[] ::new);
  }

  /**
   * Computes the elements into a buffer such as {@link #fromBuffer} takes, whose remaining room
   * they must fill exactly. Its position does not move.
   */
  public void read(Buffer buffer) {
    Elements.toBuffer(this, buffer);
  }

  /** Its dtype and shape. It computes nothing. */
  @Override
  public String toString() {
    try {
      return "Tensor(" + dtype() + " " + Arrays.toString(shape()) + ")";
    } catch (IllegalStateException closed) {
      return "Tensor(closed)";
    }
  }
}
