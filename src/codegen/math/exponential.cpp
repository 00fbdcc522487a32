// exp(x) = 2^n * exp(r), where n is the integer nearest to x / log(2). tanh and erf build on it.
#include <numbers>

#include "codegen/math/functions.h"

namespace tg::math {
namespace {

// (exp(r) - 1 - r) / r^2 for |r| up to log(2) / 2.
constexpr double exp_single[] = {0.49999997, 0.16666548, 0.04166735, 0.008366789, 0.0013881454};
constexpr double exp_full[] = {0.5,
                               0.16666666666666677,
                               0.041666666666666685,
                               0.008333333333321796,
                               0.0013888888888893406,
                               0.00019841269885309144,
                               2.4801587278053592e-05,
                               2.7557245203026886e-06,
                               2.7557331714388473e-07,
                               2.5108668666220834e-08,
                               2.089290830911891e-09};
constexpr Fit exp_tail = {exp_single, exp_full};

// log(1 - erf(x)) / x, from 0 to where erf rounds to 1.
constexpr double erf_single[] = {-1.1283792,     -0.63661516,   -0.102829054,  0.019378783,
                                 -0.00030673455, -0.0011638688, 0.00034458493, -3.49954e-05};
constexpr double erf_full[] = {
    -1.1283791670955123,    -0.636619772367678,      -0.10277260329617502,   0.019128446875781892,
    0.00020919624850753436, -0.0016962176894467851,  0.0005901799647495492,  -2.606231515503042e-05,
    -6.403871222344664e-05, 2.8883011810566554e-05,  -2.206941270584884e-06, -4.173858703694186e-06,
    2.9221014788859075e-06, -1.166282302728567e-06,  3.30255050109888e-07,   -6.96137807683401e-08,
    1.0936113632705045e-08, -1.2476041790776218e-09, 9.769719150213205e-11,  -4.690172001678141e-12,
    1.0380302967506886e-13};
constexpr Fit erf_exponent = {erf_single, erf_full};

// Past this, 1 vanishes beside exp(x) and exp(-x) beside 1, even in float64.
constexpr double moderate = 40;

// x * scale, rounded to an integer n.
struct Exponent {
  Number n;
  // n + bias, in the lowest bits.
  Number biased;

  static Exponent nearest(const Number& x, double scale, int bias) {
    const double shift = rounder(x) + bias;
    const Number shifted = mul_add(x, scale, shift);
    return {shifted - shift, bits_of(shifted)};
  }
};

Number reduced(const Number& x, const Number& n) {
  return mul_add(n, -ln2_low(x), mul_add(n, -ln2_high(x), x));
}

// exp(r) - 1
Number small_expm1(const Number& r) {
  const Number square = r * r;
  return mul_add(exp_tail.in_pairs(r, square), square, r);
}

// 2^n * fraction(x, n), for the integer n that is nearest to x * scale.
template <class Fraction>
Number exponential(const Number& x, double scale, const Fraction& fraction) {
  const int bias = exponent_bias(x);
  // Feeding 0 through where the result is 0 avoids the slow arithmetic of denormals.
  const Number vanishes = x < -(bias + fraction_bits(x) + 1) / scale;
  const Number held = select(vanishes, 0, at_most(x, (bias + 2) / scale));
  // 2^n comes in two halves, since it may itself be out of range when the result is not.
  const auto [n, biased] = Exponent::nearest(held, scale, 2 * bias);
  const Number half = biased >> 1;
  const Number first = fraction(held, n) * float_of(half << fraction_bits(x));
  return select(vanishes, 0, first * float_of((biased - half) << fraction_bits(x)));
}

// 2^n * exp(rest(x, n)). Where no lane is near the ends of the range, half the steps give the same
// bits.
template <class Rest>
Number quick_exponential(const Number& x, double scale, const Rest& rest) {
  const auto anywhere = [&](const Number& held, const Number& n) {
    return small_expm1(rest(held, n)) + 1;
  };
  const int bias = exponent_bias(x);
  Variable result(x);
  if_any(
      abs(x) > (bias - fraction_bits(x) - 2) / scale,
      [&] { result.set(exponential(x, scale, anywhere)); },
      [&] {
        const auto [n, biased] = Exponent::nearest(x, scale, 2 * bias);
        const Number power = float_of((biased - bias) << fraction_bits(x));
        result.set(mul_add(small_expm1(rest(x, n)), power, power));
      });
  return result.get();
}

// For an x whose 2^n is in range.
Number moderate_expm1(const Number& x) {
  const auto [n, biased] = Exponent::nearest(x, std::numbers::log2e, exponent_bias(x));
  const Number power = float_of(biased << fraction_bits(x));
  return mul_add(small_expm1(reduced(x, n)), power, power - 1);
}

}  // namespace

Number exp(const Number& x) { return quick_exponential(x, std::numbers::log2e, reduced); }

Number exp2(const Number& x) {
  return quick_exponential(
      x, 1, [](const Number& held, const Number& n) { return (held - n) * std::numbers::ln2; });
}

Number precise_exp(const Pair& x) {
  return exponential(x.high, std::numbers::log2e, [&](const Number& held, const Number& n) {
    const Number low = select(equal(held, x.high), x.low, 0);
    const auto [r, r_low] =
        exact_sum(mul_add(n, -ln2_high(held), held), mul_add(n, -ln2_low(held), low));
    const Pair start = exact_sum(r.like(1), r);
    return start.high + mul_add(exp_tail(r), r * r, mul_add(r_low, start.high, start.low));
  });
}

Number expm1(const Number& x) {
  const Number usual = select(equal(x, 0), x, moderate_expm1(at_least(x, -moderate)));
  return select_rarely(x > moderate, [&] { return exp(x); }, usual);
}

Number tanh(const Number& x) {
  const Number size = abs(x);
  const Number excess = moderate_expm1(at_most(size + size, moderate));
  return flip_sign(excess / (excess + 2), x);
}

// One formula serves small and large x, and it needs no division.
Number erf(const Number& x) {
  const double flat_from = is_single(x) ? 4.25 : 6;
  const Number size = at_most(abs(x), flat_from);
  return flip_sign(abs(moderate_expm1(size * erf_exponent.in_pairs(size, size * size))), x);
}

}  // namespace tg::math
