// Reading and replacing chosen elements.
#include "base/error.h"
#include "ir/check.h"
#include "ops/masks.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

Node gather(const Node& x, int axis, const Node& index) {
  require_integer(index.dtype(), "the index");
  if (index.rank() != x.rank()) {
    fail(Code::Shape, "the index ", index.shape(), " must have as many axes as ", x.shape());
  }
  axis = resolve_axis_or_scalar(axis, x.rank());
  const Node wide = prim::cast(index, DType::Int64);
  if (x.rank() == 0) {
    return prim::reshape(prim::gather(prim::reshape(x, {1}), 0, prim::reshape(wide, {1})), {});
  }
  Node source = x;
  for (int other = 0; other < x.rank(); ++other) {
    if (other == axis) continue;
    if (!always_le(index.dim(other), x.dim(other))) {
      fail(Code::Shape, "the index ", index.shape(), " is larger than ", x.shape(), " on axis ",
           other);
    }
    source = prim::slice(source, other, 0, index.dim(other));
  }
  return prim::gather(source, axis, wide);
}

Node masked_fill(const Node& x, const Node& mask, const Node& value) {
  return where(mask_over(x, mask), cast(value, x.dtype()), cast(x, x.dtype()));
}

Node one_hot(const Node& x, int64_t classes) {
  require_integer(x.dtype(), "the input");
  if (classes < 1) fail(Code::Argument, "needs at least one class, not ", classes);
  Shape shape = x.shape();
  shape.emplace_back(classes);
  check_shape(shape);
  const Node index = unsqueeze(prim::cast(x, DType::Int64), -1);
  const Node valid = prim::binary(Op::And, ge(index, integer(0)), lt(index, integer(classes)));
  const Node hot = prim::cast(eq(index, prim::iota({classes}, 0)), DType::Int32);
  return checked(hot, prim::broadcast(valid, shape), Check::Class);
}

Node strided(const Node& x, const Shape& shape, const Sym& offset, const Shape& strides) {
  ensure(shape.size() == strides.size(), "a view needs a stride for each axis");
  return prim::strided(prim::reshape(x, {numel(x.shape())}), shape, offset, strides);
}

Node update(const Node& x, const Node& values, const Sym& offset, const Shape& strides) {
  ensure(values.shape().size() == strides.size(), "an update needs a stride for each axis");
  ensure(values.dtype() == x.dtype(), "an update keeps the dtype");
  return prim::update(x, values, offset, strides);
}

Node assignable(const Node& value, const Shape& shape, DType dtype) {
  if (is_weak(value) ? kind_of(value.dtype()) > kind_of(dtype) : value.dtype() != dtype) {
    fail(Code::DType, "cannot assign ", value.dtype(), " values to a tensor of ", dtype);
  }
  require_broadcast(value.shape(), "the value", shape, "the target");
  return conform(value, dtype, shape);
}

}  // namespace tg::ops
