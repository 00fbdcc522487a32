// Variances and norms.
#include <cmath>

#include "base/error.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

// function(x), but with a gradient of 0 at 0, where a root's slope is infinite.
template <class Function>
Node flat_at_zero(const Node& x, const Function& function) {
  const Node is_zero = eq(x, integer(0));
  return where(is_zero, function(prim::zeros({}, x.dtype())),
               function(where(is_zero, integer(1), x)));
}

Node root(const Node& x) { return flat_at_zero(x, sqrt); }

Node power(const Node& x, const Node& exponent) {
  return flat_at_zero(x, [&](const Node& base) { return pow(base, exponent); });
}

// The variance and the mean, in float64. Long sums are kept in that anyway, and in float32 the
// mean's own rounding would give equal values a spread.
Nodes moments(const Node& x, const Axes& axes, bool keepdim, const Node& correction) {
  const Ints resolved = resolve_axes(x, axes);
  const Node wide = prim::cast(x, DType::Float64);
  const Node centre = mean(wide, resolved, true);
  const Node distance = wide - centre;
  const Node freedom = maximum(size_value(count_along(x, resolved)) - correction, number(0));
  return {sum(distance * distance, resolved, keepdim) / freedom,
          drop_unless_kept(centre, resolved, keepdim)};
}

Node norm(const Node& x, double p, const Node& exponent, const Ints& axes) {
  if (p == 2) return euclidean_norm(x, axes, true);
  if (p == 0) return prim::reduce(Op::Add, prim::cast(ne(x, integer(0)), x.dtype()), axes);
  const Node size = abs(x);
  if (std::isinf(p)) return prim::reduce(p > 0 ? Op::Max : Op::Min, size, axes);
  if (p == 1) return prim::reduce(Op::Add, size, axes);
  return power(prim::reduce(Op::Add, power(size, exponent), axes), number(1) / exponent);
}

}  // namespace

Nodes var_mean(const Node& x, const Axes& axes, bool keepdim, const Node& correction) {
  const Nodes both = moments(x, axes, keepdim, correction);
  return {prim::cast(both[0], floating(x.dtype())), prim::cast(both[1], floating(x.dtype()))};
}

Nodes std_mean(const Node& x, const Axes& axes, bool keepdim, const Node& correction) {
  const Nodes both = moments(x, axes, keepdim, correction);
  return {prim::cast(root(both[0]), floating(x.dtype())), prim::cast(both[1], floating(x.dtype()))};
}

Node euclidean_norm(const Node& x, const Axes& axes, bool keepdim) {
  const Node wide = widened(x);
  return root(sum(wide * wide, axes, keepdim));
}

Node normalize(const Node& x, double p, const Node& exponent, int axis, const Node& eps) {
  if (std::isnan(p)) fail(Code::Argument, "p must be a number, not NaN");
  const Node wide = widened(x);
  const Node length = norm(wide, p, exponent, resolve_axes(x, Ints{axis}));
  return prim::cast(wide / where(lt(length, eps), eps, length), floating(x.dtype()));
}

}  // namespace tg::ops
