// What the elementwise operations share: bringing operands to one shape and dtype, and computing
// half types in float32, so that a result is rounded once.
#pragma once

#include "ops/composite.h"
#include "ops/primitives.h"
#include "ops/promotion.h"
#include "ops/shapes.h"

namespace tg::ops {

// x as an operand of an operation whose result has this dtype and shape. A weak scalar is never
// rounded to a half type.
Node operand_for(const Node& x, DType dtype, const Shape& shape);

// Calls `build` on the operands, brought to one shape and dtype. The result is never weak.
template <class Build, class... Rest>
Node pointwise(DType dtype, const Build& build, const Node& first, const Rest&... rest) {
  Shape shape = first.shape();
  for (const Node* other : std::initializer_list<const Node*>{&rest...}) {
    if (other->shape() != shape) shape = broadcast_shapes(shape, other->shape());
  }
  return prim::cast(build(operand_for(first, dtype, shape), operand_for(rest, dtype, shape)...),
                    dtype);
}

// Folded and in canonical form, so that an integer result can serve as a size.
Node weak_result(const Node& value);

// As pointwise, but two weak scalars give another. On integers `build` must be one binary
// primitive, since a size can hold nothing else.
template <class Build>
Node arithmetic(DType dtype, const Build& build, const Node& a, const Node& b) {
  if (!is_weak(a) || !is_weak(b)) return pointwise(dtype, build, a, b);
  const DType wide = is_float(dtype) ? DType::Float64 : DType::Int64;
  return weak_result(build(prim::cast(a, wide), prim::cast(b, wide)));
}

// A `build` that applies one binary primitive.
inline auto primitive(Op op) {
  return [op](const Node& a, const Node& b) { return prim::binary(op, a, b); };
}

// For a function whose results are fractions: `build` gets float32 or float64.
template <class Build>
Node float_function(const Node& x, const Build& build) {
  return pointwise(floating(x.dtype()), build, x);
}
Node float_function(const Node& x, Op op);

// x in its own dtype, and no longer weak.
inline Node strong(const Node& x) { return prim::cast(x, x.dtype()); }

// The result of a function that is flat between its steps. Its gradient is 0 whatever the
// decomposition's would be, which may multiply that 0 by infinity, or pass through integers.
Node stepwise(const Node& decomposition, Nodes inputs);

// A Composite::Fits for a pointwise function of this many inputs.
template <size_t Count>
bool has_inputs(const Node& y) {
  return y.sources().size() == Count + 1 && Composite::is_pointwise(y);
}

}  // namespace tg::ops
