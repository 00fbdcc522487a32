// Softmax and its logarithm.
#include "ops/composite.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"
#include "ops/shapes.h"

namespace tg::ops {

namespace {

// The one axis as a list, which is empty for a scalar.
Ints checked_axes(const Node& x, int axis) {
  require_float(x.dtype(), "the input");
  const int resolved = resolve_axis_or_scalar(axis, x.rank());
  return x.rank() == 0 ? Ints{} : Ints{resolved};
}

// Shifting by the maximum keeps exp from overflowing and leaves the result unchanged.
Node shifted(const Node& x, const Ints& axes) {
  return prim::binary(Op::Sub, x, prim::spread(Op::Max, x, axes));
}

Node softmax_gradient(const Node& y, const Node& dy, size_t) {
  return y * (dy - prim::reduce(Op::Add, dy * y, y.args()));
}
const Composite softmax_composite("softmax", softmax_gradient);

Node log_softmax_gradient(const Node& y, const Node& dy, size_t) {
  return dy - exp(y) * prim::reduce(Op::Add, dy, y.args());
}
const Composite log_softmax_composite("log_softmax", log_softmax_gradient);

}  // namespace

Node softmax(const Node& x, int axis) {
  const Ints axes = checked_axes(x, axis);
  if (numel(x.shape()) == 0) return x;
  const Node powers = exp(shifted(x, axes));
  return softmax_composite(powers / prim::reduce(Op::Add, powers, axes), {x}, axes);
}

Node log_softmax(const Node& x, int axis) {
  const Ints axes = checked_axes(x, axis);
  if (numel(x.shape()) == 0) return x;
  const Node logits = shifted(x, axes);
  return log_softmax_composite(logits - log(prim::reduce(Op::Add, exp(logits), axes)), {x}, axes);
}

}  // namespace tg::ops
