package org.libtg;

import java.nio.Buffer;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.CharBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import java.util.Objects;

/** The remaining elements of a direct buffer, which stay in place while this is reachable. */
record Region(Buffer buffer, long address, long nbytes) {
  private record Layout(DType dtype, ByteOrder order) {}

  static Region of(Buffer buffer) {
    if (!Objects.requireNonNull(buffer, "buffer").isDirect()) {
      throw new ArgumentException("the buffer must be direct: see ByteBuffer.allocateDirect");
    }
    // No other thread can move a duplicate's position.
    Buffer own = buffer.duplicate();
    long size = layoutOf(own).dtype().size();
    long address = Native.buffer_address(own) + own.position() * size;
    return new Region(own, address, own.remaining() * size);
  }

  /** The same, if the buffer would show elements of this dtype as libtg does. */
  static Region of(Buffer buffer, DType dtype) {
    Region region = of(buffer);
    Layout layout = layoutOf(buffer);
    if (!(buffer instanceof ByteBuffer) && !canHold(layout.dtype(), dtype)) {
      throw new DTypeException("a buffer of " + layout.dtype() + " can't hold " + dtype);
    }
    if (dtype.size() > 1 && layout.order() != ByteOrder.nativeOrder()) {
      throw new ArgumentException("the buffer's order must be ByteOrder.nativeOrder()");
    }
    return region;
  }

  /** Integers may stand for the bits of what Java lacks: unsigned integers and half floats. */
  private static boolean canHold(DType element, DType dtype) {
    return element == dtype
        || (element.size() == dtype.size() && !isJavaFloat(element) && !isJavaFloat(dtype));
  }

  private static boolean isJavaFloat(DType dtype) {
    return dtype == DType.FLOAT32 || dtype == DType.FLOAT64;
  }

  private static Layout layoutOf(Buffer buffer) {
    if (buffer instanceof ByteBuffer bytes) return new Layout(DType.INT8, bytes.order());
    if (buffer instanceof ShortBuffer shorts) return new Layout(DType.INT16, shorts.order());
    if (buffer instanceof CharBuffer chars) return new Layout(DType.UINT16, chars.order());
    if (buffer instanceof IntBuffer ints) return new Layout(DType.INT32, ints.order());
    if (buffer instanceof LongBuffer longs) return new Layout(DType.INT64, longs.order());
    if (buffer instanceof FloatBuffer floats) return new Layout(DType.FLOAT32, floats.order());
    return new Layout(DType.FLOAT64, ((DoubleBuffer) buffer).order());
  }
}
