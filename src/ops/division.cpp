// Quotients and remainders. For integers the primitives round down, and for floats Fmod truncates;
// each kind gets the other rounding by a correction.
#include "ops/ops.h"
#include "ops/pointwise.h"

namespace tg::ops {

namespace {

DType number_dtype(const Node& a, const Node& b) {
  const DType dtype = result_dtype(a, b);
  refuse_bool(dtype);
  return dtype;
}

// Whether the quotient is negative and not whole, so that the two roundings differ. `rest` is
// either remainder.
Node roundings_differ(const Node& a, const Node& b, const Node& rest) {
  const Node zero = prim::like(a, 0);
  return bitwise_and(ne(rest, zero), ne(lt(a, zero), lt(b, zero)));
}

// From the exact remainder, since a / b may round up to a whole number, as 1 / 0.1 does.
Node float_floor_div(const Node& a, const Node& b) {
  const Node rest = prim::binary(Op::Fmod, a, b);
  const Node truncated = copysign(round((a - rest) / b), a / b);
  const Node floored = where(roundings_differ(a, b, rest), truncated - number(1), truncated);
  return stepwise(where(eq(b, number(0)), a / b, floored), {a, b});
}

Node mod_gradient(const Node& y, const Node& dy, size_t input) {
  return input == 0 ? dy : neg(dy) * float_floor_div(y.source(1), y.source(2));
}
const Composite mod_composite("mod", mod_gradient, has_inputs<2>);

Node float_mod(const Node& a, const Node& b) {
  const Node rest = prim::binary(Op::Fmod, a, b);
  return mod_composite(where(roundings_differ(a, b, rest), rest + b, rest), {a, b});
}

Node float_trunc_div(const Node& a, const Node& b) { return stepwise(trunc(a / b), {a, b}); }

Node integer_trunc_div(const Node& a, const Node& b) {
  const Node floored = prim::binary(Op::FloorDiv, a, b);
  return floored + cast(roundings_differ(a, b, prim::binary(Op::Mod, a, b)), a.dtype());
}

Node integer_fmod(const Node& a, const Node& b) {
  const Node rest = prim::binary(Op::Mod, a, b);
  return where(roundings_differ(a, b, rest), rest - b, rest);
}

}  // namespace

Node div(const Node& a, const Node& b) {
  return arithmetic(floating(result_dtype(a, b)), primitive(Op::Div), a, b);
}

Node floor_div(const Node& a, const Node& b) {
  const DType dtype = number_dtype(a, b);
  if (is_float(dtype)) return arithmetic(dtype, float_floor_div, a, b);
  return arithmetic(dtype, primitive(Op::FloorDiv), a, b);
}

Node mod(const Node& a, const Node& b) {
  const DType dtype = number_dtype(a, b);
  if (is_float(dtype)) return arithmetic(dtype, float_mod, a, b);
  return arithmetic(dtype, primitive(Op::Mod), a, b);
}

Node trunc_div(const Node& a, const Node& b) {
  const DType dtype = number_dtype(a, b);
  if (is_float(dtype)) return arithmetic(dtype, float_trunc_div, a, b);
  return pointwise(dtype, integer_trunc_div, a, b);
}

Node fmod(const Node& a, const Node& b) {
  const DType dtype = number_dtype(a, b);
  if (is_float(dtype)) return arithmetic(dtype, primitive(Op::Fmod), a, b);
  return pointwise(dtype, integer_fmod, a, b);
}

}  // namespace tg::ops
