#include "codegen/vector_math.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "base/error.h"
#include "ir/traverse.h"

namespace tg {
namespace {

struct Format {
  DType real;
  DType bits;
  int fraction_bits;
  int bias;
  // Past these, exp is 0 and infinity.
  double underflow;
  double overflow;
  // The terms of each series, after which the next is under half a unit in the last place.
  int exp_terms;
  int log_terms;
  // The leading bits of log(2), so few that any exponent times them is exact.
  int ln2_bits;
};

constexpr Format binary32 = {DType::Float32, DType::Int32, 23, 127, -104, 89, 8, 4, 15};
constexpr Format binary64 = {DType::Float64, DType::Int64, 52, 1023, -746, 710, 14, 10, 40};

Node apply(Op op, const Node& a, const Node& b) { return elementwise(op, {a, b}); }
Node choose(const Node& test, const Node& a, const Node& b) {
  return elementwise(Op::Where, {test, a, b});
}
Node mul_add(const Node& a, const Node& b, const Node& c) {
  return elementwise(Op::MulAdd, {a, b, c});
}

class Math {
 public:
  explicit Math(const Format& format)
      : format_(format),
        ln2_high_(std::ldexp(std::floor(std::ldexp(std::numbers::ln2, format.ln2_bits)),
                             -format.ln2_bits)),
        // The second term is what the double nearest to log(2) lacks.
        ln2_low_((std::numbers::ln2 - ln2_high_) + 2.3190468138462996e-17) {}

  // exp(x) = 2^n * exp(r), where n is the integer nearest to x / log(2).
  Node exp(const Node& x) const {
    // Feeding 0 through where the result is 0 avoids the slow arithmetic of denormals.
    const Node tiny = apply(Op::Lt, x, real(format_.underflow));
    const Node limit = real(format_.overflow);
    const Node held = choose(tiny, real(0), choose(apply(Op::Lt, limit, x), limit, x));
    // Adding this leaves the nearest integer in the lowest bits.
    const Node rounder = real(std::ldexp(1.5, format_.fraction_bits));
    const Node shifted = mul_add(held, real(std::numbers::log2e), rounder);
    const Node n = apply(Op::Sub, shifted, rounder);
    const Node r = mul_add(n, real(-ln2_low_), mul_add(n, real(-ln2_high_), held));
    Node sum;
    for (int power = format_.exp_terms - 1; power >= 0; --power) {
      double factorial = 1;
      for (int factor = 2; factor <= power; ++factor) factorial *= factor;
      sum = sum ? mul_add(sum, r, real(1 / factorial)) : real(1 / factorial);
    }
    // 2^n comes in two halves, since it may itself be out of range when the result is not.
    const Node exponent = apply(Op::Sub, bits_of(shifted), bits_of(rounder));
    const Node half = apply(Op::Shr, exponent, integer(1));
    const Node scaled =
        apply(Op::Mul, apply(Op::Mul, sum, two_to(half)), two_to(apply(Op::Sub, exponent, half)));
    return choose(tiny, real(0), scaled);
  }

  // log(x) = n * log(2) + log(1 + f), with 1 + f between sqrt(1/2) and sqrt(2). For s = f / (2 +
  // f), log(1 + f) = 2s + 2s^3/3 + 2s^5/5 + ..., and 2s = f - s * f.
  Node log(const Node& x) const {
    const int boost = format_.fraction_bits + 1;
    const Node denormal = apply(Op::Lt, x, real(std::ldexp(1, 1 - format_.bias)));
    const Node bits = bits_of(choose(denormal, apply(Op::Mul, x, real(std::ldexp(1, boost))), x));
    const Node exponent =
        apply(Op::Shr, apply(Op::Sub, bits, bits_of(real(std::numbers::sqrt2 / 2))), fraction());
    const Node mantissa = real_of(apply(Op::Sub, bits, apply(Op::Shl, exponent, fraction())));
    const Node small_exponent = convert(Op::Cast, exponent, DType::Int32);
    const Node n = apply(Op::Sub, convert(Op::Cast, small_exponent, format_.real),
                         choose(denormal, real(boost), real(0)));
    const Node f = apply(Op::Sub, mantissa, real(1));
    const Node s = apply(Op::Div, f, apply(Op::Add, f, real(2)));
    const Node square = apply(Op::Mul, s, s);
    Node series = real(2.0 / (2 * format_.log_terms + 1));
    for (int term = format_.log_terms - 1; term >= 1; --term) {
      series = mul_add(series, square, real(2.0 / (2 * term + 1)));
    }
    const Node rest = mul_add(s, apply(Op::Sub, apply(Op::Mul, series, square), f),
                              apply(Op::Mul, n, real(ln2_low_)));
    const Node result = mul_add(n, real(ln2_high_), apply(Op::Add, f, rest));

    const double infinity = std::numeric_limits<double>::infinity();
    const Node not_positive = choose(apply(Op::Eq, x, real(0)), real(-infinity), real(NAN));
    return choose(apply(Op::Lt, real(0), x), choose(apply(Op::Lt, x, real(infinity)), result, x),
                  not_positive);
  }

 private:
  Node real(double value) const { return constant(Scalar::from_double(format_.real, value)); }
  Node integer(int64_t value) const { return constant(Scalar::from_int(format_.bits, value)); }
  Node fraction() const { return integer(format_.fraction_bits); }
  Node bits_of(const Node& x) const { return convert(Op::Bitcast, x, format_.bits); }
  Node real_of(const Node& x) const { return convert(Op::Bitcast, x, format_.real); }
  Node two_to(const Node& n) const {
    return real_of(apply(Op::Shl, apply(Op::Add, n, integer(format_.bias)), fraction()));
  }

  Format format_;
  double ln2_high_;
  double ln2_low_;
};

}  // namespace

Nodes expand_math(const Nodes& roots) {
  return transform(roots, [](const Node& node) {
    if (node.op() != Op::Exp && node.op() != Op::Log) return node;
    const Math math(node.dtype() == DType::Float64 ? binary64 : binary32);
    return node.op() == Op::Exp ? math.exp(node.source(0)) : math.log(node.source(0));
  });
}

Reg emit_math_function(Builder&, Op op, Reg, Reg) {
  fail(Code::Unsupported, op, " has no generated code");
}

}  // namespace tg
