package org.libtg;

import java.util.Arrays;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the typed options share: they become C's "key=value key=value". */
abstract class Options {
  /** What libtg would take for the end of an option or of an item, or for an escape. */
  private static final Pattern SPECIAL = Pattern.compile("[\\x00-\\x20,%]");

  private final Map<String, String> values = new LinkedHashMap<>();

  static byte[] encode(Options options) {
    return options == null ? null : Text.encode(options.toString(), "an option");
  }

  /** The options that have been set, as libtg reads them. */
  @Override
  public String toString() {
    return values.entrySet().stream().map(Object::toString).collect(Collectors.joining(" "));
  }

  final boolean is(String key, Object value) {
    return value.toString().equals(values.get(key));
  }

  final void put(String key, Object value) {
    values.put(key, escape(Objects.requireNonNull(value, key)));
  }

  final void putAll(String key, long[] items) {
    putAll(key, Arrays.stream(items).boxed());
  }

  final void putAll(String key, double[] items) {
    putAll(key, Arrays.stream(items).boxed());
  }

  final void putAll(String key, Object[] items) {
    putAll(key, Arrays.stream(items));
  }

  private void putAll(String key, Stream<?> items) {
    values.put(key, items.map(Options::escape).collect(Collectors.joining(",")));
  }

  private static String escape(Object value) {
    return SPECIAL.matcher(value.toString())
        .replaceAll(found -> "%" + HexFormat.of().toHexDigits((byte) found.group().charAt(0)));
  }
}
