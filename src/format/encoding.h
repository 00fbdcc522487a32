// The numbers and texts that every record of a file is made of. See docs/format.md.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace tg::format {

template <class... Parts>
[[noreturn]] void refuse(const Parts&... parts) {
  fail(Code::Format, parts...);
}

inline void require(bool condition, const char* fault) {
  if (!condition) refuse(fault);
}

inline std::span<const std::byte> bytes_in(std::string_view text) {
  return std::as_bytes(std::span(text));
}

class Encoder {
 public:
  void number(uint64_t value);
  void integer(int64_t value);
  void flag(bool value) { number(value ? 1 : 0); }
  // Any bytes, after their length.
  void text(std::string_view value);
  void integers(std::span<const int64_t> values);
  // Little-endian.
  void fixed(uint64_t value, int width);
  void append(std::string_view raw) { bytes_ += raw; }

  const std::string& bytes() const { return bytes_; }

 private:
  std::string bytes_;
};

// The records, after their number.
std::string table_of(size_t count, const Encoder& records);

// Refuses, with Code::Format, to read past the end or to give a value out of range.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  uint64_t number(uint64_t max = UINT64_MAX);
  int64_t integer(int64_t min = INT64_MIN, int64_t max = INT64_MAX, const char* what = "a number");
  bool flag() { return number(1) != 0; }
  // The length of a list whose entries take a byte or more each, so it is safe to reserve.
  size_t count() { return count(SIZE_MAX, "entries"); }
  size_t count(size_t max, std::string_view entries);
  // A place in a table of this size.
  size_t index(size_t size);
  // Any bytes. They live as long as the decoder's own.
  std::string_view text() { return take(count()); }
  // Text without a zero byte, which can be a C string.
  std::string name();
  std::vector<int64_t> integers();
  uint64_t fixed(int width);
  std::string_view take(uint64_t size);

  bool at_end() const { return rest_.empty(); }
  // Refuses bytes that are left over.
  void finish() const { require(at_end(), "a record has bytes left over"); }

 private:
  std::string_view rest_;
};

}  // namespace tg::format
