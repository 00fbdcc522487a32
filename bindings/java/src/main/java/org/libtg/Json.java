package org.libtg;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A value of the JSON that libtg writes, which needs no checking. An object's items are its keys
 * and values in turn.
 */
record Json(String token, List<Json> items) {
  private static final Pattern TOKEN =
      Pattern.compile("\"(?:[^\"\\\\]++|\\\\.)*+\"|[\\[\\]{}]|[-+.\\w]++");
  private static final Pattern ESCAPE = Pattern.compile("\\\\(u....|.)");

  static Json parse(String text) {
    return next(TOKEN.matcher(text).results().map(MatchResult::group).iterator());
  }

  Json get(String key) {
    for (int i = 0; i < items.size(); i += 2) {
      if (items.get(i).text().equals(key)) return items.get(i + 1);
    }
    throw new InternalException("libtg's description lacks \"" + key + "\"");
  }

  String text() {
    return ESCAPE.matcher(token.substring(1, token.length() - 1))
        .replaceAll(escape -> Matcher.quoteReplacement(unescape(escape.group(1))));
  }

  /** Null at the end of an array or object. */
  private static Json next(Iterator<String> tokens) {
    String token = tokens.next();
    if (token.equals("]") || token.equals("}")) return null;
    List<Json> items = new ArrayList<>();
    if (token.equals("[") || token.equals("{")) {
      for (Json item = next(tokens); item != null; item = next(tokens)) items.add(item);
    }
    return new Json(token, items);
  }

  private static String unescape(String escape) {
    if (escape.length() > 1) return Character.toString(Integer.parseInt(escape.substring(1), 16));
    return escape.equals("/") ? escape : ("\\" + escape).translateEscapes();
  }
}
