// Adding elements around a tensor, or cutting them off.
#include "base/error.h"
#include "ops/ops.h"
#include "ops/primitives.h"

namespace tg::ops {

namespace {

Sym padded_size(const Node& x, int axis, const Sym& before, const Sym& after) {
  for (const Sym& amount : {before, after}) {
    if (amount.min() < -max_elements || amount.max() > max_elements) {
      fail(Code::Shape, "padding of ", amount, " is too large: the limit is 2^48 elements");
    }
  }
  const Sym& size = x.dim(axis);
  const Sym length = size + before + after;
  if (!always_le(0, length) || always_le(size + tg::min(before, 0) + tg::min(after, 0), -1)) {
    fail(Code::Shape, "padding (", before, ", ", after, ") cuts more than the ", size,
         " elements of axis ", axis);
  }
  return length;
}

Shape padded_shape(const Node& x, const Shape& padding) {
  if (padding.size() % 2 != 0) {
    fail(Code::Argument, "the padding must hold (before, after) pairs, not ", padding.size(),
         " numbers");
  }
  if (padding.size() / 2 > x.shape().size()) {
    fail(Code::Shape, "cannot pad ", padding.size() / 2, " axes of ", x.shape());
  }
  Shape shape = x.shape();
  for (size_t pair = 0; pair < padding.size() / 2; ++pair) {
    const int axis = x.rank() - 1 - static_cast<int>(pair);
    shape[axis] = padded_size(x, axis, padding[2 * pair], padding[2 * pair + 1]);
  }
  check_shape(shape);
  return shape;
}

Node pad_with(Node x, const Shape& padding, const Shape& shape, Scalar value) {
  for (size_t pair = 0; pair < padding.size() / 2; ++pair) {
    const int axis = x.rank() - 1 - static_cast<int>(pair);
    x = prim::pad(x, axis, padding[2 * pair], shape[axis], value);
  }
  return x;
}

// The `count` elements that continue x before its start, or after its end.
Node margin(const Node& x, int axis, const Sym& count, bool before, Edge edge) {
  const Sym& size = x.dim(axis);
  const auto require = [&](bool fits, const char* rule) {
    if (fits) return;
    fail(Code::Shape, "cannot pad the ", size, " elements of axis ", axis, " by ", count, ": ",
         rule);
  };
  if (edge == Edge::Reflect) {
    require(always_le(count + 1, size), "a reflection must be shorter than the axis");
    return prim::slice(x, axis, before ? count : size - 2, count, -1);
  }
  if (edge == Edge::Circular) {
    require(always_le(count, size), "it may wrap around at most once");
    return prim::slice(x, axis, before ? size - count : 0, count);
  }
  require(always_le(1, size), "an empty axis has no edge to repeat");
  Shape shape = x.shape();
  shape[axis] = count;
  return prim::expand(prim::slice(x, axis, before ? 0 : size - 1, 1), shape);
}

Node pad_edges_along(const Node& x, int axis, const Sym& before, const Sym& after, Edge edge) {
  const Sym cut = tg::max(0 - before, 0);
  const Sym length = x.dim(axis) - cut - tg::max(0 - after, 0);
  if (!always_le(0, length)) {
    fail(Code::Shape, "padding (", before, ", ", after, ") may cut more than the ", x.dim(axis),
         " elements of axis ", axis);
  }
  Nodes parts = {prim::slice(x, axis, cut, length)};
  // As in PyTorch, what is cut off is still reflected, but does not wrap around.
  const Node source = edge == Edge::Circular ? parts[0] : x;
  if (!always_le(before, 0)) {
    parts.insert(parts.begin(), margin(source, axis, tg::max(before, 0), true, edge));
  }
  if (!always_le(after, 0)) parts.push_back(margin(source, axis, tg::max(after, 0), false, edge));
  return cat(parts, axis);
}

}  // namespace

Node pad(const Node& x, const Shape& padding, const Node& value) {
  const Shape shape = padded_shape(x, padding);
  const Node filler = prim::cast(value, x.dtype());
  if (filler.op() == Op::Const) return pad_with(x, padding, shape, value_of(filler));
  const Node everywhere = prim::trues(x.shape());
  return prim::where(pad_with(everywhere, padding, shape, Scalar::from_int(DType::Bool, 0)),
                     pad_with(x, padding, shape, Scalar::from_int(x.dtype(), 0)),
                     prim::broadcast(filler, shape));
}

Node pad_edges(const Node& x, const Shape& padding, Edge edge) {
  const Shape shape = padded_shape(x, padding);
  Node padded = x;
  for (size_t pair = 0; pair < padding.size() / 2; ++pair) {
    const int axis = x.rank() - 1 - static_cast<int>(pair);
    padded = pad_edges_along(padded, axis, padding[2 * pair], padding[2 * pair + 1], edge);
  }
  return prim::reshape(padded, shape);
}

Node pad_to(const Node& x, const Shape& shape, const Node& value) {
  const Shape target = with_kept_sizes(shape, x.shape());
  Shape padding;
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    if (!always_le(x.dim(axis), target[axis])) {
      fail(Code::Shape, "cannot pad ", x.shape(), " to ", shape, ": axis ", axis, " would shrink");
    }
    padding.insert(padding.end(), {0, target[axis] - x.dim(axis)});
  }
  return pad(x, padding, value);
}

}  // namespace tg::ops
