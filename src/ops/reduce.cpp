// Sums, extremes and their positions.
#include "ops/reduce.h"

#include "base/error.h"
#include "ir/check.h"
#include "ir/variable.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

// An axis that only some values of its variables leave empty is checked when the result is
// computed.
Node refuse_empty(Node reduced, const Node& x, const Ints& axes) {
  for (const int64_t axis : axes) {
    const Sym& size = x.dim(axis);
    if (always_le(1, size)) continue;
    if (known_value(size) == 0) {
      fail(Code::Shape, "axis ", axis, " of ", x.shape(), " is empty, so it has no extreme value");
    }
    const Node filled = prim::broadcast(gt(size_value(size), integer(0)), reduced.shape());
    reduced = checked(reduced, filled, Check::Filled);
  }
  return reduced;
}

// A half type can hold neither a running sum nor the count of the ties that share a gradient.
Node reduce_widened(Op reduction, const Node& x, const Ints& axes) {
  const Node wide = prim::cast(x, working_dtype(x.dtype()));
  return prim::cast(prim::reduce(reduction, wide, axes), x.dtype());
}

Node total(Op reduction, const Node& x, const Axes& axes, bool keepdim) {
  const Ints resolved = resolve_axes(x, axes);
  const Node reduced = reduce_widened(reduction, prim::cast(x, sum_dtype(x.dtype())), resolved);
  return drop_unless_kept(reduced, resolved, keepdim);
}

Node extreme(Op reduction, const Node& x, const Axes& axes, bool keepdim) {
  const Ints resolved = resolve_axes(x, axes);
  const Node reduced = refuse_empty(reduce_widened(reduction, x, resolved), x, resolved);
  return drop_unless_kept(reduced, resolved, keepdim);
}

Node first_extreme(Op reduction, const Node& x, int axis, bool keepdim) {
  const Ints axes = resolve_axes(x, Ints{axis});
  if (axes.empty()) return prim::zeros({}, DType::Int32);
  const DType dtype = index_dtype(x.dim(axes[0]));
  const Node index = prim::cast(prim::iota(x.shape(), static_cast<int>(axes[0])), dtype);
  const Node candidates = prim::where(prim::attains(x, prim::spread(reduction, x, axes)), index,
                                      constant(Scalar::highest(dtype), x.shape()));
  const Node first = refuse_empty(prim::reduce(Op::Min, candidates, axes), x, axes);
  return drop_unless_kept(first, axes, keepdim);
}

// Unlike an extreme, it has an answer for no elements.
Node truth(Op reduction, const Node& x, const Axes& axes, bool keepdim) {
  const Ints resolved = resolve_axes(x, axes);
  const Node reduced = prim::reduce(reduction, prim::cast(x, DType::Bool), resolved);
  return drop_unless_kept(reduced, resolved, keepdim);
}

}  // namespace

Ints resolve_axes(const Node& x, const Axes& axes) {
  return axes ? distinct_axes(*axes, x.rank()) : axis_range(0, x.rank());
}

Sym count_along(const Node& x, const Ints& axes) {
  Sym count = 1;
  for (const int64_t axis : axes) count = count * x.dim(axis);
  return count;
}

Node drop_unless_kept(const Node& reduced, const Ints& axes, bool keepdim) {
  return keepdim ? reduced : prim::reshape(reduced, without_axes(reduced.shape(), axes));
}

DType sum_dtype(DType dtype) {
  if (is_float(dtype) || size_of(dtype) >= size_of(DType::Int32)) return dtype;
  return is_unsigned(dtype) ? DType::UInt32 : DType::Int32;
}

Node sum(const Node& x, const Axes& axes, bool keepdim) { return total(Op::Add, x, axes, keepdim); }

Node prod(const Node& x, const Axes& axes, bool keepdim) {
  return total(Op::Mul, x, axes, keepdim);
}

Node mean(const Node& x, const Axes& axes, bool keepdim) {
  const Node count = size_value(count_along(x, resolve_axes(x, axes)));
  return prim::cast(sum(widened(x), axes, keepdim) / count, floating(x.dtype()));
}

Node max(const Node& x, const Axes& axes, bool keepdim) {
  return extreme(Op::Max, x, axes, keepdim);
}

Node min(const Node& x, const Axes& axes, bool keepdim) {
  return extreme(Op::Min, x, axes, keepdim);
}

Node any(const Node& x, const Axes& axes, bool keepdim) { return truth(Op::Max, x, axes, keepdim); }

Node all(const Node& x, const Axes& axes, bool keepdim) { return truth(Op::Min, x, axes, keepdim); }

Node argmax(const Node& x, int axis, bool keepdim) {
  return first_extreme(Op::Max, x, axis, keepdim);
}

Node argmin(const Node& x, int axis, bool keepdim) {
  return first_extreme(Op::Min, x, axis, keepdim);
}

}  // namespace tg::ops
