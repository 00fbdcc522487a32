// Padding and cropping, and moving blocks between an image and its channels.
#include "format/onnx/operators/operands.h"
#include "ops/embedding.h"
#include "ops/ops.h"
#include "ops/primitives.h"

namespace tg::onnx {

namespace {

using namespace ops;

// In the order of the attribute's choices.
enum class Mode : uint8_t { Constant, Reflect, Edge, Wrap };

Node padded_along(const Node& x, int axis, const Sym& before, const Sym& after, Mode mode,
                  const Node& value) {
  Shape pairs(2 * (x.rank() - 1 - axis), 0);
  pairs.insert(pairs.end(), {before, after});
  const Node filled = pad(x, pairs, value);  // which refuses what any mode must
  if (mode == Mode::Constant || filled == x) return filled;
  if (mode == Mode::Edge) return pad_edges(x, pairs, Edge::Replicate);
  const Sym& size = x.dim(axis);
  if (!always_le(1, size) || always_le(tg::max(before, after) + 1, size)) {
    return pad_edges(x, pairs, mode == Mode::Reflect ? Edge::Reflect : Edge::Circular);
  }
  // A margin as long as the axis passes over it again.
  const Node index = counting(filled.dim(axis), 0, 1) - size_value(before);
  return take(x, axis,
              mode == Mode::Reflect ? reflected(index, size, false) : mod(index, size_value(size)));
}

Results padded(const Call& call) {
  Node x = call.input(0);
  const auto mode = static_cast<Mode>(call.choice("mode", {"constant", "reflect", "edge", "wrap"}));
  const Ints axes =
      call.has_input(3) ? listed_axes(call.known_ints(3), x.rank()) : axis_range(0, x.rank());
  Shape pads;
  Node value = coefficient(call, "value", 0);
  if (call.opset() >= 11) {
    pads = call.known_sizes(1);
    if (call.has_input(2)) value = as_scalar(call.input(2), "constant_value");
  } else {
    for (const int64_t amount : call.integers("pads")) pads.emplace_back(amount);
  }
  if (pads.size() != 2 * axes.size()) {
    fail(Code::Shape, "pads must have ", 2 * axes.size(), " numbers, not ", pads.size());
  }
  for (size_t i = axes.size(); i-- > 0;) {
    x = padded_along(x, static_cast<int>(axes[i]), pads[i], pads[axes.size() + i], mode, value);
  }
  return x;
}

Results center(const Call& call) {
  Node x = call.input(0);
  const Shape sizes = call.known_sizes(1);
  const Ints axes = listed_axes(call, x.rank());
  if (sizes.size() != axes.size()) {
    fail(Code::Shape, "the shape must have ", axes.size(), " sizes, not ", sizes.size());
  }
  check_shape(sizes);
  for (size_t i = 0; i < axes.size(); ++i) {
    const Sym growth = sizes[i] - x.dim(axes[i]);
    const Sym before = tg::max(growth, 0) / 2 - tg::max(0 - growth, 0) / 2;
    x = prim::pad(x, static_cast<int>(axes[i]), before, sizes[i], Scalar::from_int(x.dtype(), 0));
  }
  check_shape(x.shape());
  return x;
}

Results depth_to_space(const Call& call) {
  const Node& x = call.input(0);
  require_rank(x, 4, 4, "the input");
  const int64_t block = count(call, "blocksize");
  const Sym depth = x.dim(1) / (block * block);
  const Node tiles = call.choice("mode", {"DCR", "CRD"}) == 0
                         ? permute(unflatten(x, 1, {block, block, depth}), {0, 3, 4, 1, 5, 2})
                         : permute(unflatten(x, 1, {depth, block, block}), {0, 1, 4, 2, 5, 3});
  return reshape(tiles, {x.dim(0), depth, x.dim(2) * block, x.dim(3) * block});
}

Results space_to_depth(const Call& call) {
  const Node& x = call.input(0);
  require_rank(x, 4, 4, "the input");
  const int64_t block = count(call, "blocksize");
  const Node tiles = unflatten(unflatten(x, 3, {-1, block}), 2, {-1, block});
  return flatten(permute(tiles, {0, 3, 5, 1, 2, 4}), 1, 3);
}

constexpr Operator operators[] = {
    {"CenterCropPad", 18, center, known(1)},
    {"DepthToSpace", 1, depth_to_space},
    {"Pad", 2, padded, known(1, 3)},
    {"SpaceToDepth", 1, space_to_depth},
};
const OperatorTable table(operators);

}  // namespace

}  // namespace tg::onnx
