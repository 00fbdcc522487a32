// Signs, magnitudes and whole parts.
#include "ops/ops.h"
#include "ops/pointwise.h"

namespace tg::ops {

namespace {

// x is float32 or float64. Its sign is the highest bit of the result.
Node bits_of(const Node& x) {
  return bitcast(x, x.dtype() == DType::Float64 ? DType::Int64 : DType::Int32);
}

Node magnitude_bits(const Node& x) {
  const Node bits = bits_of(x);
  return bitwise_and(bits, constant(Scalar::highest(bits.dtype())));
}

Node abs_gradient(const Node& y, const Node& dy, size_t) { return dy * sign(y.source(1)); }
const Composite abs_composite("abs", abs_gradient);

Node float_abs(const Node& x) { return abs_composite(bitcast(magnitude_bits(x), x.dtype()), {x}); }

Node copysign_gradient(const Node& y, const Node& dy, size_t input) {
  return input == 0 ? dy * (sign(y.source(1)) * sign(y)) : prim::like(dy, 0);
}
const Composite copysign_composite("copysign", copysign_gradient, has_inputs<2>);

Node float_copysign(const Node& a, const Node& b) {
  const Node sign_bit = bitwise_xor(bits_of(b), magnitude_bits(b));
  return copysign_composite(bitcast(bitwise_or(magnitude_bits(a), sign_bit), a.dtype()), {a, b});
}

Node rounded(const Node& x, Op op) {
  return is_float(x.dtype()) ? float_function(x, op) : strong(x);
}

}  // namespace

Node abs(const Node& x) {
  if (is_float(x.dtype())) return float_function(x, float_abs);
  return is_signed(x.dtype()) ? maximum(x, neg(x)) : x;
}

Node sign(const Node& x) {
  if (x.dtype() == DType::Bool) return x;
  const Node value = strong(x);
  const Node zero = prim::like(value, 0);
  return stepwise(cast(gt(value, zero), x.dtype()) - cast(lt(value, zero), x.dtype()), {value});
}

Node copysign(const Node& a, const Node& b) {
  return pointwise(floating(result_dtype(a, b)), float_copysign, a, b);
}

Node floor(const Node& x) { return rounded(x, Op::Floor); }

Node round(const Node& x) { return rounded(x, Op::Round); }

Node ceil(const Node& x) { return is_float(x.dtype()) ? neg(floor(neg(x))) : strong(x); }

Node trunc(const Node& x) {
  return is_float(x.dtype()) ? where(lt(x, number(0)), ceil(x), floor(x)) : strong(x);
}

}  // namespace tg::ops
