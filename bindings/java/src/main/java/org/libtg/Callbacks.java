package org.libtg;

import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/**
 * What libtg holds of Java's, under the numbers that it knows as {@code user}: functions that it
 * calls, and buffers that it borrows. callbacks.c is the other side.
 */
final class Callbacks {
  /** A function of the two words that follow {@code user} in C. */
  interface Callback {
    void run(long first, long second) throws Exception;
  }

  /** What a callback threw, and the message of the error that stands for it in C. */
  private record Failure(String message, Throwable thrown) {}

  private static final Map<Long, Object> HELD = new ConcurrentHashMap<>();
  private static final AtomicLong SERIAL = new AtomicLong();
  private static final ThreadLocal<Failure> FAILURE = new ThreadLocal<>();

  private Callbacks() {}

  /** Keeps the object until {@link #release}. A callback may be behind a weak reference. */
  static long hold(Object object) {
    long user = SERIAL.incrementAndGet();
    HELD.put(user, object);
    if (object instanceof Region region) Meter.count(region.nbytes());
    return user;
  }

  /** Holds strongly what was held weakly. */
  static void strengthen(long user, Callback callback) {
    HELD.replace(user, callback);
  }

  /** Called from C, on any thread. It gives an error, as {@link #invoke} does, but never fails. */
  static long release(long user) {
    if (HELD.remove(user) instanceof Region region) Meter.count(-region.nbytes());
    return 0;
  }

  /** Called from C, on any thread. Gives an error in place of whatever is thrown. */
  static long invoke(long user, long first, long second) {
    try {
      Object held = HELD.get(user);
      ((Callback) (held instanceof WeakReference<?> weak ? weak.get() : held)).run(first, second);
      return 0;
    } catch (Throwable thrown) {
      String message = thrown.getClass().getName() + " (#" + SERIAL.incrementAndGet() + ")";
      FAILURE.set(new Failure(message, thrown));
      // libtg's own errors keep their code, by which a JIT decides to try a plain call instead.
      ErrorCode code = thrown instanceof TgException own ? own.code() : ErrorCode.JIT;
      return Native.tg_error_new(code.value, Text.encode(message, "message"));
    }
  }

  /** If the error with this message stands for what a callback threw, throws that itself. */
  static void rethrowIfCause(String message) {
    Failure failure = FAILURE.get();
    FAILURE.remove();
    if (failure != null && message.contains(failure.message())) {
      Callbacks.<RuntimeException>throwUnchecked(failure.thrown());
    }
  }

  @SuppressWarnings("unchecked")
  private static <T extends Throwable> void throwUnchecked(Throwable thrown) throws T {
    throw (T) thrown;
  }
}
