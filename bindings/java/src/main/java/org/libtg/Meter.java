package org.libtg;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Watches a context's memory for the garbage collector, which can't see it. When that or the number
 * of open handles has doubled since the last time, it has the forgotten handles closed.
 *
 * <p>Each handle shares the meter of those that it was made from, so a meter holds its context only
 * as long as one of them is open.
 */
final class Meter {
  /** The least growth that is worth a full collection, which takes milliseconds. */
  private static final long SLACK_BYTES = Long.getLong("libtg.garbageBytes", 64L << 20);
  /** Likewise for lazy tensors, which hold about a kilobyte each and no buffer. */
  private static final long SLACK_HANDLES = 1 << 16;
  private static final byte[] LIVE_BYTES = Text.encode("live_bytes", "name");

  private static volatile long mostHandles = SLACK_HANDLES;

  private final long context;
  private final AtomicLong references = new AtomicLong();
  private volatile long mostBytes = SLACK_BYTES;

  Meter(long context) {
    this.context = Native.tg_retain(context);
  }

  void retain() {
    references.incrementAndGet();
  }

  void release() {
    if (references.decrementAndGet() == 0) Native.tg_release(context);
  }

  /** Takes no lock, since the caller may be in a callback that holds one of libtg's. */
  void collectIfGrown() {
    if (liveBytes() <= mostBytes && Ref.openCount() <= mostHandles) return;
    Ref.closeUnreachable();
    mostBytes = nextLimit(liveBytes(), SLACK_BYTES);
    mostHandles = nextLimit(Ref.openCount(), SLACK_HANDLES);
  }

  private static long nextLimit(long inUse, long slack) {
    return Math.max(2 * inUse, inUse + Math.min(slack, Long.MAX_VALUE - inUse));
  }

  private long liveBytes() {
    return Native.tg_counter(context, LIVE_BYTES);
  }
}
