package org.libtg;

import java.lang.ref.Reference;
import java.lang.reflect.Array;
import java.nio.Buffer;
import java.nio.ReadOnlyBufferException;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.Objects;
import java.util.Set;
import java.util.function.IntFunction;

/** Moves a tensor's elements to and from arrays and buffers. */
final class Elements {
  /** What JVMs allow. */
  private static final int LONGEST_ARRAY = Integer.MAX_VALUE - 8;
  private static final Set<DType> INTEGERS = EnumSet.range(DType.INT8, DType.UINT64);
  private static final byte[] READ_ONLY = Text.encode("readonly=on", "options");

  private Elements() {}

  static Tensor fromArray(Device device, DType dtype, Object array, long[] shape) {
    long nbytes = Array.getLength(Objects.requireNonNull(array, "values")) * dtype.size();
    try (Call call = new Call()) {
      return fromMemory(call, device, dtype, call.copy(array, nbytes), nbytes, shape);
    }
  }

  static Tensor fromBytes(Device device, DType dtype, byte[] bytes, long[] shape) {
    try (Call call = new Call()) {
      return fromMemory(call, device, dtype, call.copy(bytes, "bytes"), bytes.length, shape);
    }
  }

  static Tensor fromBuffer(Device device, DType dtype, Buffer buffer, long[] shape) {
    Region region = Region.of(buffer, dtype);
    try (Call call = new Call()) {
      return fromMemory(call, device, dtype, region.address(), region.nbytes(), shape);
    } finally {
      Reference.reachabilityFence(region);
    }
  }

  static Tensor wrap(Device device, DType dtype, Buffer buffer, long[] shape) {
    Region region = Region.of(buffer, dtype);
    // tg_wrap is not told the memory's size, so this check is all that keeps it in bounds.
    long[] sizes = shape.clone();
    double nbytes = dtype.size();
    for (long size : sizes) nbytes *= size;
    if (nbytes != region.nbytes()) {
      throw new ShapeException("wrap: a buffer with " + region.nbytes() + " bytes remaining is no "
          + dtype + " of shape " + Arrays.toString(sizes));
    }
    try (Call call = new Call()) {
      long tensor = Native.tg_wrap(call.use(device, "device"), dtype.value, sizes, null,
          sizes.length, region.address(), Native.release_callback(), Callbacks.hold(region),
          buffer.isReadOnly() ? READ_ONLY : null);
      return new Tensor(call, tensor);
    }
  }

  static <A> A toArray(Tensor tensor, DType dtype, IntFunction<A> newArray) {
    DType own = tensor.dtype();
    // Such a cast changes no bit, and doing without it needs no compiler.
    boolean sameBits =
        INTEGERS.contains(own) && INTEGERS.contains(dtype) && own.size() == dtype.size();
    if (own == dtype || sameBits) return read(tensor, dtype.size(), newArray);
    try (Tensor converted = tensor.cast(dtype)) {
      return read(converted, dtype.size(), newArray);
    }
  }

  static void toBuffer(Tensor tensor, Buffer buffer) {
    Region region = Region.of(buffer, tensor.dtype());
    if (buffer.isReadOnly()) throw new ReadOnlyBufferException();
    try (Call call = new Call()) {
      toMemory(call, tensor, region.address(), region.nbytes());
    } finally {
      Reference.reachabilityFence(region);
    }
  }

  /** The tensor's bytes, in a new array whose elements have the given size. */
  static <A> A read(Tensor tensor, long elementBytes, IntFunction<A> newArray) {
    long nbytes = countOf(tensor) * tensor.dtype().size();
    A array = newArray.apply(arrayLength(nbytes / elementBytes));
    try (Call call = new Call()) {
      long address = call.allocate(nbytes);
      toMemory(call, tensor, address, nbytes);
      Native.copy_to_array(address, array, nbytes);
    }
    return array;
  }

  static int arrayLength(long count) {
    if (count <= LONGEST_ARRAY) return (int) count;
    throw new ShapeException(count + " elements are too many for a Java array");
  }

  /** The number of elements, with each variable at its present value. */
  private static long countOf(Tensor tensor) {
    long count = tensor.numel();
    if (count != Tensor.DYNAMIC) return count;
    count = 1;
    for (int axis = 0; axis < tensor.ndim(); axis++) {
      try (Tensor size = tensor.dimSym(axis)) {
        count *= (long) size.item();
      }
    }
    return count;
  }

  private static Tensor fromMemory(
      Call call, Device device, DType dtype, long address, long nbytes, long[] shape) {
    long onto = call.use(device, "device");
    return new Tensor(
        call, Native.tg_from_data(onto, dtype.value, shape, shape.length, address, nbytes));
  }

  private static void toMemory(Call call, Tensor tensor, long address, long nbytes) {
    Call.check(Native.tg_read(call.use(tensor, "this tensor"), address, nbytes));
  }
}
