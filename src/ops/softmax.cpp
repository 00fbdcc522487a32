// Softmax and its relatives.
#include "ops/composite.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

// The one axis as a list, which is empty for a scalar.
Ints checked_axes(const Node& x, int axis) {
  require_float(x.dtype(), "the input");
  return resolve_axes(x, Ints{axis});
}

// Shifting by the maximum keeps exp from overflowing and leaves the result unchanged.
Node shifted(const Node& x, const Ints& axes) {
  return prim::binary(Op::Sub, x, prim::spread(Op::Max, x, axes));
}

Node softmax_gradient(const Node& y, const Node& dy, size_t) {
  return y * (dy - prim::reduce(Op::Add, dy * y, y.args()));
}
const Composite softmax_composite("softmax", softmax_gradient);
const Composite safe_softmax_composite("safe_softmax", softmax_gradient);

Node log_softmax_gradient(const Node& y, const Node& dy, size_t) {
  return dy - exp(y) * prim::reduce(Op::Add, dy, y.args());
}
const Composite log_softmax_composite("log_softmax", log_softmax_gradient);

}  // namespace

Node softmax(const Node& x, int axis) {
  const Ints axes = checked_axes(x, axis);
  if (numel(x.shape()) == 0) return x;
  const Node wide = widened(x);
  const Node powers = exp(shifted(wide, axes));
  const Node shares = powers * (number(1) / prim::reduce(Op::Add, powers, axes));
  return prim::cast(softmax_composite(shares, {wide}, axes), x.dtype());
}

Node safe_softmax(const Node& x) {
  const Ints axes = {x.rank() - 1};
  const Node largest = prim::reduce(Op::Max, x, axes);
  const Node powers = exp(x - where(isneginf(largest), number(0), largest));
  // The largest element adds 1, so only a total of 0 is raised.
  const Node total = maximum(prim::reduce(Op::Add, powers, axes), number(1));
  return safe_softmax_composite(powers * (number(1) / total), {x}, axes);
}

Node log_softmax(const Node& x, int axis) {
  const Ints axes = checked_axes(x, axis);
  if (numel(x.shape()) == 0) return x;
  const Node wide = widened(x);
  const Node logits = shifted(wide, axes);
  const Node logarithms = logits - log(prim::reduce(Op::Add, exp(logits), axes));
  return prim::cast(log_softmax_composite(logarithms, {wide}, axes), x.dtype());
}

Node softmin(const Node& x, int axis) {
  require_float(x.dtype(), "the input");
  return softmax(neg(x), axis);
}

Node logsumexp(const Node& x, const Axes& axes, bool keepdim) {
  const Ints resolved = resolve_axes(x, axes);
  const Node wide = widened(x);
  const Node peak = detach(prim::reduce(Op::Max, wide, resolved));
  // Shifting by an infinity would turn that infinity into NaN.
  const Node shift = prim::keep_where(isfinite(peak), peak);
  const Node result = log(prim::reduce(Op::Add, exp(wide - shift), resolved)) + shift;
  return drop_unless_kept(prim::cast(result, floating(x.dtype())), resolved, keepdim);
}

}  // namespace tg::ops
