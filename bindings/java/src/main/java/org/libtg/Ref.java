package org.libtg;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.lang.ref.WeakReference;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;

/**
 * One reference to a C handle. It is released once it is closed and the last call that uses it has
 * returned, whichever threads those happen on.
 */
final class Ref extends WeakReference<Resource> {
  private static final Cleaner CLEANER = Cleaner.create();
  private static final Set<Ref> ALL_OPEN = ConcurrentHashMap.newKeySet();

  // The state's lowest bit says that it is open, and the others count its uses.
  private static final int OPEN = 1;
  private static final int USE = 2;

  final long pointer;
  private final long blobBytes; // which no context counts
  private final AtomicInteger state = new AtomicInteger(OPEN);
  private final AtomicReference<Meter> meter = new AtomicReference<>();
  private final Cleaner.Cleanable cleanable;
  private volatile Scope scope;

  Ref(Resource owner, long pointer, Meter meter) {
    super(owner);
    this.pointer = pointer;
    blobBytes = owner instanceof Blob ? Native.tg_blob_size(pointer) : 0;
    Meter.count(blobBytes);
    watchWith(meter);
    cleanable = CLEANER.register(owner, this::drop);
    ALL_OPEN.add(this);
    moveTo(Scope.innermost());
    Reference.reachabilityFence(owner);
  }

  static int openCount() {
    return ALL_OPEN.size();
  }

  /** Collects the garbage, and closes what that frees now, rather than wait for the Cleaner. */
  static void closeUnreachable() {
    System.gc();
    for (Ref ref : ALL_OPEN) {
      if (ref.refersTo(null)) ref.close();
    }
  }

  boolean isOpen() {
    return (state.get() & OPEN) != 0;
  }

  /** Keeps the pointer valid until {@link #endUse}. False if it is closed already. */
  boolean beginUse() {
    return (state.getAndUpdate(now -> (now & OPEN) != 0 ? now + USE : now) & OPEN) != 0;
  }

  void endUse() {
    if (state.addAndGet(-USE) == 0) release();
  }

  void close() {
    cleanable.clean();
  }

  Meter meter() {
    return meter.get();
  }

  /** Takes the meter, unless this has one. Both must be in use. */
  void watchWith(Meter offered) {
    if (offered != null && meter.compareAndSet(null, offered)) offered.retain();
  }

  Scope scope() {
    return scope;
  }

  void moveTo(Scope next) {
    Scope previous = scope;
    scope = next;
    if (previous != null) previous.remove(this);
    if (next != null) next.add(this);
  }

  private void drop() {
    ALL_OPEN.remove(this);
    moveTo(null);
    if (state.addAndGet(-OPEN) == 0) release();
  }

  private void release() {
    Native.tg_release(pointer);
    Meter.count(-blobBytes);
    if (meter() != null) meter().release();
  }
}
