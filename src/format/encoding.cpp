#include "format/encoding.h"

namespace tg::format {
namespace {

constexpr int digit_bits = 7;
constexpr uint64_t more_digits = 0x80;

}  // namespace

void Encoder::number(uint64_t value) {
  for (; value >= more_digits; value >>= digit_bits) fixed(value | more_digits, 1);
  fixed(value, 1);
}

void Encoder::integer(int64_t value) {
  const uint64_t doubled = static_cast<uint64_t>(value) << 1;
  number(value < 0 ? ~doubled : doubled);
}

void Encoder::text(std::string_view value) {
  number(value.size());
  append(value);
}

void Encoder::integers(std::span<const int64_t> values) {
  number(values.size());
  for (const int64_t value : values) integer(value);
}

void Encoder::fixed(uint64_t value, int width) {
  for (int i = 0; i < width; ++i) bytes_ += static_cast<char>(value >> (8 * i));
}

std::string table_of(size_t count, const Encoder& records) {
  Encoder table;
  table.number(count);
  return table.bytes() + records.bytes();
}

uint64_t Decoder::number(uint64_t max) {
  uint64_t value = 0;
  for (int shift = 0;; shift += digit_bits) {
    const uint64_t byte = fixed(1);
    require(shift < 63 || byte <= 1, "a number has more than 64 bits");
    require(shift == 0 || byte != 0, "a number is not in its shortest form");
    value |= (byte % more_digits) << shift;
    if (byte < more_digits) break;
  }
  if (value > max) refuse("the number ", value, " is past its limit of ", max);
  return value;
}

int64_t Decoder::integer(int64_t min, int64_t max, const char* what) {
  const uint64_t folded = number();
  const auto value = static_cast<int64_t>(folded % 2 != 0 ? ~(folded >> 1) : folded >> 1);
  if (value < min || value > max) {
    refuse(what, " is ", value, ", out of its range [", min, ", ", max, "]");
  }
  return value;
}

size_t Decoder::count(size_t max, std::string_view entries) {
  const uint64_t length = number();
  if (length > max) refuse(length, " ", entries, " are past the limit of ", max);
  require(length <= rest_.size(), "a list is longer than its record");
  return length;
}

size_t Decoder::index(size_t size) {
  const uint64_t place = number();
  if (place >= size) refuse("entry ", place, " is named where there are only ", size);
  return place;
}

std::string Decoder::name() {
  const std::string_view letters = text();
  require(letters.find('\0') == std::string_view::npos, "a name holds a zero byte");
  return std::string(letters);
}

std::vector<int64_t> Decoder::integers() {
  std::vector<int64_t> values(count());
  for (int64_t& value : values) value = integer();
  return values;
}

uint64_t Decoder::fixed(int width) {
  const std::string_view bytes = take(width);
  uint64_t value = 0;
  for (int i = 0; i < width; ++i) value |= uint64_t{static_cast<uint8_t>(bytes[i])} << (8 * i);
  return value;
}

std::string_view Decoder::take(uint64_t size) {
  require(size <= rest_.size(), "a record ends too soon");
  const std::string_view taken = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return taken;
}

}  // namespace tg::format
