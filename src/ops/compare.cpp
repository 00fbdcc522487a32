// Comparisons. Those of integers are exact, where arithmetic on the same operands would wrap.
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"
#include "ops/shapes.h"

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

}  // namespace tg::ops
