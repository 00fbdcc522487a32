#include "ops/gradient_rules.h"

#include <algorithm>

#include "ops/collective.h"
#include "ops/composite.h"
#include "ops/ops.h"
#include "ops/primitives.h"

namespace tg::ops {

namespace {

Node reduce_gradient(const Node& y, const Node& dy) {
  const Node& x = y.source(0);
  if (static_cast<Op>(y.arg(0)) == Op::Add) return prim::broadcast(dy, x.shape());
  const Ints axes(y.args().begin() + 1, y.args().end());
  if (static_cast<Op>(y.arg(0)) == Op::Mul) return dy * product_of_others(x, axes);
  const Node winners = prim::attains(x, prim::broadcast(y, x.shape()));
  const Node ties = prim::reduce(Op::Add, prim::cast(winners, x.dtype()), axes);
  return prim::keep_where(winners, prim::broadcast(dy / ties, x.shape()));
}

// dy takes the operand's place, and the labels are renumbered to make the operand's the result's.
Node contract_gradient(const Node& y, const Node& dy, size_t source) {
  const std::span<const int64_t> a = std::span(y.args()).first(y.source(0).rank());
  const std::span<const int64_t> b = std::span(y.args()).subspan(a.size());
  const std::span<const int64_t> own = source == 0 ? a : b;
  Ints seen(own.begin(), own.end());
  const auto renumber = [&seen](int64_t label) {
    const int64_t place = std::ranges::find(seen, label) - seen.begin();
    if (place == std::ssize(seen)) seen.push_back(label);
    return place;
  };
  Ints dy_labels;
  for (int axis = 0; axis < y.rank(); ++axis) dy_labels.push_back(renumber(axis));
  Ints other_labels;
  for (const int64_t label : source == 0 ? b : a) other_labels.push_back(renumber(label));

  const Shape& shape = y.source(source).shape();
  return source == 0 ? prim::contract(dy, dy_labels, y.source(1), other_labels, shape)
                     : prim::contract(y.source(0), other_labels, dy, dy_labels, shape);
}

}  // namespace

bool is_differentiable(const Node& y, size_t source) {
  if (!is_float(y.source(source).dtype()) || y.op() == Op::Detach) return false;
  if (y.op() == Op::Collective) return source == 0;
  if (y.op() != Op::Composite) return true;
  return Composite::find_gradient(y.name()) != nullptr ? source > 0 : source == 0;
}

Node source_gradient(const Node& y, const Node& dy, size_t source) {
  if (is_elementwise(y.op())) return elementwise_gradient(y, dy, source);
  const Node& x = y.source(source);
  switch (y.op()) {
    case Op::Reduce: return reduce_gradient(y, dy);
    case Op::Contract: return contract_gradient(y, dy, source);
    case Op::Gather:
      return prim::scatter_add(prim::like(x, 0), static_cast<int>(y.arg(0)), y.source(1), dy);
    case Op::Scatter: return scatter_gradient(y, dy, source);
    case Op::Scan: return scan_gradient(y, dy, source);
    case Op::Collective: return collective_gradient(y, dy);
    case Op::Contiguous: return dy;
    case Op::Copy: return x.device() == no_device ? dy : copy_to(dy, x.device());
    case Op::Composite:
      return source == 0 ? dy : Composite::find_gradient(y.name())(y, dy, source - 1);
    default: return movement_gradient(y, dy, source);
  }
}

}  // namespace tg::ops
