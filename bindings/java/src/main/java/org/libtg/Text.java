package org.libtg;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Objects;

/** Strings to and from C's. */
final class Text {
  /** How the JVM spells the names of files. */
  static final Charset PATH_CHARSET = pathCharset();

  private Text() {}

  static byte[] encode(String text, String name) {
    return terminated(text, name, StandardCharsets.UTF_8);
  }

  static byte[] encodeOptional(String text, String name) {
    return text == null ? null : encode(text, name);
  }

  static byte[] encodePath(String path, String name) {
    return terminated(path, name, PATH_CHARSET);
  }

  /** Going through {@code File} refuses a path of another file system, such as a zip file's. */
  static byte[] encodePath(Path path, String name) {
    return encodePath(Objects.requireNonNull(path, name).toFile().getPath(), name);
  }

  static String decode(byte[] utf8) {
    return utf8 == null ? null : new String(utf8, StandardCharsets.UTF_8);
  }

  /** Unlike {@code getBytes}, refuses what it can't spell, such as half of a surrogate pair. */
  static byte[] bytes(String text, String name, Charset charset) {
    try {
      ByteBuffer bytes =
          charset.newEncoder().encode(CharBuffer.wrap(Objects.requireNonNull(text, name)));
      return Arrays.copyOf(bytes.array(), bytes.limit());
    } catch (CharacterCodingException error) {
      throw new ArgumentException(name + " can't be written in " + charset);
    }
  }

  private static byte[] terminated(String text, String name, Charset charset) {
    byte[] bytes = bytes(text, name, charset);
    if (text.indexOf('\0') >= 0) throw new ArgumentException(name + " holds a zero character");
    return Arrays.copyOf(bytes, bytes.length + 1);
  }

  private static Charset pathCharset() {
    Charset charset = Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));
    return charset.equals(StandardCharsets.US_ASCII) ? StandardCharsets.UTF_8 : charset;
  }
}
