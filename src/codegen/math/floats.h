// The parts of a float32 or float64, and arithmetic with twice float64's precision.
#pragma once

#include <limits>

#include "codegen/math/number.h"

namespace tg::math {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

inline bool is_single(const Number& x) { return x.dtype() == DType::Float32; }
inline int fraction_bits(const Number& x) { return is_single(x) ? 23 : 52; }
inline int exponent_bias(const Number& x) { return is_single(x) ? 127 : 1023; }
double least_normal(const Number& x);
// Adding this to a number of moderate size leaves the nearest integer in the sum's lowest bits.
double rounder(const Number& x);

// Between a float and the signed integer of its width.
Number bits_of(const Number& x);
Number float_of(const Number& bits);

Number abs(const Number& x);
// x, negated where the sign bit of `sign` is set.
Number flip_sign(const Number& x, const Number& sign);
// The first half of x's significant bits. Its product with another such half is exact.
Number leading_half(const Number& x);

// A polynomial with coefficients for each precision. All are minimax fits by Remez exchange in
// 50-digit arithmetic, weighted for the relative error of the function that uses them. The
// coefficients were rounded from the lowest up, and the rest fitted again to make up for it.
struct Fit {
  std::span<const double> single;
  std::span<const double> full;

  Number operator()(const Number& x) const { return polynomial(x, is_single(x) ? single : full); }
  // Two terms at a time, which halves the chain of steps that wait for each other.
  Number in_pairs(const Number& x, const Number& square) const;
};

// The unrounded sum of two floats, of which `low` is far smaller.
struct Pair {
  Number high;
  Number low;
};

// `large` is 0, or has no smaller exponent than `small`.
Pair exact_sum(const Number& large, const Number& small);
Pair exact_product(const Number& a, const Number& b);
// As in exact_sum, a is the larger.
Pair operator+(const Pair& a, const Pair& b);
Pair operator*(const Pair& a, const Pair& b);

}  // namespace tg::math
