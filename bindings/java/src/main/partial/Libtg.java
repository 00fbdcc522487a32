package org.libtg;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;

/**
 * What belongs to no handle: the version, and files whose content may be of any kind. For a known
 * kind there are {@code Jit.load}, {@code Dict.load} and the like.
 */
public final class Libtg {
  private Libtg() {}

  /** Loads from a stream, with the default options. */
  public static Handle load(Device device, InputStream stream) throws IOException {
    return load(device, stream, null);
  }

  /**
   * Loads what {@link Handle#save(java.io.OutputStream)} wrote. It reads nothing past the end of
   * that, so more may follow in the stream.
   */
  public static Handle load(Device device, InputStream stream, LoadOptions options)
      throws IOException {
    try (Call call = new Call(); Transfer transfer = Transfer.from(stream)) {
      long loaded = Native.tg_load_stream(call.use(device, "device"), Native.read_callback(), 0,
          transfer.user(), Options.encode(options));
      return Handle.of(call, loaded);
    }
  }

  /** Loads from a direct buffer, with the default options. */
  public static Handle load(Device device, ByteBuffer buffer) {
    return load(device, buffer, null);
  }

  /**
   * Loads the remaining bytes of a direct buffer, with no copy if they are aligned to 8. The buffer
   * is kept alive as long as it is needed, and must not be changed until then.
   */
  public static Handle load(Device device, ByteBuffer buffer, LoadOptions options) {
    Region region = Region.of(buffer);
    byte[] text = Options.encode(options);
    try (Call call = new Call()) {
      long loaded = Native.tg_load_borrowed(call.use(device, "device"), region.address(),
          region.nbytes(), Native.release_callback(), Callbacks.hold(region), text);
      return Handle.of(call, loaded);
    }
  }
}
