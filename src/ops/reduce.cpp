// Sums, extremes and their positions.
#include <algorithm>

#include "base/error.h"
#include "ir/variable.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"
#include "ops/shapes.h"

namespace tg::ops {

namespace {

// In ascending order.
Ints resolve_axes(const Node& x, const Axes& axes) {
  if (!axes) return axis_range(0, x.rank());
  Ints resolved;
  for (const int64_t axis : *axes) resolved.push_back(resolve_axis_or_scalar(axis, x.rank()));
  std::ranges::sort(resolved);
  if (const auto twice = std::ranges::adjacent_find(resolved); twice != resolved.end()) {
    fail(Code::Shape, "axis ", *twice, " is named twice");
  }
  if (x.rank() == 0) resolved.clear();
  return resolved;
}

Node drop_unless_kept(const Node& reduced, const Ints& axes, bool keepdim) {
  return keepdim ? reduced : prim::reshape(reduced, without_axes(reduced.shape(), axes));
}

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
    reduced = prim::binary(Op::Checked, reduced, filled);
  }
  return reduced;
}

Node extreme(Op reduction, const Node& x, const Axes& axes, bool keepdim) {
  const Ints resolved = resolve_axes(x, axes);
  const Node reduced = refuse_empty(prim::reduce(reduction, x, resolved), x, resolved);
  return drop_unless_kept(reduced, resolved, keepdim);
}

DType sum_dtype(DType dtype) {
  if (size_of(dtype) >= size_of(DType::Int32)) return dtype;
  return is_unsigned(dtype) ? DType::UInt32 : DType::Int32;
}

}  // namespace

Node sum(const Node& x, const Axes& axes, bool keepdim) {
  const Ints resolved = resolve_axes(x, axes);
  const Node total = prim::reduce(Op::Add, prim::cast(x, sum_dtype(x.dtype())), resolved);
  return drop_unless_kept(total, resolved, keepdim);
}

Node mean(const Node& x, const Axes& axes, bool keepdim) {
  Sym count = 1;
  for (const int64_t axis : resolve_axes(x, axes)) count = count * x.dim(axis);
  return sum(prim::cast(x, floating(x.dtype())), axes, keepdim) / size_value(count);
}

Node max(const Node& x, const Axes& axes, bool keepdim) {
  return extreme(Op::Max, x, axes, keepdim);
}

Node min(const Node& x, const Axes& axes, bool keepdim) {
  return extreme(Op::Min, x, axes, keepdim);
}

Node argmax(const Node& x, int axis, bool keepdim) {
  const Ints axes = resolve_axes(x, Ints{axis});
  if (axes.empty()) return prim::zeros({}, DType::Int32);
  const DType dtype = index_dtype(x.dim(axes[0]));
  const Node index = prim::cast(prim::iota(x.shape(), static_cast<int>(axes[0])), dtype);
  const Node candidates = prim::where(prim::attains(x, prim::spread(Op::Max, x, axes)), index,
                                      constant(Scalar::highest(dtype), x.shape()));
  const Node first = refuse_empty(prim::reduce(Op::Min, candidates, axes), x, axes);
  return drop_unless_kept(first, axes, keepdim);
}

}  // namespace tg::ops
