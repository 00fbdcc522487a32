// The circular and hyperbolic functions. Those that are no primitives are written so that nothing
// cancels, and nothing overflows before the result does.
#include <numbers>

#include "ops/ops.h"
#include "ops/pointwise.h"

namespace tg::ops {

namespace {

// Past this, exp(-x) and 1 vanish beside exp(x), even in float64.
constexpr double exponential_from = 40;
// Past this, 1 vanishes beside x even in float64. Its square still fits in float32.
constexpr double logarithmic_from = 1e18;

Node one_minus_square(const Node& x) { return (number(1) - x) * (number(1) + x); }

Node asin_gradient(const Node& y, const Node& dy, size_t) {
  return dy * rsqrt(one_minus_square(y.source(1)));
}
const Composite asin_composite("asin", asin_gradient);

Node float_asin(const Node& x) { return asin_composite(atan(x / sqrt(one_minus_square(x))), {x}); }

Node acos_gradient(const Node& y, const Node& dy, size_t) { return asin_gradient(y, neg(dy), 0); }
const Composite acos_composite("acos", acos_gradient);

Node float_acos(const Node& x) {
  return acos_composite(number(2) * atan(sqrt((number(1) - x) / (number(1) + x))), {x});
}

// exp(|x|) / 2 can fit where exp(|x|) does not, so a large one is built from exp(|x| / 2). `near`
// makes the result for a small one from the value of `exponential`.
template <class Near>
Node hyperbolic(const Node& x, Op exponential, const Near& near) {
  const Node half = number(0.5);
  const Node size = abs(x);
  const Node large = gt(size, number(2 * exponential_from));
  const Node e = prim::unary(exponential, where(large, size * half, size));
  return where(large, e * half * e, near(e) * half);
}

Node sinh_gradient(const Node& y, const Node& dy, size_t) { return dy * cosh(y.source(1)); }
const Composite sinh_composite("sinh", sinh_gradient);

Node float_sinh(const Node& x) {
  const auto near = [](const Node& e) { return e + e / (e + number(1)); };
  return sinh_composite(copysign(hyperbolic(x, Op::Expm1, near), x), {x});
}

Node cosh_gradient(const Node& y, const Node& dy, size_t) { return dy * sinh(y.source(1)); }
const Composite cosh_composite("cosh", cosh_gradient);

Node float_cosh(const Node& x) {
  const auto near = [](const Node& e) { return e + reciprocal(e); };
  return cosh_composite(hyperbolic(x, Op::Exp, near), {x});
}

// log(1 + excess), where 1 + excess tends to 2x and may overflow on the way.
Node inverse_hyperbolic(const Node& x, const Node& excess) {
  const Node large = gt(x, number(logarithmic_from));
  const Node result = log1p(where(large, x, excess));
  return where(large, result + number(std::numbers::ln2), result);
}

Node asinh_gradient(const Node& y, const Node& dy, size_t) {
  return dy * rsqrt(square(y.source(1)) + number(1));
}
const Composite asinh_composite("asinh", asinh_gradient);

Node float_asinh(const Node& x) {
  const Node size = abs(x);
  const Node excess = size + square(x) / (number(1) + sqrt(square(x) + number(1)));
  return asinh_composite(copysign(inverse_hyperbolic(size, excess), x), {x});
}

Node acosh_gradient(const Node& y, const Node& dy, size_t) {
  return dy * rsqrt(number(0) - one_minus_square(y.source(1)));
}
const Composite acosh_composite("acosh", acosh_gradient);

Node float_acosh(const Node& x) {
  const Node above = x - number(1);
  // Two roots, since the product of two negative numbers would have one.
  return acosh_composite(inverse_hyperbolic(x, above + sqrt(above) * sqrt(x + number(1))), {x});
}

Node atanh_gradient(const Node& y, const Node& dy, size_t) {
  return dy / one_minus_square(y.source(1));
}
const Composite atanh_composite("atanh", atanh_gradient);

Node float_atanh(const Node& x) {
  const Node size = abs(x);
  const Node twice = log1p((size + size) / (number(1) - size));
  return atanh_composite(copysign(twice * number(0.5), x), {x});
}

}  // namespace

Node sin(const Node& x) { return float_function(x, Op::Sin); }

Node cos(const Node& x) { return float_function(x, Op::Cos); }

Node tan(const Node& x) {
  return float_function(x, [](const Node& angle) { return sin(angle) / cos(angle); });
}

Node asin(const Node& x) { return float_function(x, float_asin); }

Node acos(const Node& x) { return float_function(x, float_acos); }

Node atan(const Node& x) { return float_function(x, Op::Atan); }

Node sinh(const Node& x) { return float_function(x, float_sinh); }

Node cosh(const Node& x) { return float_function(x, float_cosh); }

Node tanh(const Node& x) { return float_function(x, Op::Tanh); }

Node asinh(const Node& x) { return float_function(x, float_asinh); }

Node acosh(const Node& x) { return float_function(x, float_acosh); }

Node atanh(const Node& x) { return float_function(x, float_atanh); }

}  // namespace tg::ops
