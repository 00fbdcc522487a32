#include "ops/random.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "base/error.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"
#include "ops/threefry.h"

namespace tg::ops {

namespace {

constexpr int word_bits = 32;

// The bits of a float's significand.
constexpr int digits_of(DType dtype) {
  if (is_half(dtype)) return dtype == DType::Float16 ? 11 : 8;
  return dtype == DType::Float32 ? std::numeric_limits<float>::digits
                                 : std::numeric_limits<double>::digits;
}

Node shift_right(const Node& x, int bits) { return prim::binary(Op::Shr, x, prim::like(x, bits)); }

// The low and the high word of a uint64.
Words split(const Node& x) {
  return {prim::cast(x, DType::UInt32), prim::cast(shift_right(x, word_bits), DType::UInt32)};
}

// Scrambling the seed, by SplitMix64's finalizer, keeps the streams of nearby seeds from being
// shifted copies of each other. The draws of one seed never share a key.
Words key_of(const Draw& draw) {
  const auto mix = [](const Node& x, int bits) {
    return prim::binary(Op::Xor, x, shift_right(x, bits));
  };
  const auto factor = [](uint64_t value) { return integer(static_cast<int64_t>(value)); };
  Node seed = prim::cast(draw.seed, DType::UInt64);
  seed = mix(seed, 30) * factor(0xbf58476d1ce4e5b9);
  seed = mix(seed, 27) * factor(0x94d049bb133111eb);
  return split(mix(seed, 31) + prim::cast(draw.counter, DType::UInt64));
}

// 64 bits for each element. An element that needs more takes further blocks, whose number goes in
// the counter's bits that no position reaches.
Words random_block(const Draw& draw, const Shape& shape, int64_t block) {
  const Node position = prim::positions(shape, 0, row_major_strides(shape));
  const Node first_high =
      constant(Scalar::from_int(DType::UInt32, block * (max_elements >> word_bits)), shape);
  if (numel(shape).max() <= UINT32_MAX) {
    return threefry(key_of(draw), {prim::cast(position, DType::UInt32), first_high});
  }
  const Words words = split(prim::cast(position, DType::UInt64));
  return threefry(key_of(draw), {words[0], words[1] + first_high});
}

// The top `bits` of a word, times 2^exponent. AVX2 converts only signed 32-bit integers.
Node scaled_bits(const Node& word, int bits, int exponent, DType dtype) {
  const Node top = prim::cast(shift_right(word, word_bits - bits), DType::Int32);
  return prim::cast(top, dtype) * number(std::ldexp(1, exponent));
}

// Both give every multiple in [0, 1) of the dtype's precision equally often. Nothing rounds.
Node unit_float(const Node& word, DType dtype = DType::Float32) {
  return prim::cast(scaled_bits(word, digits_of(dtype), -digits_of(dtype), DType::Float32), dtype);
}

Node unit_float64(const Words& words) {
  constexpr int digits = digits_of(DType::Float64);
  constexpr int high_bits = digits / 2;
  return scaled_bits(words[0], high_bits, -high_bits, DType::Float64) +
         scaled_bits(words[1], digits - high_bits, -digits, DType::Float64);
}

// sin(x) for |x| <= pi / 2, by as many terms of its Taylor series as the dtype can tell.
Node sine(const Node& x) {
  const int last_power = x.dtype() == DType::Float32 ? 11 : 21;
  const Node square = x * x;
  // Horner's rule on x * (1 - x^2 / 3! + x^4 / 5! - ...).
  std::vector<double> coefficients = {1};
  for (int power = 3; power <= last_power; power += 2) {
    coefficients.push_back(-coefficients.back() / (power * (power - 1)));
  }
  Node series = prim::like(x, coefficients.back());
  for (auto next = coefficients.rbegin() + 1; next != coefficients.rend(); ++next) {
    series = prim::mul_add(series, square, prim::like(x, *next));
  }
  return x * series;
}

// floor(fraction * range) for a uint64 range, where `words` are the binary digits of the fraction,
// the least significant first. No intermediate passes 2^64 - 1.
Node scale_fraction(const Nodes& words, const Node& range) {
  const auto low_half = [](const Node& x) {
    return prim::binary(Op::And, x, prim::like(x, UINT32_MAX));
  };
  Node carry = prim::zeros(words[0].shape(), DType::UInt64);
  for (const Node& word : words) {
    const Node digit = prim::cast(word, DType::UInt64);
    const Node low = digit * low_half(range) + low_half(carry);
    carry = digit * shift_right(range, word_bits) + shift_right(carry, word_bits) +
            shift_right(low, word_bits);
  }
  return carry;
}

void check_float_draw(const Shape& shape, DType dtype) {
  require_float(dtype, "the result");
  check_shape(shape);
}

}  // namespace

Node rand(const Draw& draw, const Shape& shape, DType dtype) {
  check_float_draw(shape, dtype);
  const Words words = random_block(draw, shape, 0);
  return dtype == DType::Float64 ? unit_float64(words) : unit_float(words[0], dtype);
}

Node uniform(const Draw& draw, const Shape& shape, DType dtype, const Node& low, const Node& high) {
  const Node unit = rand(draw, shape, working_dtype(dtype));
  // Halving is exact, and keeps the width of the widest range finite.
  const Node half_low = prim::cast(low, unit.dtype()) * number(0.5);
  const Node half_high = prim::cast(high, unit.dtype()) * number(0.5);
  const Node value = prim::cast((half_low + (half_high - half_low) * unit) * number(2), dtype);
  // What rounds up to the open end goes to the closed one, which rounding gives half its share.
  return where(lt(value, prim::cast(high, dtype)), value, prim::cast(low, dtype));
}

// The Box-Muller transform. The sine over half a turn has the distribution of that over a whole.
Node randn(const Draw& draw, const Shape& shape, DType dtype) {
  check_float_draw(shape, dtype);
  const Words words = random_block(draw, shape, 0);
  const bool single = dtype != DType::Float64;
  const Node u = single ? unit_float(words[0]) : unit_float64(words);
  const Node v = single ? unit_float(words[1]) : unit_float64(random_block(draw, shape, 1));
  // 1 - u is never 0, so the radius is finite.
  const Node radius = sqrt(number(-2) * log(number(1) - u));
  return prim::cast(radius * sine((v - number(0.5)) * number(std::numbers::pi)), dtype);
}

Node normal(const Draw& draw, const Shape& shape, DType dtype, const Node& mean,
            const Node& deviation) {
  return prim::cast(mean + deviation * randn(draw, shape, working_dtype(dtype)), dtype);
}

void check_randint(DType dtype, int64_t low, int64_t high) {
  if (low >= high) fail(Code::Argument, "the range [", low, ", ", high, ") is empty");
  const int64_t exact = int64_t{1} << digits_of(dtype);
  if (is_float(dtype) ? low < -exact || high - 1 > exact : !holds(dtype, {low, high - 1})) {
    fail(Code::Argument, dtype, " cannot hold every integer in [", low, ", ", high, ")");
  }
}

// With twice the dtype's bits or more, no value's probability is off by over 2^-32 of itself.
Node randint(const Draw& draw, const Shape& shape, DType dtype, const Node& low, const Node& high) {
  check_shape(shape);
  Nodes words;
  for (int block = size_of(dtype) > size_of(DType::UInt32) ? 1 : 0; block >= 0; --block) {
    for (const Node& word : random_block(draw, shape, block)) words.push_back(word);
  }
  const Node first = prim::cast(low, DType::UInt64);
  const Node value = first + scale_fraction(words, prim::cast(high, DType::UInt64) - first);
  return prim::cast(prim::cast(value, DType::Int64), dtype);
}

}  // namespace tg::ops
