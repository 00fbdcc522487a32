// Arithmetic, selection and functions of one element. Comparisons are in compare.cpp.
#include <cmath>

#include "base/error.h"
#include "ir/rules.h"
#include "ops/composite.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"
#include "ops/shapes.h"

namespace tg::ops {

namespace {

// Folded and in canonical form, so that an integer result can serve as a size.
Node weak_result(const Node& value) { return weak(canonical(fold_constants(value))); }

// Calls `build` on the operands, brought to one shape and dtype.
template <class Build>
Node arithmetic(const Node& a, const Node& b, DType dtype, Build build) {
  if (is_weak(a) && is_weak(b)) {
    const DType wide = is_float(dtype) ? DType::Float64 : DType::Int64;
    return weak_result(build(prim::cast(a, wide), prim::cast(b, wide)));
  }
  if (a.shape() == b.shape()) return build(prim::cast(a, dtype), prim::cast(b, dtype));
  const Shape shape = broadcast_shapes(a.shape(), b.shape());
  return build(conform(a, dtype, shape), conform(b, dtype, shape));
}

Node binary(Op op, const Node& a, const Node& b, DType dtype) {
  return arithmetic(a, b, dtype,
                    [op](const Node& x, const Node& y) { return prim::binary(op, x, y); });
}

Node float_function(Op op, const Node& x) {
  return prim::unary(op, prim::cast(x, floating(x.dtype())));
}

// Differentiating the decomposition would multiply this zero by infinity where the divisor is 0.
Node floor_div_gradient(const Node&, const Node& dy, size_t) { return prim::like(dy, 0); }
const Composite floor_div_composite("floor_div", floor_div_gradient);

Node float_floor_div(const Node& a, const Node& b) {
  const Node zero = prim::like(a, 0);
  const Node guess = prim::unary(Op::Floor, a / b);
  // The quotient may have rounded up to a whole number, as 1 / 0.1 does, which leaves a remainder
  // of the wrong sign. A guess of 0 stays out of the product, since b may be infinite.
  const Node rest = prim::where(eq(guess, zero), a, prim::mul_add(neg(guess), b, a));
  const Node too_large = prim::where(lt(b, zero), gt(rest, zero), lt(rest, zero));
  const Node quotient = prim::where(too_large, guess - number(1), guess);
  // Infinity has no remainder, so PyTorch gives NaN unless it divides by 0.
  const Node infinite = eq(maximum(a, neg(a)), number(INFINITY));
  const Node undefined = prim::binary(Op::And, infinite, ne(b, zero));
  return floor_div_composite(prim::where(undefined, prim::like(a, NAN), quotient), {a, b});
}

// Reading the result instead of the input lets the input be fused away.
Node relu_gradient(const Node& y, const Node& dy, size_t) {
  const Node zero = prim::like(y, 0);
  return prim::where(prim::binary(Op::Le, y, zero), zero, dy);
}
const Composite relu_composite("relu", relu_gradient);

}  // namespace

Node add(const Node& a, const Node& b) { return binary(Op::Add, a, b, result_dtype(a, b)); }

Node sub(const Node& a, const Node& b) {
  refuse_bool(a.dtype());
  refuse_bool(b.dtype());
  return binary(Op::Sub, a, b, result_dtype(a, b));
}

Node mul(const Node& a, const Node& b) { return binary(Op::Mul, a, b, result_dtype(a, b)); }

Node div(const Node& a, const Node& b) {
  return binary(Op::Div, a, b, floating(result_dtype(a, b)));
}

Node floor_div(const Node& a, const Node& b) {
  const DType dtype = result_dtype(a, b);
  refuse_bool(dtype);
  if (is_float(dtype)) return arithmetic(a, b, dtype, float_floor_div);
  return binary(Op::FloorDiv, a, b, dtype);
}

Node maximum(const Node& a, const Node& b) {
  const DType dtype = result_dtype(a, b);
  return binary(dtype == DType::Bool ? Op::Or : Op::Max, a, b, dtype);
}

Node minimum(const Node& a, const Node& b) {
  const DType dtype = result_dtype(a, b);
  return binary(dtype == DType::Bool ? Op::And : Op::Min, a, b, dtype);
}

Node where(const Node& condition, const Node& a, const Node& b) {
  if (condition.dtype() != DType::Bool) {
    fail(Code::DType, "the condition must hold bools, not ", condition.dtype());
  }
  const DType dtype = result_dtype(a, b);
  const Shape shape = broadcast_shapes(condition.shape(), broadcast_shapes(a.shape(), b.shape()));
  return prim::where(prim::broadcast(condition, shape), conform(a, dtype, shape),
                     conform(b, dtype, shape));
}

Node neg(const Node& x) {
  refuse_bool(x.dtype());
  if (is_weak(x)) return weak_result(prim::unary(Op::Neg, x.source(0)));
  return prim::unary(Op::Neg, x);
}

Node exp(const Node& x) { return float_function(Op::Exp, x); }

Node log(const Node& x) { return float_function(Op::Log, x); }

Node sqrt(const Node& x) { return float_function(Op::Sqrt, x); }

Node relu(const Node& x) {
  refuse_bool(x.dtype());
  return relu_composite(prim::binary(Op::Max, x, prim::like(x, 0)), {x});
}

Node cast(const Node& x, DType dtype) { return prim::cast(x, dtype); }

}  // namespace tg::ops
