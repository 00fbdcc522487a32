// Operators that rearrange elements.
#include "format/onnx/operators/movement.h"

#include <algorithm>

#include "format/onnx/operator.h"
#include "format/onnx/operators/operands.h"
#include "format/onnx/symbolic.h"
#include "ops/embedding.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::onnx {
namespace {

namespace prim = ops::prim;

// A constant stays one, so that what reads it next can see its value.
Node reshaped(const Node& x, const Shape& shape) {
  const Node moved = ops::reshape(x, shape);
  return x.op() == Op::Const ? constant(value_of(x), moved.shape()) : moved;
}

Results identity(const Call& call) { return call.operand(0); }

Results reshape(const Call& call) {
  const Node& x = call.input(0);
  Shape shape = call.known_sizes(1);
  for (int axis = 0; axis < std::ssize(shape) && !call.flag("allowzero"); ++axis) {
    if (shape[axis] == 0) shape[axis] = x.dim(ops::resolve_axis(axis, x.rank()));
  }
  return reshaped(x, shape);
}

Results flatten(const Call& call) {
  const Node& x = call.input(0);
  const int64_t given = call.integer("axis", 1);
  const auto cut =
      x.shape().begin() + (given == x.rank() ? given : ops::resolve_axis(given, x.rank()));
  return reshaped(x, {numel({x.shape().begin(), cut}), numel({cut, x.shape().end()})});
}

Results squeeze(const Call& call) {
  const Node& x = call.input(0);
  Ints axes = ops::distinct_axes(call.ints_from(1, "axes").value_or(Ints()), x.rank());
  if (axes.empty()) {
    for (int axis = 0; axis < x.rank(); ++axis) {
      const Sym& size = x.dim(axis);
      if (size == 1) axes.push_back(axis);
      // The rank would depend on the size.
      if (!size.is_constant() && size.min() <= 1) refuse_dimensions(size.node());
    }
  }
  for (const int64_t axis : axes) {
    if (x.dim(axis) != 1) fail(Code::Shape, "axis ", axis, " of ", x.shape(), " is not of size 1");
  }
  return reshaped(x, ops::without_axes(x.shape(), axes));
}

Results unsqueeze(const Call& call) {
  const Node& x = call.input(0);
  const std::optional<Ints> axes = call.ints_from(1, "axes");
  if (!axes) fail(Code::Format, "the axes are missing");
  if (axes->size() > ops::max_rank) fail(Code::Shape, "there are ", axes->size(), " new axes");
  Shape shape = x.shape();
  for (const int64_t axis : ops::distinct_axes(*axes, x.rank() + static_cast<int>(axes->size()))) {
    shape.insert(shape.begin() + axis, 1);
  }
  return reshaped(x, shape);
}

Results transpose(const Call& call) {
  const Node& x = call.input(0);
  Ints reversed = ops::axis_range(0, x.rank());
  std::ranges::reverse(reversed);
  return ops::permute(x, call.integers("perm", reversed));
}

Results expand(const Call& call) {
  const Node& x = call.input(0);
  const Shape shape = call.known_sizes(1);
  ops::check_shape(shape);
  return prim::broadcast(x, ops::broadcast_shapes(x.shape(), shape));
}

Results tile(const Call& call) {
  Node x = call.input(0);
  const Shape repeats = call.known_sizes(1);
  if (std::ssize(repeats) != x.rank()) {
    fail(Code::Shape, "the repeats ", repeats, " must have one number for each axis of ",
         x.shape());
  }
  ops::check_shape(repeats);
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (repeats[axis] == 1) continue;
    Shape joined = x.shape();
    Shape apart = joined;
    joined[axis] = joined[axis] * repeats[axis];
    apart.insert(apart.begin() + axis, repeats[axis]);
    x = ops::reshape(ops::expand(ops::unsqueeze(x, axis), apart), joined);
  }
  return x;
}

Results concatenate(const Call& call) {
  const Nodes parts = call.inputs();
  const int rank = std::ranges::max(parts, {}, &Node::rank).rank();
  return ops::cat(parts, call.axis("axis", std::nullopt, rank));
}

Shape split_sizes(const Call& call, const Sym& size) {
  if (call.has_input(1)) return call.known_sizes(1);
  if (call.has("split")) {
    const Ints sizes = call.integers("split");
    return {sizes.begin(), sizes.end()};
  }
  const auto count = static_cast<int64_t>(call.output_count());
  if (call.integer("num_outputs", count) != count) {
    fail(Code::Format, "num_outputs differs from the ", count, " outputs that it has");
  }
  // Only since opset 18 may the last part be smaller.
  Shape sizes(count, ceil_div(size, count));
  if (call.opset() >= 18) sizes.back() = size - sizes[0] * (count - 1);
  return sizes;
}

Results split(const Call& call) {
  const Node& x = call.input(0);
  const int axis = call.axis("axis", 0, x.rank());
  const Shape sizes = split_sizes(call, x.dim(axis));
  if (sizes.size() != call.output_count()) {
    fail(Code::Shape, "it has ", sizes.size(), " sizes for ", call.output_count(), " outputs");
  }
  return split_into(x, axis, sizes);
}

Results slice(const Call& call) {
  Node x = call.input(0);
  const auto bounds = [&](size_t index, Name attribute) {
    if (call.opset() >= 10) return call.known_sizes(index);
    const Ints values = call.integers(attribute);
    return Shape(values.begin(), values.end());
  };
  const Shape starts = bounds(1, "starts");
  const Shape ends = bounds(2, "ends");
  const Ints axes = call.ints_from(3, "axes").value_or(ops::axis_range(0, std::ssize(starts)));
  const Ints steps = call.has_input(4) ? call.known_ints(4) : Ints(starts.size(), 1);
  if (ends.size() != starts.size() || axes.size() != starts.size() ||
      steps.size() != starts.size()) {
    fail(Code::Shape, "the starts, ends, axes and steps differ in number");
  }
  ops::distinct_axes(axes, x.rank());
  for (size_t i = 0; i < starts.size(); ++i) {
    const int axis = ops::resolve_axis(axes[i], x.rank());
    // As an error of shape, so that the importer narrows the dimension.
    for (const Sym& bound : {starts[i], ends[i]}) {
      if (always_le(0, bound) || always_le(bound, -1)) continue;
      fail(Code::Shape, "the bound ", bound, " may count from either end");
    }
    // Unlike in NumPy, going backwards from before the first element still takes that one.
    const bool is_before = steps[i] < 0 && starts[i].max() < -x.dim(axis).max();
    x = ops::slice(x, axis, is_before ? 0 : starts[i], ends[i], steps[i]);
  }
  return x;
}

Results gather(const Call& call) {
  const Node& x = call.input(0);
  const Node& indices = call.input(1);
  ops::require_integer(indices.dtype(), "the indices");
  const int axis = call.axis("axis", 0, x.rank());
  const Sym& size = x.dim(axis);
  // One known index is a view.
  if (indices.op() == Op::Const && numel(indices.shape()) == 1) {
    const int64_t index = indices.arg(0);
    if (index >= size.max() || index < -size.max()) {
      fail(Code::Argument, "the index ", index, " is out of range for an axis of size ", size);
    }
    if (index < size.min() && index >= -size.min()) {
      const Node picked = prim::slice(x, axis, index < 0 ? size + index : index, 1);
      Shape shape = ops::without_axes(x.shape(), {axis});
      shape.insert(shape.begin() + axis, indices.rank(), 1);
      return ops::reshape(picked, shape);
    }
  }
  return ops::take(x, axis, from_either_end(indices, size));
}

constexpr Operator operators[] = {
    {"Concat", 4, concatenate},
    {"Expand", 8, expand, known(1)},
    {"Flatten", 1, flatten},
    {"Gather", 1, gather},
    {"Identity", 1, identity},
    {"Reshape", 5, reshape, known(1)},
    {"Slice", 1, slice, known(1, 2, 3, 4)},
    {"Split", 2, split, known(1)},
    {"Squeeze", 1, squeeze, known(1)},
    {"Tile", 6, tile, known(1)},
    {"Transpose", 1, transpose},
    {"Unsqueeze", 1, unsqueeze, known(1)},
};
const OperatorTable table(operators);

}  // namespace

Nodes split_into(const Node& x, int axis, const Shape& sizes) {
  Nodes parts;
  Sym start = 0;
  for (const Sym& size : sizes) {
    parts.push_back(ops::narrow(x, axis, start, start + size));
    start = start + size;
  }
  if (start == x.dim(axis)) return parts;
  fail(Code::Shape, "the parts have ", start, " elements, but axis ", axis, " has ", x.dim(axis));
}

}  // namespace tg::onnx
