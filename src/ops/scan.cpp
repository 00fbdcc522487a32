// Running sums, products and extremes, and their gradients.
#include "ops/scan.h"

#include <cfloat>

#include "ops/gradient_rules.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

using prim::reversed;

// Each element's predecessor, and `first` for the one that has none.
Node previous(const Node& x, int axis, double first) {
  return prim::pad(x, axis, 1, x.dim(axis), Scalar::from_double(x.dtype(), first));
}

// out[i] = b[i] + a[i + 1] * out[i + 1].
Node recurrence_from_the_end(const Node& a, const Node& b, int axis) {
  return reversed(prim::recurrence(previous(reversed(a, axis), axis, 0), reversed(b, axis), axis),
                  axis);
}

// The last position so far that has the running extreme.
Node holder_of(const Node& extreme, const Node& x, int axis) {
  const Node candidates = prim::keep_where(prim::attains(x, extreme), prim::iota(x.shape(), axis));
  return prim::scan(Op::Max, candidates, axis);
}

Node running(Op reduction, const Node& x, int axis) {
  return along_axis(x, axis, [&](const Node& rows, int resolved) {
    // A sum over no axes only gives x the dtype of a sum.
    return Nodes{prim::scan(reduction, sum(rows, Ints{}, false), resolved)};
  })[0];
}

Nodes running_extreme(Op reduction, const Node& x, int axis) {
  return along_axis(x, axis, [&](const Node& rows, int resolved) {
    const Node extreme = prim::scan(reduction, rows, resolved);
    return Nodes{extreme,
                 prim::cast(holder_of(extreme, rows, resolved), index_dtype(rows.dim(resolved)))};
  });
}

// The sum is kept relative to the running maximum, and scaled down whenever that rises.
Node log_of_running_sum(const Node& x, int axis) {
  const double largest = x.dtype() == DType::Float64 ? DBL_MAX : FLT_MAX;
  const Node finite = maximum(minimum(detach(x), number(largest)), number(-largest));
  const Node shift = prim::scan(Op::Max, finite, axis);
  const Node decay = exp(previous(shift, axis, -largest) - shift);
  return log(prim::recurrence(decay, exp(x - shift), axis)) + shift;
}

}  // namespace

Nodes along_axis(const Node& x, int axis, const std::function<Nodes(const Node&, int)>& build) {
  const int resolved = resolve_axis_or_scalar(axis, x.rank());
  if (x.rank() > 0) return build(x, resolved);
  Nodes results = build(prim::reshape(prim::cast(x, x.dtype()), {1}), 0);
  for (Node& result : results) {
    if (result.dim(0) == 1) result = prim::reshape(result, {});
  }
  return results;
}

Node cumsum(const Node& x, int axis) { return running(Op::Add, x, axis); }
Node cumprod(const Node& x, int axis) { return running(Op::Mul, x, axis); }
Nodes cummax(const Node& x, int axis) { return running_extreme(Op::Max, x, axis); }
Nodes cummin(const Node& x, int axis) { return running_extreme(Op::Min, x, axis); }

Node logcumsumexp(const Node& x, int axis) {
  const Nodes wide = along_axis(widened(x), axis, [](const Node& rows, int resolved) {
    return Nodes{log_of_running_sum(rows, resolved)};
  });
  return prim::cast(wide[0], floating(x.dtype()));
}

Node scan_gradient(const Node& y, const Node& dy, size_t source) {
  const auto axis = static_cast<int>(y.arg(0));
  const Node& x = y.source(0);
  switch (static_cast<Op>(y.arg(1))) {
    case Op::Add: return reversed(prim::scan(Op::Add, reversed(dy, axis), axis), axis);
    case Op::Mul: return previous(y, axis, 1) * recurrence_from_the_end(x, dy, axis);
    case Op::MulAdd: {
      const Node carried = recurrence_from_the_end(x, dy, axis);
      return source == 0 ? previous(y, axis, 0) * carried : carried;
    }
    default: return prim::scatter_add(prim::like(x, 0), axis, holder_of(y, x, axis), dy);
  }
}

Node product_of_others(const Node& x, const Ints& axes) {
  // Along each axis in turn, of what the products along the earlier ones have left.
  Node rest = widened(x);
  Node others = prim::like(rest, 1);
  for (const int64_t each : axes) {
    const auto axis = static_cast<int>(each);
    const auto before = [&](const Node& row) {
      return previous(prim::scan(Op::Mul, row, axis), axis, 1);
    };
    others = others * (before(rest) * reversed(before(reversed(rest, axis)), axis));
    rest = prim::reduce(Op::Mul, rest, {each});
  }
  return prim::cast(others, x.dtype());
}

}  // namespace tg::ops
