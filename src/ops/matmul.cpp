#include "ops/matmul.h"

#include <algorithm>

#include "base/error.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

struct Operand {
  Shape shape;
  Ints labels;

  void add_axis(const Sym& size, int64_t label) {
    shape.push_back(size);
    labels.push_back(label);
  }
};

Shape batch_of(const Node& x) {
  return {x.shape().begin(), x.shape().begin() + std::max(x.rank() - 2, 0)};
}

// An axis that would be broadcast is left out, and so becomes a free axis of the other operand:
// the kernel then sees one large product instead of many that repeat a matrix.
Operand batch_axes(const Shape& own, const Shape& batch) {
  Operand operand;
  const size_t missing = batch.size() - own.size();
  for (size_t axis = missing; axis < batch.size(); ++axis) {
    if (own[axis - missing] == batch[axis]) {
      operand.add_axis(batch[axis], static_cast<int64_t>(axis));
    }
  }
  return operand;
}

template <class... Parts>
[[noreturn]] void refuse(const Node& a, const Node& b, const Parts&... reason) {
  fail(Code::Shape, "cannot multiply ", a.shape(), " by ", b.shape(), ": ", reason...);
}

void check_operands(const Node& a, const Node& b) {
  refuse_bool(a.dtype());
  refuse_bool(b.dtype());
  if (a.rank() == 0 || b.rank() == 0) refuse(a, b, "each needs at least one axis");
  const Sym& a_inner = a.shape().back();
  const Sym& b_inner = b.dim(std::max(b.rank() - 2, 0));
  if (a_inner != b_inner) refuse(a, b, "inner sizes ", a_inner, " and ", b_inner, " differ");
  for (int back = 3; back <= std::min(a.rank(), b.rank()); ++back) {
    const Sym& left = a.dim(a.rank() - back);
    const Sym& right = b.dim(b.rank() - back);
    if (left != right && left != 1 && right != 1) {
      refuse(a, b, "batch sizes ", left, " and ", right, " differ");
    }
  }
}

Node weighted(const Node& x, const Node& weight) {
  refuse_bool(x.dtype());
  refuse_bool(weight.dtype());
  if (weight.rank() != 1) return matmul(x, weight);
  const DType dtype = promote(x.dtype(), weight.dtype());
  return prim::cast(x, dtype) * prim::cast(weight, dtype);
}

}  // namespace

Node matmul(const Node& a, const Node& b) {
  check_operands(a, b);
  const Shape a_batch = batch_of(a);
  const Shape b_batch = batch_of(b);
  Shape shape = broadcast_shapes(a_batch, b_batch);
  Operand left = batch_axes(a_batch, shape);
  Operand right = batch_axes(b_batch, shape);

  if (a.rank() > 1) {
    left.add_axis(a.dim(a.rank() - 2), std::ssize(shape));
    shape.push_back(a.dim(a.rank() - 2));
  }
  const int64_t inner = std::ssize(shape) + (b.rank() > 1 ? 1 : 0);
  left.add_axis(a.shape().back(), inner);
  right.add_axis(a.shape().back(), inner);
  if (b.rank() > 1) {
    right.add_axis(b.shape().back(), std::ssize(shape));
    shape.push_back(b.shape().back());
  }
  check_shape(shape);

  const DType dtype = promote(a.dtype(), b.dtype());
  return prim::contract(prim::reshape(prim::cast(a, dtype), left.shape), left.labels,
                        prim::reshape(prim::cast(b, dtype), right.shape), right.labels,
                        std::move(shape));
}

Node linear(const Node& x, const Node& weight, const Node& bias) {
  if (!bias) return weighted(x, weight);
  const DType dtype = promote(x.dtype(), weight.dtype());
  // A half type is rounded once, after the bias.
  const Node product = is_half(dtype) ? weighted(widened(x), widened(weight)) : weighted(x, weight);
  require_broadcast(bias.shape(), "the bias", product.shape(), "the product");
  return prim::cast(product + bias, result_dtype(prim::cast(product, dtype), bias));
}

}  // namespace tg::ops
