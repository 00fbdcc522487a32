// sin, cos and atan. An angle is first reduced, in float64, to n * pi/2 + r with |r| up to pi/4.
#include <cmath>
#include <numbers>
#include <vector>

#include "codegen/math/functions.h"

namespace tg::math {
namespace {

// (sin(r) / r - 1) / r^2 and (cos(r) - 1) / r^2, in r^2, for |r| up to pi/4.
constexpr double sin_single[] = {-0.16666655, 0.008332188, -0.0001951807};
constexpr double sin_full[] = {-0.1666666666666663,     0.00833333333332184,
                               -0.0001984126982935852,  2.7557313538510113e-06,
                               -2.5050734387921365e-08, 1.5895433120546528e-10};
constexpr double cos_single[] = {-0.5, 0.041666646, -0.001388731, 2.4432342e-05};
constexpr double cos_full[] = {-0.5,
                               0.041666666666666595,
                               -0.001388888888887331,
                               2.4801587288967595e-05,
                               -2.755731420398693e-07,
                               2.0875703286539895e-09,
                               -1.1358625573063312e-11};
constexpr Fit sin_tail = {sin_single, sin_full};
constexpr Fit cos_tail = {cos_single, cos_full};

// (atan(t) / t - 1) / t^2, in t^2, for t up to 1.
constexpr double atan_single[] = {-0.33333153, 0.19993767, -0.14211008, 0.10665822,
                                  -0.07551838, 0.04320757, -0.01636538, 0.0029200749};
constexpr double atan_full[] = {
    -0.3333333333333307,    0.19999999999951756,   -0.14285714282588588,    0.11111111007359147,
    -0.0909090700814783,    0.07692279893526978,   -0.06666404465134147,    0.05880530078771793,
    -0.05253528073232274,   0.04722353006126872,   -0.04219256326555723,    0.036643429437080696,
    -0.02990618688603196,   0.02198762877086416,   -0.013903102847229442,   0.007198258010376514,
    -0.0028858003791068774, 0.0008316263226888921, -0.00015222540467200443, 1.3231406029217624e-05};
constexpr Fit atan_tail = {atan_single, atan_full};

constexpr double quarter_turn = std::numbers::pi / 2;

// pi/2 as a sum, for each precision. All parts but the last have 33 bits, so that their products
// with n are exact for angles below `far_from`.
constexpr double quarter_turn_single[] = {0x1.921fb544p+0, 0x1.0b4611a626331p-34};
constexpr double quarter_turn_full[] = {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69,
                                        0x1.b839a252049c1p-104};
constexpr double far_from = 0x1p20;

// The binary digits of 2/pi, in groups. They reach 120 places below the largest float64, since one
// can lie within 2^-62 of a multiple of pi/2. The first few do the same for float32.
constexpr int group_bits = 26;
constexpr double two_over_pi[] = {
    0x28be60d, 0x2e4e441, 0x14a7f09, 0x357d1f5, 0xd37703,  0x1b62959, 0x24f10e4, 0x41fe51,
    0x18eaf7a, 0x3bc561b, 0x1c91b8e, 0x2424dd2, 0x3801924, 0x2eea09d, 0x64873f,  0x21deb1c,
    0x2c4a69c, 0x3ee8823, 0x17d4bae, 0x34484e9, 0x271c09a, 0x345f7e4, 0x4e6475,  0x2398353,
    0xe7d272,  0x45f8bb,  0x37e4a0e, 0x31ff897, 0x3ff7816, 0x180fef2, 0x3c462d6, 0x20a6d1f,
    0x1b4d9fb, 0xf27cb0,  0x26dd3d1, 0x23f669e, 0x17fa8b5, 0x3527bac, 0x1faf97c, 0x17b3d07,
    0xe7de29,  0x1292ea6, 0x2fed7ec, 0x11f8d5d};
constexpr size_t groups_for_single = 8;

// Both are float64.
struct Reduced {
  // n + rounder, which has the quadrant in its lowest bits.
  Number shifted;
  Number r;
};

Reduced reduce_near(const Number& angle, bool single) {
  using Parts = std::span<const double>;
  const Number shifted = mul_add(angle, 1 / quarter_turn, rounder(angle));
  const Number n = shifted - rounder(angle);
  Number r = angle;
  for (const double part : single ? Parts(quarter_turn_single) : Parts(quarter_turn_full)) {
    r = mul_add(n, -part, r);
  }
  return {shifted, r};
}

// A sum of quarter turns without its whole turns. It is kept in fixed point, as words that are
// whole numbers with room for their carries, so that adding is exact.
class TurnSum {
 public:
  TurnSum(const Number& zero, int words) {
    for (int i = 0; i < words; ++i) words_.emplace_back(zero);
  }

  void add(const Number& quarters) {
    Number rest = quarters - floor(quarters * 0.25) * 4;
    for (Variable& word : words_) {
      const Number digits = floor(rest * word_base);
      word.set(word.get() + digits);
      rest = rest * word_base - digits;
    }
  }

  Reduced reduced() const {
    double place = 1 / word_base;
    const Number first = words_[0].get() * place;
    const Number shifted = first + rounder(first);
    Number fraction = first - (shifted - rounder(first));
    for (const Variable& word : std::span(words_).subspan(1)) {
      place /= word_base;
      fraction = mul_add(word.get(), place, fraction);
    }
    return {shifted, fraction * quarter_turn};
  }

 private:
  static constexpr double word_base = 0x1p44;
  std::vector<Variable> words_;
};

// Kernels have no tables, so this tests the index against every position.
Number look_up(std::span<const double> table, const Number& index) {
  Number entry = cast(index, DType::Float64).like(table[0]);
  for (size_t i = 1; i < table.size(); ++i) entry = select(equal(index, i), table[i], entry);
  return entry;
}

// Multiplies by 2/pi one group at a time. Half of the angle's bits times a group is exact.
Reduced reduce_far(const Number& angle, bool single) {
  const std::span groups(two_over_pi, single ? groups_for_single : std::size(two_over_pi));
  const Number zero(angle.code(), angle.code().widen(angle.like(0).reg(), angle.lanes()));
  TurnSum sum(zero, single ? 2 : 3);
  Variable scaled(angle);
  repeat(angle.code(), std::ssize(groups), [&](const Number& index) {
    scaled.set(scaled.get() * std::ldexp(1, -group_bits));
    const Number group = look_up(groups, index);
    const Number high = leading_half(scaled.get());
    sum.add(high * group);
    if (!single) sum.add((scaled.get() - high) * group);
  });
  return sum.reduced();
}

// sin(size + quarters * pi/2), for a size that is not negative.
Number sine(const Number& size, int quarters) {
  const Number angle = cast(size, DType::Float64);
  const auto narrowed = [&](const Reduced& wide) {
    const DType integer = is_single(size) ? DType::Int32 : DType::Int64;
    return std::pair(cast(bits_of(wide.shifted), integer), cast(wide.r, size.dtype()));
  };
  const auto near = narrowed(reduce_near(angle, is_single(size)));
  Variable turns(near.first);
  Variable rest(near.second);
  const Number is_far = size >= far_from;
  if_any(is_far, [&] {
    const auto far = narrowed(reduce_far(angle, is_single(size)));
    turns.set_where(is_far, far.first);
    rest.set_where(is_far, far.second);
  });

  const Number quadrant = turns.get() + quarters;
  const Number r = rest.get();
  const Number square = r * r;
  const Number sin_r = mul_add(sin_tail(square), square * r, r);
  const Number cos_r = mul_add(cos_tail(square), square, 1);
  // The quadrant's second bit becomes the sign bit.
  const Number sign = float_of(quadrant << (8 * size_of(size.dtype()) - 2));
  return flip_sign(select(equal(quadrant & 1, 0), sin_r, cos_r), sign);
}

}  // namespace

Number sin(const Number& x) { return flip_sign(sine(abs(x), 0), x); }

Number cos(const Number& x) { return sine(abs(x), 1); }

// Past 1, atan(x) = pi/2 - atan(1 / x).
Number atan(const Number& x) {
  const Number size = abs(x);
  const Number is_steep = size > 1;
  const Number t = select(is_steep, 1 / size, size);
  const Number square = t * t;
  const Number angle = mul_add(atan_tail(square), square * t, t);
  return flip_sign(select(is_steep, quarter_turn - angle, angle), x);
}

}  // namespace tg::math
