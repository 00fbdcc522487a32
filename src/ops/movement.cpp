// Operations that rearrange elements and compute nothing.
#include <algorithm>

#include "base/error.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

// The elements of `shape` over those of `known`. Sizes that stand in both are cancelled first,
// since Sym does not divide one sum of variables by another.
Sym missing_size(Shape shape, Shape known) {
  for (Sym& size : known) {
    if (const auto twin = std::ranges::find(shape, size); twin != shape.end()) size = *twin = 1;
  }
  return numel(shape) / numel(known);
}

// A slice's bound as a position in [lowest, size + lowest].
Sym resolve_bound(const Sym& bound, const Sym& size, int64_t lowest) {
  const Sym highest = size + lowest;
  // Clamping the far ends first keeps extreme bounds out of all arithmetic.
  if (bound.min() > size.max()) return highest;
  if (bound.max() < -size.max()) return lowest;
  if (always_le(0, bound)) return tg::min(bound, highest);
  if (always_le(bound, -1)) return tg::max(bound + size, lowest);
  fail(Code::Argument, "the bound ", bound, " may or may not be negative: it ranges from ",
       bound.min(), " to ", bound.max());
}

// PyTorch lets a tensor of shape (0) join tensors of any shape.
bool joins_anything(const Node& x) { return x.rank() == 1 && x.dim(0) == 0; }

}  // namespace

Node reshape(const Node& x, const Shape& shape) {
  if (std::ranges::count(shape, Sym(-1)) > 1) {
    fail(Code::Shape, "cannot reshape ", x.shape(), " to ", shape, ": only one size may be -1");
  }
  Shape target = shape;
  const auto unknown = std::ranges::find(target, Sym(-1));
  if (unknown != target.end()) *unknown = 1;
  check_shape(target);
  if (unknown != target.end()) {
    if (numel(target) == 0) {
      fail(Code::Shape, "cannot reshape ", x.shape(), " to ", shape,
           ": beside a size of 0, -1 has no single value");
    }
    *unknown = missing_size(x.shape(), target);
  }
  if (numel(x.shape()) != numel(target)) {
    fail(Code::Shape, "cannot reshape ", x.shape(), " to ", shape, ": it has ", numel(x.shape()),
         " elements");
  }
  return prim::reshape(x, target);
}

Node flatten(const Node& x, int first, int last) {
  const int begin = resolve_axis_or_scalar(first, x.rank());
  const int end = resolve_axis_or_scalar(last, x.rank()) + 1;
  if (begin >= end) {
    fail(Code::Shape, "the first axis, ", first, ", comes after the last, ", last, ", in ",
         x.shape());
  }
  if (x.rank() == 0) return prim::reshape(x, {1});
  Shape shape = x.shape();
  shape[begin] = numel(Shape(shape.begin() + begin, shape.begin() + end));
  shape.erase(shape.begin() + begin + 1, shape.begin() + end);
  return prim::reshape(x, shape);
}

Node permute(const Node& x, const Ints& order) {
  Ints resolved;
  for (const int64_t axis : order) resolved.push_back(resolve_axis(axis, x.rank()));
  if (order.size() != x.shape().size() ||
      !std::ranges::is_permutation(resolved, axis_range(0, x.rank()))) {
    fail(Code::Shape, "the order (", join(order), ") must name each axis of ", x.shape(), " once");
  }
  return prim::permute(x, resolved);
}

Node transpose(const Node& x, int a, int b) {
  const int first = resolve_axis_or_scalar(a, x.rank());
  const int second = resolve_axis_or_scalar(b, x.rank());
  if (first == second) return x;
  Ints order = axis_range(0, x.rank());
  std::swap(order[first], order[second]);
  return prim::permute(x, order);
}

Node expand(const Node& x, const Shape& shape) {
  Shape target = shape;
  for (size_t back = 1; back <= std::min(target.size(), x.shape().size()); ++back) {
    Sym& size = target[target.size() - back];
    if (size == -1) size = x.shape()[x.shape().size() - back];
  }
  check_shape(target);
  if (!broadcasts_to(x.shape(), target)) {
    fail(Code::Shape, "cannot expand ", x.shape(), " to ", shape,
         ": only axes of size 1 repeat, and none is dropped");
  }
  return prim::expand(x, target);
}

Node slice(const Node& x, int axis, const Sym& start, const Sym& stop, int64_t step) {
  axis = resolve_axis(axis, x.rank());
  if (step == 0) fail(Code::Argument, "the step must not be 0");
  const Sym& size = x.dim(axis);
  // Every longer step picks the same single element.
  const int64_t longest = std::max<int64_t>(size.max(), 1);
  step = std::clamp(step, -longest, longest);
  const int64_t lowest = step > 0 ? 0 : -1;
  const Sym first = resolve_bound(start, size, lowest);
  const Sym end = resolve_bound(stop, size, lowest);
  // A start past the end, or a stop before the beginning, gives no elements clamped or not. Leaving
  // those clamps out keeps the sizes of x[1:] and x[:-1] the same formula.
  const bool forward = step > 0 && !size.is_constant();
  const bool plain_start = forward && start.min() >= 0 && start.max() <= size.max();
  const bool plain_stop = forward && stop.max() < 0 && stop.min() >= -size.max();
  const Sym from = plain_start ? start : first;
  const Sym to = plain_stop ? stop + size : end;
  const Sym distance = tg::max(step > 0 ? to - from : from - to, 0);
  return prim::slice(x, axis, first, ceil_div(distance, std::abs(step)), step);
}

Node cat(std::span<const Node> tensors, int axis) {
  if (tensors.empty()) fail(Code::Argument, "needs at least one tensor");
  const auto shaped = std::ranges::find_if_not(tensors, joins_anything);
  const Node& model = shaped != tensors.end() ? *shaped : tensors[0];
  axis = resolve_axis(axis, model.rank());
  DType dtype = model.dtype();
  for (const Node& x : tensors) dtype = promote(dtype, x.dtype());

  Shape shape = model.shape();
  Sym length = 0;
  Nodes parts;
  for (const Node& x : tensors) {
    shape[axis] = x.rank() == model.rank() ? x.dim(axis) : 0;
    if (x.shape() != shape && !joins_anything(x)) {
      fail(Code::Shape, "cannot join ", model.shape(), " and ", x.shape(), " along axis ", axis,
           ": the other axes must match");
    }
    parts.push_back(prim::reshape(prim::cast(x, dtype), shape));
    length = length + shape[axis];
  }
  if (parts.size() == 1) return parts[0];
  shape[axis] = length;
  check_shape(shape);
  return Node({Op::Cat, dtype, std::move(shape), std::move(parts), {axis}});
}

Node contiguous(const Node& x) { return Node({Op::Contiguous, x.dtype(), x.shape(), {x}}); }

Node detach(const Node& x) { return Node({Op::Detach, x.dtype(), x.shape(), {x}}); }

Node copy_to(const Node& x, int device) {
  if (x.device() == device) return x;
  return Node(
      {.op = Op::Copy, .dtype = x.dtype(), .shape = x.shape(), .sources = {x}, .device = device});
}

}  // namespace tg::ops
