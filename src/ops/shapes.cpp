#include "ops/shapes.h"

#include <algorithm>

#include "base/checked.h"
#include "base/error.h"
#include "ir/sym.h"
#include "ir/variable.h"

namespace tg::ops {

void check_shape(const Shape& shape) {
  if (shape.size() > max_rank) {
    fail(Code::Shape, "a shape has at most ", max_rank, " axes, not ", shape.size());
  }
  int64_t elements = 1;
  for (const Sym& size : shape) {
    if (!always_le(0, size)) {
      fail(Code::Shape, "size ", size, " in shape ", shape, size.max() < 0 ? " is" : " may be",
           " negative");
    }
    // An empty axis does not excuse the others: strides multiply them all the same.
    elements = saturating_mul(elements, std::max<int64_t>(size.max(), 1));
  }
  if (elements <= max_elements) return;
  std::string ranges;
  for (const Node& variable : variables_of(shape)) {
    ranges += concat(ranges.empty() ? " with " : " and ", variable.name(), " up to ",
                     variable.range().max);
  }
  fail(Code::Shape, "shape ", shape, " is too large", ranges, ": the limit is 2^48 elements");
}

int resolve_axis(int64_t axis, int rank) {
  if (axis < -rank || axis >= rank) {
    fail(Code::Shape, "axis ", axis, " is out of range for a tensor of rank ", rank);
  }
  return static_cast<int>(axis < 0 ? axis + rank : axis);
}

int resolve_axis_or_scalar(int64_t axis, int rank) {
  return rank == 0 && (axis == 0 || axis == -1) ? 0 : resolve_axis(axis, rank);
}

Ints distinct_axes(const Ints& axes, int rank) {
  Ints resolved;
  for (const int64_t axis : axes) resolved.push_back(resolve_axis_or_scalar(axis, rank));
  std::ranges::sort(resolved);
  if (const auto twice = std::ranges::adjacent_find(resolved); twice != resolved.end()) {
    fail(Code::Shape, "axis ", *twice, " is named twice in (", join(axes), ")");
  }
  return rank == 0 ? Ints{} : resolved;
}

bool broadcasts_to(const Shape& from, const Shape& to) {
  return from.size() <= to.size() &&
         std::equal(from.rbegin(), from.rend(), to.rbegin(),
                    [](const Sym& size, const Sym& target) { return size == 1 || size == target; });
}

void require_broadcast(const Shape& from, const char* role, const Shape& to, const char* to_role) {
  if (broadcasts_to(from, to)) return;
  fail(Code::Shape, "cannot broadcast ", role, " ", from, " to ", to_role, " ", to);
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  if (broadcasts_to(b, a)) return a;
  if (broadcasts_to(a, b)) return b;
  Shape shape(std::max(a.size(), b.size()));
  for (size_t back = 1; back <= shape.size(); ++back) {
    const Sym left = back <= a.size() ? a[a.size() - back] : 1;
    const Sym right = back <= b.size() ? b[b.size() - back] : 1;
    if (left != right && left != 1 && right != 1) {
      fail(Code::Shape, "cannot broadcast ", a, " with ", b, ": sizes ", left, " and ", right,
           " differ");
    }
    shape[shape.size() - back] = left == 1 ? right : left;
  }
  check_shape(shape);
  return shape;
}

Ints axis_range(int64_t first, int64_t stop) {
  Ints axes;
  for (int64_t axis = first; axis < stop; ++axis) axes.push_back(axis);
  return axes;
}

Ints inverse_order(const Ints& order) {
  Ints inverse(order.size());
  for (int64_t axis = 0; axis < std::ssize(order); ++axis) inverse[order[axis]] = axis;
  return inverse;
}

Shape without_axes(const Shape& shape, const Ints& axes) {
  Shape rest;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!std::ranges::binary_search(axes, static_cast<int64_t>(axis))) rest.push_back(shape[axis]);
  }
  return rest;
}

Shape with_kept_sizes(Shape shape, const Shape& old) {
  if (shape.size() != old.size()) {
    fail(Code::Shape, "the shape ", shape, " must have as many axes as ", old);
  }
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == -1) shape[axis] = old[axis];
  }
  check_shape(shape);
  return shape;
}

DType index_dtype(const Sym& size) { return size.max() <= INT32_MAX ? DType::Int32 : DType::Int64; }

}  // namespace tg::ops
