#include "base/scanner.h"

#include <algorithm>

#include "base/checked.h"
#include "base/error.h"
#include "base/parsing.h"

namespace tg {

std::string_view Scanner::rest() {
  position_ = std::min(text_.find_first_not_of(blanks, position_), text_.size());
  return text_.substr(position_);
}

bool Scanner::at_end() { return rest().empty(); }

bool Scanner::sees(std::string_view token) { return rest().starts_with(token); }

bool Scanner::take(std::string_view token) {
  if (!sees(token)) return false;
  position_ += token.size();
  return true;
}

std::string_view Scanner::take_name() {
  const std::string_view text = rest();
  if (text.empty() || is_digit(text[0])) return {};
  const size_t length = std::ranges::find_if_not(text, continues_name) - text.begin();
  position_ += length;
  return text.substr(0, length);
}

std::optional<int64_t> Scanner::take_integer() {
  const std::string_view text = rest();
  const bool negative = text.starts_with('-');
  const size_t first = negative || text.starts_with('+') ? 1 : 0;
  size_t end = first;
  int64_t value = 0;
  for (; end < text.size() && is_digit(text[end]); ++end) {
    const int digit = text[end] - '0';
    value = saturating_add(saturating_mul(value, 10), negative ? -digit : digit);
  }
  if (end == first) return std::nullopt;
  position_ += end;
  return value;
}

void Scanner::expected(const char* what) {
  if (at_end()) fail(Code::Argument, "expected ", what, " at the end of ", role_);
  fail(Code::Argument, "expected ", what, " at character ", position_ + 1, " of ", role_);
}

}  // namespace tg
