// log(x) = n * log(2) + log(1 + f), with 1 + f between sqrt(1/2) and sqrt(2). For s = f / (2 + f),
// log(1 + f) = 2s + 2s^3/3 + 2s^5/5 + ..., and 2s = f - s * f.
#include <array>
#include <cmath>
#include <numbers>

#include "codegen/math/functions.h"

namespace tg::math {
namespace {

// 2/3, 2/5, 2/7, ..., as many as 64 bits need.
constexpr auto series = [] {
  std::array<double, 12> terms = {};
  for (size_t i = 0; i < terms.size(); ++i) terms[i] = 2 / (2 * static_cast<double>(i) + 3);
  return terms;
}();
// After these, the next term is under half a unit in the last place.
constexpr Fit series_tail = {std::span(series).first(4), std::span(series).first(10)};

// x = 2^n * (1 + f)
struct Parts {
  Number n;
  Number f;
  // n, as an integer.
  Number exponent;
};

Parts split_normal(const Number& x) {
  const Number bits = bits_of(x);
  const Number exponent = (bits - bits_of(x.like(std::numbers::sqrt2 / 2))) >> fraction_bits(x);
  // Processors convert int32 much faster than int64.
  return {cast(cast(exponent, DType::Int32), x.dtype()),
          float_of(bits - (exponent << fraction_bits(x))) - 1, exponent};
}

Parts split(const Number& x) {
  const int boost = fraction_bits(x) + 1;
  const Number denormal = x < least_normal(x);
  Parts parts = split_normal(select(denormal, x * std::ldexp(1, boost), x));
  parts.n = parts.n - select(denormal, x.like(boost), 0);
  return parts;
}

// log(1 + f) + small
Number log_near_one(const Number& f, const Number& small) {
  const Number s = f / (f + 2);
  const Number square = s * s;
  return f + mul_add(s, series_tail(square) * square - f, small);
}

Number natural_log(const Number& n, const Number& f) {
  return mul_add(n, ln2_high(f), log_near_one(f, n * ln2_low(f)));
}

// `result` where x is positive and finite.
Number with_special_values(const Number& x, const Number& result) {
  const Number not_positive = select(equal(x, 0), x.like(-infinity), not_a_number);
  return select(x > 0, select(x < infinity, result, x), not_positive);
}

}  // namespace

Number log(const Number& x) {
  const Parts parts = split(x);
  return with_special_values(x, natural_log(parts.n, parts.f));
}

Number log2(const Number& x) {
  const Parts parts = split(x);
  return with_special_values(x, mul_add(log_near_one(parts.f, 0), std::numbers::log2e, parts.n));
}

Number log1p(const Number& x) {
  const Number sum = x + 1;
  const Parts parts = split_normal(sum);
  // What the sum lost goes back into f, times 2^-n. It no longer matters long before that power
  // leaves the range.
  constexpr int negligible_from = 64;
  const Number exponent = at_most(parts.exponent, negligible_from);
  const Number scale = float_of((exponent_bias(x) - exponent) << fraction_bits(x));
  const Number result = natural_log(parts.n, mul_add(x - (sum - 1), scale, parts.f));
  return select(equal(x, 0), x, with_special_values(sum, result));
}

Pair precise_log(const Number& x) {
  const Parts parts = split(x);
  const Pair divisor = exact_sum(x.like(2), parts.f);
  const Number quotient = parts.f / divisor.high;
  const Pair back = Pair{quotient, x.like(0)} * divisor;
  const Pair s = {quotient, ((parts.f - back.high) - back.low) / divisor.high};
  const Pair square = s * s;

  constexpr double lost_in_rounding = 3.700743415417188e-17;
  const Pair two_thirds = {x.like(series[0]), x.like(lost_in_rounding)};
  // The terms from s^5 on are small enough for plain arithmetic.
  const Number rest = square.high * polynomial(square.high, std::span(series).subspan(1));
  const Pair fraction = Pair{s.high * 2, s.low * 2} + s * square * (two_thirds + Pair{rest, 0});
  const Pair sum = Pair{parts.n * ln2_high(x), parts.n * ln2_low(x)} + fraction;
  const Pair result = exact_sum(sum.high, sum.low);
  return {with_special_values(x, result.high), result.low};
}

}  // namespace tg::math
