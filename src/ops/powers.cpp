// Powers, roots, exponentials and logarithms.
#include <cfloat>
#include <cmath>
#include <numbers>

#include "ops/ops.h"
#include "ops/pointwise.h"

namespace tg::ops {

namespace {

// Unlike the decomposition's, it needs no division.
Node rsqrt_gradient(const Node& y, const Node& dy, size_t) {
  return dy * number(-0.5) * (y * y * y);
}
const Composite rsqrt_composite("rsqrt", rsqrt_gradient);

Node log10_gradient(const Node& y, const Node& dy, size_t) {
  return dy * number(std::numbers::log10e) / y.source(1);
}
const Composite log10_composite("log10", log10_gradient);

// People count digits with this, so powers of ten give whole numbers.
Node float_log10(const Node& x) {
  const Node estimate = log(x) * number(std::numbers::log10e);
  const Node whole = round(estimate);
  // A denormal may be the nearest float to a power, and yet far from it.
  const Node is_normal = ge(x, number(x.dtype() == DType::Float32 ? FLT_MIN : DBL_MIN));
  const Node is_power = bitwise_and(is_normal, eq(pow(number(10), whole), x));
  return log10_composite(where(is_power, whole, estimate), {x});
}

Node logaddexp_gradient(const Node& y, const Node& dy, size_t input) {
  return dy * sigmoid(y.source(1 + input) - y.source(2 - input));
}
const Composite logaddexp_composite("logaddexp", logaddexp_gradient, has_inputs<2>);

Node float_logaddexp(const Node& a, const Node& b) {
  // Equal infinities have no difference.
  const Node distance = where(eq(a, b), number(0), abs(a - b));
  return logaddexp_composite(maximum(a, b) + log1p(exp(neg(distance))), {a, b});
}

// Squares and multiplies, once for each bit of the exponent, which keeps its own dtype so that it
// does not wrap. A constant exponent folds to the multiplications that it needs.
Node integer_pow(const Node& a, const Node& b, DType dtype) {
  const Shape shape = broadcast_shapes(a.shape(), b.shape());
  const Node base = conform(a, dtype, shape);
  const Node exponent = conform(b, is_integer(b.dtype()) ? b.dtype() : DType::UInt8, shape);
  const int bits = 8 * size_of(exponent.dtype()) - (is_signed(exponent.dtype()) ? 1 : 0);
  Node result = prim::like(base, 1);
  Node factor = base;
  for (int bit = 0; bit < bits; ++bit) {
    const Node mask = constant(Scalar::from_int(exponent.dtype(), int64_t{1} << bit), shape);
    result = where(cast(bitwise_and(exponent, mask), DType::Bool), result * factor, result);
    factor = factor * factor;
  }
  // The sign bit changes no parity, so 1 and -1 are right already.
  const Node is_fraction = bitwise_and(lt(exponent, integer(0)), ne(abs(base), integer(1)));
  return where(is_fraction, integer(0), result);
}

}  // namespace

Node square(const Node& x) {
  const Node value = x.dtype() == DType::Bool ? cast(x, DType::Int32) : x;
  return value * value;
}

Node sqrt(const Node& x) { return float_function(x, Op::Sqrt); }

Node rsqrt(const Node& x) {
  return float_function(x, [](const Node& v) { return rsqrt_composite(reciprocal(sqrt(v)), {v}); });
}

Node reciprocal(const Node& x) { return number(1) / x; }

Node pow(const Node& a, const Node& b) {
  const DType dtype = result_dtype(a, b);
  refuse_bool(dtype);
  if (!is_float(dtype)) return integer_pow(a, b, dtype);
  Node power = arithmetic(dtype, primitive(Op::Pow), a, b);
  if (is_weak(a) || !is_weak(b)) return power;
  // PyTorch takes the numbers 0.5 and -0.5 for square roots. Unlike C's pow, those keep the sign of
  // a zero, and -infinity has none.
  const Node base = detach(cast(a, dtype));
  const Node correction = where(isneginf(base), number(NAN), copysign(number(1), base));
  return power * where(eq(b * b, number(0.25)), correction, number(1));
}

Node exp(const Node& x) { return float_function(x, Op::Exp); }

Node exp2(const Node& x) { return float_function(x, Op::Exp2); }

Node expm1(const Node& x) { return float_function(x, Op::Expm1); }

Node log(const Node& x) { return float_function(x, Op::Log); }

Node log2(const Node& x) { return float_function(x, Op::Log2); }

Node log10(const Node& x) { return float_function(x, float_log10); }

Node log1p(const Node& x) { return float_function(x, Op::Log1p); }

Node logaddexp(const Node& a, const Node& b) {
  return pointwise(floating(result_dtype(a, b)), float_logaddexp, a, b);
}

Node erf(const Node& x) { return float_function(x, Op::Erf); }

}  // namespace tg::ops
