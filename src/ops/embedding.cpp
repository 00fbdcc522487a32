#include "ops/embedding.h"

#include "base/error.h"
#include "ops/primitives.h"

namespace tg::ops {

Node take(const Node& x, int axis, const Node& index) {
  Shape shape = x.shape();
  shape.insert(shape.erase(shape.begin() + axis), index.shape().begin(), index.shape().end());
  check_shape(shape);
  Shape flat = x.shape();
  flat[axis] = numel(index.shape());
  return prim::reshape(gather(x, axis, spread_along(index, axis, flat)), shape);
}

Node embedding(const Node& index, const Node& weight) {
  if (weight.rank() != 2) fail(Code::Shape, "the weight must be a matrix, not ", weight.shape());
  return take(weight, 0, index);
}

}  // namespace tg::ops
