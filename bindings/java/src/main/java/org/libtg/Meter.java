package org.libtg;

import java.util.concurrent.atomic.AtomicLong;

/**
 * Watches libtg's memory for the garbage collector, which can't see it: that of every context, of
 * blobs and of borrowed buffers. When that or the number of open handles has doubled since the last
 * time, it has the forgotten handles closed.
 *
 * <p>A meter reads one context. Each handle shares the meter of those that it was made from, so a
 * meter holds its context only as long as one of them is open.
 */
final class Meter {
  /** The least growth that is worth a full collection, which takes milliseconds. */
  private static final long SLACK_BYTES = Long.getLong("libtg.garbageBytes", 64L << 20);
  /** Likewise for lazy tensors, which hold about a kilobyte each and no buffer. */
  private static final long SLACK_HANDLES = 1 << 16;
  private static final byte[] LIVE_BYTES = Text.encode("live_bytes", "name");

  private static final AtomicLong HELD_BYTES = new AtomicLong();
  private static volatile long mostBytes = SLACK_BYTES;
  private static volatile long mostHandles = SLACK_HANDLES;

  private final long context;
  private final AtomicLong references = new AtomicLong();
  private final AtomicLong share = new AtomicLong(); // of HELD_BYTES

  Meter(long context) {
    this.context = Native.tg_retain(context);
  }

  /** Counts memory that is now held, or with a negative number no longer. */
  static void count(long nbytes) {
    if (nbytes != 0) HELD_BYTES.addAndGet(nbytes);
  }

  void retain() {
    references.incrementAndGet();
  }

  void release() {
    if (references.decrementAndGet() > 0) return;
    Native.tg_release(context);
    count(-share.get());
  }

  /**
   * Takes no lock, since the caller may be in a callback that holds one of libtg's. The meter is
   * that of the context just used, or null.
   */
  static void collectIfGrown(Meter meter) {
    if (heldBytes(meter) <= mostBytes && Ref.openCount() <= mostHandles) return;
    Ref.closeUnreachable();
    mostBytes = nextLimit(heldBytes(meter), SLACK_BYTES);
    mostHandles = nextLimit(Ref.openCount(), SLACK_HANDLES);
  }

  private static long nextLimit(long inUse, long slack) {
    return Math.max(2 * inUse, inUse + Math.min(slack, Long.MAX_VALUE - inUse));
  }

  private static long heldBytes(Meter meter) {
    if (meter != null) {
      long live = Native.tg_counter(meter.context, LIVE_BYTES);
      count(live - meter.share.getAndSet(live));
    }
    return HELD_BYTES.get();
  }
}
