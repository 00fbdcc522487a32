#include "ops/collective.h"

#include "ops/ops.h"
#include "ops/primitives.h"

namespace tg::ops {

static_assert(max_rank <= most_exchanged_axes);

Node exchange(const Collective& collective, const Node& x, int device) {
  const DType dtype = collective.result_dtype(x.dtype());
  const Shape shape = collective.result_shape(x.shape());
  check_shape(shape);
  if (collective.ranks == 1) return prim::reshape(prim::cast(x, dtype), shape);
  return Node({.op = Op::Collective,
               .dtype = dtype,
               .shape = shape,
               .sources = {prim::cast(x, x.dtype())},
               .args = collective.args(),
               .device = device});
}

Node collective_gradient(const Node& y, const Node& dy) {
  const Node& x = y.source(0);
  // The ranks have agreed on the shape, so they all know that there is nothing to send.
  if (numel(x.shape()) == 0) return prim::like(x, 0);
  const Collective forward = Collective::of(y);
  const auto back = [&](Exchange kind, const Node& operand) {
    return exchange({kind, forward.ranks, forward.root, 1, forward.contents}, operand, y.device());
  };
  switch (forward.exchange) {
    case Exchange::Broadcast: return back(Exchange::SumToRoot, dy);
    case Exchange::SumToRoot: return back(Exchange::Broadcast, dy);
    case Exchange::Gather: return back(Exchange::SumScatter, dy);
    case Exchange::SumScatter: return back(Exchange::Gather, dy);
    case Exchange::Max:
    case Exchange::Min: {
      const Node winners = prim::attains(x, y);
      const Node ties = back(Exchange::Sum, prim::cast(winners, DType::Int32));
      return prim::keep_where(winners, back(Exchange::Sum, dy) / prim::cast(ties, x.dtype()));
    }
    default: return back(forward.exchange, dy);
  }
}

}  // namespace tg::ops
