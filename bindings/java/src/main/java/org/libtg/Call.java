package org.libtg;

import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * A call into C: keeps its arguments valid until it is closed, and turns errors into exceptions.
 */
final class Call implements AutoCloseable {
  /** More results than this are surely a mistake, and would fill the heap before being refused. */
  private static final int MOST_RESULTS = 1 << 24;

  private final List<Resource> used = new ArrayList<>();
  private final List<Long> allocated = new ArrayList<>();
  private Meter meter;

  /** The handle's pointer, which neither a close nor the collector frees during this call. */
  long use(Resource handle, String name) {
    Objects.requireNonNull(handle, name);
    if (!handle.ref.beginUse()) {
      throw new IllegalStateException(
          name + " is closed: by close(), or at the end of its Scope or JIT function");
    }
    used.add(handle);
    if (meter == null) meter = handle.ref.meter();
    return handle.ref.pointer;
  }

  long useOptional(Resource handle, String name) {
    return handle == null ? 0 : use(handle, name);
  }

  long[] useAll(List<? extends Resource> handles, String name) {
    Resource[] all = Objects.requireNonNull(handles, name).toArray(new Resource[0]);
    long[] pointers = new long[all.length];
    for (int i = 0; i < all.length; i++) pointers[i] = use(all[i], name + "[" + i + "]");
    return pointers;
  }

  /** That of the first argument that has one, if any. */
  Meter meter() {
    return meter;
  }

  /** Native memory that lasts as long as this call. */
  long allocate(long nbytes) {
    long address = Native.malloc(Math.max(nbytes, 1));
    if (address == 0) throw new MemoryException("out of memory for a copy of " + nbytes + " bytes");
    allocated.add(address);
    return address;
  }

  /** A native copy of an array of primitives, since libtg may work too long to pin one. */
  long copy(Object array, long nbytes) {
    long address = allocate(nbytes);
    Native.copy_from_array(array, address, nbytes);
    return address;
  }

  long copy(byte[] bytes, String name) {
    return copy(bytes, Objects.requireNonNull(bytes, name).length);
  }

  /** The tensors that a function stored, without those that it left NULL. */
  Tensors tensors(long[] pointers) {
    List<Tensor> tensors = new ArrayList<>();
    for (long pointer : pointers) {
      if (pointer != 0) tensors.add(new Tensor(this, pointer));
    }
    return new Tensors(tensors);
  }

  /** Takes over a blob, and gives its bytes. */
  byte[] bytes(long blob) {
    try (Blob owned = new Blob(this, blob)) {
      return owned.bytes();
    }
  }

  @Override
  public void close() {
    allocated.forEach(Native::free);
    try {
      Meter.collectIfGrown(meter);
    } finally {
      for (Resource handle : used) handle.ref.endUse();
      Reference.reachabilityFence(used);
    }
  }

  static long[] results(long count) {
    if (count < 0 || count > MOST_RESULTS) {
      throw new ArgumentException("can't make " + count + " results: at most " + MOST_RESULTS);
    }
    return new long[(int) count];
  }

  static long size(long value, String name) {
    if (value < 0) throw new ArgumentException(name + " can't be negative, but is " + value);
    return value;
  }

  /** Takes over an error, and throws it unless it is NULL. */
  static void check(long error) {
    if (error == 0) return;
    try {
      String message = Text.decode(Native.tg_error_message(error));
      Callbacks.rethrowIfCause(message);
      throw ErrorCode.of(Native.tg_error_code(error)).exception(message);
    } finally {
      Native.tg_release(error);
    }
  }

  /** If the handle holds an error, releases it and throws that. */
  static void checkHandle(long handle) {
    long error = Native.tg_check(handle);
    if (error != 0) Native.tg_release(handle);
    check(error);
  }
}
