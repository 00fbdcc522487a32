package org.libtg;

import java.nio.charset.StandardCharsets;

/** Bytes or text, to keep in a {@link Dict} and to save with it. */
public final class Blob extends Handle {
  Blob(Call call, long pointer) {
    super(call, pointer);
  }

  /** A blob with the text in UTF-8. */
  public static Blob create(String text) {
    return create(Text.bytes(text, "text", StandardCharsets.UTF_8));
  }

  /** A copy of its bytes. */
  public byte[] bytes() {
    try (Call call = new Call()) {
      long data = Native.tg_blob_data(call.use(this, "this blob"));
      byte[] bytes = new byte[Elements.arrayLength(size())];
      Native.copy_to_array(data, bytes, bytes.length);
      return bytes;
    }
  }

  /** Its bytes, read as UTF-8. */
  public String text() {
    return Text.decode(bytes());
  }
}
