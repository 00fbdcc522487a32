// Basic arithmetic and selection.
#include <algorithm>
#include <cmath>
#include <tuple>

#include "base/error.h"
#include "ops/ops.h"
#include "ops/pointwise.h"

namespace tg::ops {

namespace {

// result_dtype's rule for more than two operands, of which some may be null.
DType common_dtype(Nodes operands) {
  std::erase(operands, Node());
  const auto standing = [](const Node& x) {
    return std::tuple(kind_of(x.dtype()), x.rank() > 0, !is_weak(x));
  };
  const Node leader = std::ranges::max(operands, {}, standing);
  DType dtype = leader.dtype();
  for (const Node& x : operands) {
    if (standing(x) == standing(leader)) dtype = promote(dtype, x.dtype());
  }
  return dtype;
}

// The nearest value of the dtype. A weak integer that wrapped would bound the wrong values.
Node saturated(const Node& bound, DType dtype) {
  if (!is_weak(bound) || !is_integer(dtype)) return cast(bound, dtype);
  const int64_t highest = dtype == DType::UInt64 ? INT64_MAX : Scalar::highest(dtype).bits;
  return minimum(maximum(bound, integer(Scalar::lowest(dtype).bits)), integer(highest));
}

// Unlike with maximum and minimum, an x that ties with a bound gets the whole gradient.
Node clamp_gradient(const Node& y, const Node& dy, size_t input) {
  const Node& x = y.source(1);
  const Node& low = y.source(2);
  const Node& high = y.source(3);
  if (input == 0) return prim::keep_where(bitwise_and(le(low, x), le(x, high)), dy);
  if (input == 1) {
    // An absent upper bound must not tie with an infinite lower one.
    const bool unbounded = high == prim::like(high, INFINITY);
    return prim::keep_where(unbounded ? lt(x, low) : bitwise_and(lt(x, low), lt(low, high)), dy);
  }
  return prim::keep_where(bitwise_or(lt(high, x), lt(high, low)), dy);
}
const Composite clamp_composite("clamp", clamp_gradient, has_inputs<3>);

}  // namespace

Node add(const Node& a, const Node& b) {
  return arithmetic(result_dtype(a, b), primitive(Op::Add), a, b);
}

Node sub(const Node& a, const Node& b) {
  refuse_bool(a.dtype());
  refuse_bool(b.dtype());
  return arithmetic(result_dtype(a, b), primitive(Op::Sub), a, b);
}

Node mul(const Node& a, const Node& b) {
  return arithmetic(result_dtype(a, b), primitive(Op::Mul), a, b);
}

Node neg(const Node& x) {
  refuse_bool(x.dtype());
  if (is_weak(x)) return weak_result(prim::unary(Op::Neg, x.source(0)));
  return prim::unary(Op::Neg, x);
}

Node maximum(const Node& a, const Node& b) {
  const DType dtype = result_dtype(a, b);
  return arithmetic(dtype, primitive(dtype == DType::Bool ? Op::Or : Op::Max), a, b);
}

Node minimum(const Node& a, const Node& b) {
  const DType dtype = result_dtype(a, b);
  return arithmetic(dtype, primitive(dtype == DType::Bool ? Op::And : Op::Min), a, b);
}

Node clamp(const Node& x, const Node& low, const Node& high) {
  if (!low && !high) fail(Code::Argument, "needs a lower bound, an upper bound or both");
  const DType dtype = common_dtype({x, low, high});
  const auto build = [](const Node& value, const Node& least, const Node& most) {
    return clamp_composite(minimum(maximum(value, least), most), {value, least, most});
  };
  return pointwise(dtype, build, x, low ? saturated(low, dtype) : constant(Scalar::lowest(dtype)),
                   high ? saturated(high, dtype) : constant(Scalar::highest(dtype)));
}

Node lerp(const Node& start, const Node& end, const Node& weight) {
  // Measuring from the nearer end makes both ends exact.
  const auto build = [](const Node& from, const Node& to, const Node& w) {
    const Node near_start = lt(abs(w), number(0.5));
    return where(near_start, from, to) + where(near_start, w, w - number(1)) * (to - from);
  };
  return pointwise(floating(common_dtype({start, end, weight})), build, start, end, weight);
}

Node where(const Node& condition, const Node& a, const Node& b) {
  require_bool(condition.dtype(), "the condition");
  const DType dtype = result_dtype(a, b);
  const Shape shape = broadcast_shapes(condition.shape(), broadcast_shapes(a.shape(), b.shape()));
  return prim::where(prim::broadcast(condition, shape), conform(a, dtype, shape),
                     conform(b, dtype, shape));
}

Node cast(const Node& x, DType dtype) { return prim::cast(x, dtype); }

}  // namespace tg::ops
