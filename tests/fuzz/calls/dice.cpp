#include "fuzz/calls/dice.h"

#include <cmath>

namespace fuzz {
namespace {

// A call has several numbers, and most calls should be valid.
constexpr int64_t numbers_per_odd_one = 24;

}  // namespace

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t end = 0; end != text.npos; text.remove_prefix(end + 1)) {
    end = text.find(separator);
    parts.push_back(text.substr(0, end));
  }
  return parts;
}

// A linear congruential generator, whose good high half is mixed into the low one.
uint64_t Dice::bits() {
  state_ = state_ * 6364136223846793005U + 1442695040888963407U;
  const uint64_t mixed = (state_ ^ state_ >> 32) * 0xd6e8feb86659fd93U;
  return mixed ^ mixed >> 32;
}

int64_t Dice::between(int64_t low, int64_t high) {
  return low + static_cast<int64_t>(bits() % static_cast<uint64_t>(high - low + 1));
}

int64_t Dice::integer(int64_t usual) {
  if (!one_in(numbers_per_odd_one)) return usual;
  if (one_in(2)) return pick<int64_t>({-17, -2, -1, 0, 1, 17});
  gave_huge_ = true;
  const int64_t power = int64_t{1} << pick({20, 31, 32, 47, 48, 62});
  return pick({power - 1, power, power + 1, -power, INT64_MIN, INT64_MIN + 1, INT64_MAX});
}

double Dice::real(double usual) {
  if (!one_in(numbers_per_odd_one)) return usual;
  // A range with such an end or step is long.
  gave_huge_ = true;
  return pick<double>({NAN, INFINITY, -INFINITY, -0.0, 0, -1, 1e-320, 1e-40, 65520, 0x1p31, 0x1p63,
                       -0x1p63, 1e39, -1e308});
}

// The long ones reach vector loops and their tails.
int64_t Dice::size() { return one_in(12) ? pick({0, 8, 9, 17}) : between(1, 4); }

Ints Dice::shape() {
  Ints sizes(pick({0, 1, 1, 2, 2, 2, 3, 3, 4}));
  for (int64_t& each : sizes) each = sizes.size() < 3 ? size() : between(1, 3);
  return sizes;
}

tg_dtype Dice::dtype() {
  return one_in(2) ? float_dtype() : static_cast<tg_dtype>(between(TG_BOOL, TG_UINT64));
}

tg_dtype Dice::float_dtype() {
  return one_in(3) ? pick({TG_FLOAT16, TG_BFLOAT16, TG_FLOAT64}) : TG_FLOAT32;
}

tg_dtype Dice::integer_dtype() {
  return one_in(3) ? static_cast<tg_dtype>(between(TG_INT8, TG_UINT64)) : TG_INT32;
}

}  // namespace fuzz
