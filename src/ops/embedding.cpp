#include "ops/embedding.h"

#include "base/error.h"
#include "ops/primitives.h"

namespace tg::ops {

Node embedding(const Node& index, const Node& weight) {
  if (weight.rank() != 2) fail(Code::Shape, "the weight must be a matrix, not ", weight.shape());
  Shape shape = index.shape();
  shape.push_back(weight.dim(1));
  check_shape(shape);
  const Sym count = numel(index.shape());
  const Node rows = prim::expand(prim::reshape(index, {count, 1}), {count, weight.dim(1)});
  return prim::reshape(gather(weight, 0, rows), shape);
}

}  // namespace tg::ops
