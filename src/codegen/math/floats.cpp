#include "codegen/math/floats.h"

#include <cmath>

namespace tg::math {
namespace {

Number bitcast(const Number& x, DType dtype) {
  return {x.code(), x.code().convert(Op::Bitcast, x.reg(), dtype)};
}

int64_t sign_bit(const Number& x) { return is_single(x) ? INT32_MIN : INT64_MIN; }

}  // namespace

double least_normal(const Number& x) { return std::ldexp(1, 1 - exponent_bias(x)); }

double rounder(const Number& x) { return std::ldexp(1.5, fraction_bits(x)); }

Number bits_of(const Number& x) { return bitcast(x, is_single(x) ? DType::Int32 : DType::Int64); }

Number float_of(const Number& bits) {
  return bitcast(bits, bits.dtype() == DType::Int32 ? DType::Float32 : DType::Float64);
}

Number abs(const Number& x) { return float_of(bits_of(x) & ~sign_bit(x)); }

Number flip_sign(const Number& x, const Number& sign) {
  return float_of(bits_of(x) ^ (bits_of(sign) & sign_bit(x)));
}

Number leading_half(const Number& x) {
  return float_of(bits_of(x) & -(int64_t{1} << (fraction_bits(x) / 2 + 1)));
}

Number Fit::in_pairs(const Number& x, const Number& square) const {
  std::span<const double> rest = is_single(x) ? single : full;
  const auto take = [&](size_t count) {
    const Number terms = polynomial(x, rest.last(count));
    rest = rest.first(rest.size() - count);
    return terms;
  };
  Number sum = take(2 - rest.size() % 2);
  while (!rest.empty()) sum = mul_add(sum, square, take(2));
  return sum;
}

Pair exact_sum(const Number& large, const Number& small) {
  const Number sum = large + small;
  return {sum, (large - sum) + small};
}

Pair exact_product(const Number& a, const Number& b) {
  const Number a_high = leading_half(a);
  const Number b_high = leading_half(b);
  const Number a_low = a - a_high;
  const Number b_low = b - b_high;
  const Number product = a * b;
  const Number error = mul_add(a_low, b_high, mul_add(a_high, b_low, a_high * b_high - product));
  return {product, mul_add(a_low, b_low, error)};
}

Pair operator+(const Pair& a, const Pair& b) {
  const Pair sum = exact_sum(a.high, b.high);
  return {sum.high, sum.low + a.low + b.low};
}

Pair operator*(const Pair& a, const Pair& b) {
  const Pair product = exact_product(a.high, b.high);
  return {product.high, mul_add(a.high, b.low, mul_add(a.low, b.high, product.low))};
}

}  // namespace tg::math
