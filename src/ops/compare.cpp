// Comparisons. Those of integers are exact, where arithmetic on the same operands would wrap.
#include <cmath>

#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

// Whether a cast to an integer or bool dtype keeps every value that x may have.
bool fits(const Node& x, DType dtype) {
  if (is_weak(x) && holds(dtype, x.source(0).range())) return true;
  if (x.dtype() == DType::UInt64) return dtype == DType::UInt64;
  return promote(x.dtype(), dtype) == dtype;
}

// One operand is uint64 and the other signed, so no dtype holds both.
Node compare_across_signs(Op op, const Node& a, const Node& b, const Shape& shape) {
  const bool left_is_signed = is_signed(a.dtype());
  const Node negative = lt(left_is_signed ? a : b, integer(0));
  const bool if_negative = op == Op::Ne || (op != Op::Eq && left_is_signed);
  const Node otherwise =
      prim::binary(op, conform(a, DType::UInt64, shape), conform(b, DType::UInt64, shape));
  return prim::where(prim::broadcast(negative, shape), prim::like(otherwise, if_negative ? 1 : 0),
                     otherwise);
}

Node compare(Op op, const Node& a, const Node& b) {
  const Shape shape = broadcast_shapes(a.shape(), b.shape());
  DType dtype = result_dtype(a, b);
  if (is_float(dtype)) {
    if (is_weak(a) && is_weak(b)) dtype = DType::Float64;
  } else if (!fits(a, dtype) || !fits(b, dtype)) {
    dtype = promote(a.dtype(), b.dtype());
    if (!fits(a, dtype) || !fits(b, dtype)) return compare_across_signs(op, a, b, shape);
  }
  return prim::binary(op, conform(a, dtype, shape), conform(b, dtype, shape));
}

}  // namespace

Node eq(const Node& a, const Node& b) { return compare(Op::Eq, a, b); }

Node ne(const Node& a, const Node& b) { return compare(Op::Ne, a, b); }

Node lt(const Node& a, const Node& b) { return compare(Op::Lt, a, b); }

Node le(const Node& a, const Node& b) { return compare(Op::Le, a, b); }

Node gt(const Node& a, const Node& b) { return compare(Op::Lt, b, a); }

Node ge(const Node& a, const Node& b) { return compare(Op::Le, b, a); }

Node isnan(const Node& x) { return ne(x, x); }

Node isinf(const Node& x) { return isposinf(abs(x)); }

Node isposinf(const Node& x) { return eq(x, number(INFINITY)); }

Node isneginf(const Node& x) { return eq(x, number(-INFINITY)); }

Node isfinite(const Node& x) { return lt(abs(x), number(INFINITY)); }

Node isclose(const Node& a, const Node& b, const Node& rtol, const Node& atol, bool equal_nan) {
  const DType dtype = result_dtype(a, b);
  // The difference of two integers may not fit their dtype.
  const auto measured = [&](const Node& x) {
    return widened(cast(x, is_float(dtype) ? dtype : DType::Float64));
  };
  const Node distance = abs(measured(a) - measured(b));
  const Node near = bitwise_and(isfinite(distance), le(distance, atol + rtol * abs(measured(b))));
  const Node close = bitwise_or(eq(a, b), near);
  return equal_nan ? bitwise_or(close, bitwise_and(isnan(a), isnan(b))) : close;
}

Node allclose(const Node& a, const Node& b, const Node& rtol, const Node& atol, bool equal_nan) {
  const Node close = isclose(a, b, rtol, atol, equal_nan);
  return prim::reshape(prim::reduce(Op::Min, close, axis_range(0, close.rank())), {});
}

}  // namespace tg::ops
