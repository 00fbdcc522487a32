// Rounding and remainders, which are exact.
#include <algorithm>
#include <cmath>

#include "codegen/math/functions.h"

namespace tg::math {
namespace {

// The greatest power of two that a positive x reaches.
Number power_below(const Number& x) {
  const auto without_fraction = [](const Number& normal) {
    return float_of(bits_of(normal) & bits_of(normal.like(infinity)));
  };
  const double boost = std::ldexp(1, fraction_bits(x));
  return select(x < least_normal(x), without_fraction(x * boost) * (1 / boost),
                without_fraction(x));
}

// For positive numbers whose quotient has fewer than half of a float's bits, so that the products
// are exact.
Number short_remainder(const Number& a, const Number& b) {
  const Number quotient = floor(a / b);
  const Number high = leading_half(b);
  const Number rest = mul_add(quotient, high - b, mul_add(quotient, -high, a));
  // The quotient may have been rounded up to a whole number.
  return select(rest < 0, rest + b, rest);
}

}  // namespace

Number round(const Number& x) {
  // Floats from this size on have no fraction, so adding it rounds.
  const double whole = std::ldexp(1, fraction_bits(x));
  const Number size = abs(x);
  return select(size < whole, flip_sign((size + whole) - whole, x), x);
}

// Long division. While the quotient is long, a step takes off a multiple of 2^k times the divisor.
Number fmod(const Number& a, const Number& b) {
  const int step_bits = (fraction_bits(a) - 1) / 2;
  const int most_steps = (2 * exponent_bias(a) + fraction_bits(a)) / step_bits + 1;
  const Number size = abs(a);
  const Number divisor = abs(b);
  Variable rest(Number(a.code(), a.code().widen(size.reg(), std::max(a.lanes(), b.lanes()))));
  const auto is_long = [&] { return rest.get() > divisor * std::ldexp(2, step_bits); };
  if_any(is_long(), [&] {
    const Number mantissa = divisor / power_below(divisor);
    repeat(a.code(), most_steps, [&](const Number&) {
      const Number needs_step = is_long();
      if_any(needs_step, [&] {
        const Number multiple = mantissa * (power_below(rest.get()) * std::ldexp(1, -step_bits));
        rest.set_where(needs_step, short_remainder(rest.get(), multiple));
      });
    });
  });
  return select(size < divisor, a, flip_sign(short_remainder(rest.get(), divisor), a));
}

}  // namespace tg::math
