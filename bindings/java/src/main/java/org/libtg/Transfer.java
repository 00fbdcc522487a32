package org.libtg;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Objects;

/** A stream, as the callback through which libtg saves or loads during one call. */
record Transfer(long user) implements AutoCloseable {
  /** A tensor may be larger than an array can be, so it passes in pieces of this size. */
  private static final int PIECE_BYTES = 1 << 16;

  private interface Mover {
    void move(long address, byte[] piece, int count) throws IOException;
  }

  static Transfer to(OutputStream stream) {
    Objects.requireNonNull(stream, "stream");
    return inPieces((address, piece, count) -> {
      Native.copy_to_array(address, piece, count);
      stream.write(piece, 0, count);
    });
  }

  static Transfer from(InputStream stream) {
    Objects.requireNonNull(stream, "stream");
    return inPieces((address, piece, count) -> {
      if (stream.readNBytes(piece, 0, count) < count) {
        throw new FormatException("load: the stream ends in the midst of the data");
      }
      Native.copy_from_array(piece, address, count);
    });
  }

  @Override
  public void close() {
    Callbacks.release(user);
  }

  private static Transfer inPieces(Mover mover) {
    byte[] piece = new byte[PIECE_BYTES];
    Callbacks.Callback callback = (address, nbytes) -> {
      for (long done = 0; done < nbytes; done += PIECE_BYTES) {
        mover.move(address + done, piece, (int) Math.min(PIECE_BYTES, nbytes - done));
      }
    };
    return new Transfer(Callbacks.hold(callback));
  }
}
