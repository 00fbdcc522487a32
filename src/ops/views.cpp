// Movements that strides can express, built on those of movement.cpp.
#include <algorithm>

#include "base/checked.h"
#include "base/error.h"
#include "ops/ops.h"
#include "ops/primitives.h"

namespace tg::ops {

namespace {

// `square` has the same size on its last two axes.
Node main_diagonal(const Node& square) {
  Shape shape = square.shape();
  Shape strides = row_major_strides(shape);
  shape.pop_back();
  strides.pop_back();
  strides.back() = strides.back() + 1;
  return strided(square, shape, 0, strides);
}

}  // namespace

Node unflatten(const Node& x, int axis, const Shape& sizes) {
  axis = resolve_axis(axis, x.rank());
  if (sizes.empty()) fail(Code::Shape, "an axis must be split into at least one");
  // Reshaping the axis alone finds a size of -1 even where another axis is empty.
  const Node alone = reshape(prim::zeros({x.dim(axis)}, x.dtype()), sizes);
  Shape shape = x.shape();
  shape.insert(shape.erase(shape.begin() + axis), alone.shape().begin(), alone.shape().end());
  return reshape(x, shape);
}

Node squeeze(const Node& x, const Axes& axes) {
  Ints dropped = resolve_axes(x, axes);
  std::erase_if(dropped, [&](int64_t axis) { return x.dim(axis) != 1; });
  return prim::reshape(x, without_axes(x.shape(), dropped));
}

Node unsqueeze(const Node& x, int axis) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + resolve_axis(axis, x.rank() + 1), 1);
  return reshape(x, shape);
}

Node flip(const Node& x, const Ints& axes) {
  Node flipped = x;
  for (const int64_t axis : distinct_axes(axes, x.rank())) {
    flipped = prim::reversed(flipped, static_cast<int>(axis));
  }
  return flipped;
}

Node narrow(const Node& x, int axis, const Sym& start, const Sym& stop) {
  axis = resolve_axis(axis, x.rank());
  if (!always_le(0, start) || !always_le(0, stop) || !always_le(start, stop) ||
      !always_le(stop, x.dim(axis))) {
    fail(Code::Shape, "the bounds (", start, ", ", stop,
         ") must always be in order, and within the ", x.dim(axis), " elements of axis ", axis);
  }
  return prim::slice(x, axis, start, stop - start);
}

Node shrink(const Node& x, const Shape& bounds) {
  if (bounds.size() != 2 * x.shape().size()) {
    fail(Code::Shape, "the bounds must hold a (start, stop) pair for each axis of ", x.shape(),
         ", not ", bounds.size(), " numbers");
  }
  Node box = x;
  for (size_t axis = 0; axis < x.shape().size(); ++axis) {
    box = narrow(box, static_cast<int>(axis), bounds[2 * axis], bounds[2 * axis + 1]);
  }
  return box;
}

Node shrink_to(const Node& x, const Shape& shape) {
  const Shape target = with_kept_sizes(shape, x.shape());
  Node box = x;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!always_le(target[axis], x.dim(axis))) {
      fail(Code::Shape, "cannot shrink ", x.shape(), " to ", shape, ": axis ", axis, " would grow");
    }
    box = prim::slice(box, axis, 0, target[axis]);
  }
  return box;
}

Node unfold(const Node& x, int axis, int64_t size, int64_t step) {
  axis = resolve_axis_or_scalar(axis, x.rank());
  if (size < 0) fail(Code::Argument, "the window's size, ", size, ", is negative");
  if (step < 1) fail(Code::Argument, "the step must be positive, not ", step);
  const Sym length = x.rank() == 0 ? 1 : x.dim(axis);
  if (!always_le(size, length)) {
    fail(Code::Shape, "a window of ", size, " elements ", size > length.max() ? "does" : "may",
         " not fit in the ", length, " of axis ", axis);
  }
  if (x.rank() == 0) return prim::slice(prim::reshape(x, {1}), 0, 0, size);
  // A step that is never taken may be huge, and would overflow in an index.
  step = std::min(step, length.max() + 1);
  Shape shape = x.shape();
  shape[axis] = (length - size) / step + 1;
  shape.emplace_back(size);
  check_shape(shape);
  if (size == 0) return prim::reshape(prim::slice(x, axis, 0, 0), shape);
  return Node({Op::Window, x.dtype(), std::move(shape), {x}, {axis, step, 1}});
}

Node diagonal(const Node& x, int64_t offset, int axis1, int axis2) {
  const int rows = resolve_axis(axis1, x.rank());
  const int columns = resolve_axis(axis2, x.rank());
  if (rows == columns) fail(Code::Shape, "needs two axes, but both are axis ", rows);
  offset = std::clamp(offset, -max_elements, max_elements);
  const int64_t top = std::max<int64_t>(-offset, 0);
  const int64_t left = std::max<int64_t>(offset, 0);
  const Sym length = tg::max(tg::min(x.dim(rows) - top, x.dim(columns) - left), 0);
  const Node square = prim::slice(prim::slice(x, rows, top, length), columns, left, length);
  Ints order = axis_range(0, x.rank());
  std::erase_if(order, [&](int64_t axis) { return axis == rows || axis == columns; });
  order.insert(order.end(), {rows, columns});
  return main_diagonal(prim::permute(square, order));
}

Node square_under(const Node& view) {
  if (view.op() != Op::Strided || view.source(0).op() != Op::Reshape) return {};
  const Node& square = view.source(0).source(0);
  return square.rank() >= 2 && main_diagonal(square) == view ? square : Node();
}

Shape split_bounds(const Sym& size, std::span<const int64_t> sizes) {
  Shape bounds = {0};
  for (const int64_t part : sizes) {
    if (part < 0) fail(Code::Shape, "a part's size, ", part, ", is negative");
    bounds.push_back(bounds.back() + part);
  }
  if (bounds.back() != size) {
    fail(Code::Shape, "the sizes add up to ", bounds.back(), ", but the axis has ", size);
  }
  return bounds;
}

Shape chunk_bounds(const Sym& size, int64_t count) {
  if (count < 1) fail(Code::Argument, "needs at least one chunk");
  // As in PyTorch, an empty axis gives every chunk.
  if (size == 0) return Shape(count + 1);
  const Sym each = ceil_div(size, Sym(count));
  Shape bounds = {0};
  for (int64_t part = 1; part < count && !always_le(size, each * part); ++part) {
    bounds.push_back(each * part);
  }
  bounds.push_back(size);
  return bounds;
}

Node line_along(const Node& x, int axis, int rank) {
  Shape line(rank, 1);
  line[axis] = numel(x.shape());
  return prim::reshape(x, line);
}

Node spread_along(const Node& x, int axis, const Shape& shape) {
  return prim::expand(line_along(x, axis, static_cast<int>(shape.size())), shape);
}

}  // namespace tg::ops
