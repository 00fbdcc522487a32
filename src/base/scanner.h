// Reads a short text, such as a formula or an index, token by token, passing over blanks.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace tg {

class Scanner {
 public:
  // `role` is what a message calls the text, such as "the formula".
  Scanner(std::string_view text, const char* role) : text_(text), role_(role) {}

  bool at_end();
  // Whether `token` comes next. `take` also moves past it.
  bool sees(std::string_view token);
  bool take(std::string_view token);
  // Letters, digits and underscores that start with no digit. Empty if none come next.
  std::string_view take_name();
  // A decimal integer, which may have a sign. One past int64 gives the nearest that it holds.
  std::optional<int64_t> take_integer();

  // Code::Argument, saying what should have come next.
  [[noreturn]] void expected(const char* what);

 private:
  std::string_view rest();

  std::string_view text_;
  const char* role_;
  size_t position_ = 0;
};

}  // namespace tg
