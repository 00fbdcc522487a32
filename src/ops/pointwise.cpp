#include "ops/pointwise.h"

#include "ir/rules.h"

namespace tg::ops {

namespace {

Node no_gradient(const Node&, const Node& dy, size_t) { return prim::like(dy, 0); }
// Saved graphs know it by the name of its first user.
const Composite stepwise_composite("floor_div", no_gradient);

}  // namespace

Node operand_for(const Node& x, DType dtype, const Shape& shape) {
  if (!is_half(dtype)) return conform(x, dtype, shape);
  return conform(is_weak(x) ? x : prim::cast(x, dtype), DType::Float32, shape);
}

Node weak_result(const Node& value) { return weak(canonical(fold_constants(value))); }

Node float_function(const Node& x, Op op) {
  return float_function(x, [op](const Node& wide) { return prim::unary(op, wide); });
}

Node stepwise(const Node& decomposition, Nodes inputs) {
  return stepwise_composite(decomposition, std::move(inputs));
}

}  // namespace tg::ops
