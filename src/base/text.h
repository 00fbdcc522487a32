// Building text without streams or the locale. A type joins in by having a `to_string` overload.
#pragma once

#include <charconv>
#include <string>
#include <string_view>
#include <type_traits>

namespace tg {

template <class T>
void append(std::string& text, const T& part) {
  if constexpr (std::is_convertible_v<const T&, std::string_view>) {
    text += std::string_view(part);
  } else if constexpr (std::is_same_v<T, char>) {
    text += part;
  } else if constexpr (std::is_arithmetic_v<T>) {
    char digits[32];
    text.append(digits, std::to_chars(digits, digits + sizeof digits, part).ptr);
  } else {
    text += to_string(part);
  }
}

template <class... Parts>
std::string concat(const Parts&... parts) {
  std::string text;
  (append(text, parts), ...);
  return text;
}

template <class Range>
std::string join(const Range& parts, std::string_view separator = ", ") {
  std::string text;
  bool first = true;
  for (const auto& part : parts) {
    if (!first) text += separator;
    append(text, part);
    first = false;
  }
  return text;
}

// `value` with a fixed number of decimals, right-aligned in `width` columns.
inline std::string fixed(double value, int decimals, size_t width = 0) {
  char digits[400];
  std::string text(
      digits,
      std::to_chars(digits, digits + sizeof digits, value, std::chars_format::fixed, decimals).ptr);
  return text.size() < width ? std::string(width - text.size(), ' ') + text : text;
}

}  // namespace tg
