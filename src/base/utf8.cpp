#include "base/utf8.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "base/text.h"

namespace tg {
namespace {

// More than the name of any real weight.
constexpr size_t longest_quoted_name = 200;

bool is_control(std::string_view character) {
  return character < " " || (character >= "\x7f" && character < "\xc2\xa0");
}

}  // namespace

size_t character_length(std::string_view text) {
  const auto first = static_cast<unsigned char>(text[0]);
  const auto length = static_cast<size_t>(std::countl_one(first));
  if (length == 0) return 1;
  if (length == 1 || length > 4 || length > text.size()) return 0;
  uint32_t code = first & (0x7fU >> length);
  for (size_t i = 1; i < length; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if (std::countl_one(next) != 1) return 0;
    code = code << 6 | (next & 0x3fU);
  }
  constexpr uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
  const bool surrogate = code >= 0xd800 && code <= 0xdfff;
  return code < least[length] || code > 0x10ffff || surrogate ? 0 : length;
}

bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const size_t length = character_length(text);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

std::string quote_name(std::string_view name) {
  constexpr std::string_view hex = "0123456789abcdef";
  std::string quoted = "\"";
  while (!name.empty() && quoted.size() <= longest_quoted_name) {
    const size_t length = character_length(name);
    const std::string_view character = name.substr(0, std::max<size_t>(length, 1));
    if (length > 0 && !is_control(character)) {
      quoted += character;
    } else {
      for (const unsigned char byte : character)
        quoted += concat("\\x", hex[byte / 16], hex[byte % 16]);
    }
    name.remove_prefix(character.size());
  }
  return quoted + (name.empty() ? "\"" : "...\"");
}

}  // namespace tg
