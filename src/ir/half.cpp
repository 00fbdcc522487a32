#include "ir/half.h"

#include <algorithm>
#include <bit>
#include <cmath>

namespace tg {
namespace {

// Of float16.
constexpr int fraction_bits = 10;
constexpr int least_exponent = -14;
constexpr uint32_t fraction_mask = 0x3ff;
constexpr uint32_t infinity_bits = 0x7c00;
constexpr uint32_t quiet_nan_bits = 0x7e00;
constexpr float least_overflow = 65520;
// The bits of float32's fraction that float16's lacks.
constexpr int dropped_bits = 13;

uint32_t float16_magnitude(float magnitude) {
  if (std::isnan(magnitude))
    return quiet_nan_bits | (std::bit_cast<uint32_t>(magnitude) >> dropped_bits & fraction_mask);
  if (magnitude >= least_overflow) return infinity_bits;
  const int exponent = std::max(std::ilogb(magnitude), least_exponent);
  const float scaled = std::ldexp(magnitude, fraction_bits - exponent);
  // The leading 1 of a normal number, and any carry out of the fraction, add to the exponent.
  return ((exponent - least_exponent) << fraction_bits) +
         static_cast<uint32_t>(scaled - std::remainder(scaled, 1.0F));
}

}  // namespace

uint16_t to_half(DType dtype, float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  if (dtype == DType::Float16) return (bits >> 16 & 0x8000) | float16_magnitude(std::fabs(value));
  // A bfloat16 is the upper half, rounded. A NaN gets its quiet bit, lest it become an infinity.
  if (std::isnan(value)) return bits >> 16 | 0x40;
  return (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

float from_half(DType dtype, uint16_t bits) {
  if (dtype == DType::BFloat16) return std::bit_cast<float>(uint32_t{bits} << 16);
  const uint32_t fraction = bits & fraction_mask;
  const int exponent = static_cast<int>(bits & infinity_bits) >> fraction_bits;
  const uint32_t digits = exponent == 0 ? fraction : fraction + fraction_mask + 1;
  const float magnitude =
      (bits & infinity_bits) == infinity_bits
          ? std::bit_cast<float>(0x7f800000 | fraction << dropped_bits)
          : std::ldexp(static_cast<float>(digits),
                       std::max(exponent, 1) - 1 + least_exponent - fraction_bits);
  return std::copysign(magnitude, (bits & 0x8000) != 0 ? -1.0F : 1.0F);
}

}  // namespace tg
