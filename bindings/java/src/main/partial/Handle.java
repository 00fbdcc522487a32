package org.libtg;

import java.io.IOException;
import java.io.OutputStream;

/**
 * Something that libtg holds for you. Close it when you are done, directly or through a {@link
 * Scope}; otherwise a Cleaner does once it is unreachable.
 */
public abstract class Handle extends Resource implements AutoCloseable {
  Handle(Call call, long pointer) {
    super(call, pointer);
  }

  /**
   * Releases it, as soon as the calls that other threads are making with it have returned. Closing
   * it again does nothing, and any other use is an {@code IllegalStateException}.
   */
  @Override
  public final void close() {
    ref.close();
  }

  /** Whether it has been closed. */
  public final boolean isClosed() {
    return !ref.isOpen();
  }

  /** Writes it to a stream in libtg's format, with the default options. */
  public final void save(OutputStream stream) throws IOException {
    save(stream, null);
  }

  /** Writes it to a stream in libtg's format, piece by piece, and leaves the stream open. */
  public final void save(OutputStream stream, SaveOptions options) throws IOException {
    try (Call call = new Call(); Transfer transfer = Transfer.to(stream)) {
      Call.check(Native.tg_save_stream(call.use(this, "this handle"), Native.write_callback(), 0,
          transfer.user(), Options.encode(options)));
    }
  }

  /** Says that a dictionary holds it, so that the C handle may outlive this object. */
  void enterDictionary() {}

  /** Takes over a handle of any kind. */
  static Handle of(Call call, long pointer) {
    Call.checkHandle(pointer);
    return ofKind(Text.decode(Native.tg_kind_of(pointer)), call, pointer);
  }

  /** This as the type that the caller asked for. If it is of another, it is closed. */
  final <T extends Handle> T expect(Class<T> type, String source) {
    if (type.isInstance(this)) return type.cast(this);
    close();
    throw new ArgumentException(
        source + " holds a " + getClass().getSimpleName() + ", not a " + type.getSimpleName());
  }
}
