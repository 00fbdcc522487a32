package org.libtg;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What the typed options share: they become C's "key=value key=value". */
abstract class Options {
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
    String text = Objects.requireNonNull(value, key).toString();
    if (text.chars().anyMatch(Character::isWhitespace)) {
      throw new ArgumentException("option " + key + " can't hold a space: \"" + text + "\"");
    }
    values.put(key, text);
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
    put(key, items.map(item -> listItem(key, item.toString())).collect(Collectors.joining(",")));
  }

  private static String listItem(String key, String text) {
    if (!text.contains(",")) return text;
    throw new ArgumentException("an item of option " + key + " can't hold a comma: " + text);
  }
}
