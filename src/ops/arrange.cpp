// Joining, repeating and masking elements by their positions.
#include "ops/ops.h"

#include <algorithm>

#include "base/error.h"
#include "ops/composite.h"
#include "ops/primitives.h"

namespace tg::ops {

namespace {

enum class Repeated : uint8_t { WholeAxis, EachElement };

Node repeat_along(const Node& x, int axis, int64_t repeats, Repeated what) {
  if (repeats < 0) fail(Code::Argument, "the number of repeats, ", repeats, ", is negative");
  if (repeats == 1) return x;
  Shape merged = x.shape();
  merged[axis] = merged[axis] * repeats;
  check_shape(merged);
  const int copies = what == Repeated::WholeAxis ? axis : axis + 1;
  Shape apart = x.shape();
  apart.insert(apart.begin() + copies, 1);
  const Node once = prim::reshape(x, apart);
  apart[copies] = repeats;
  return prim::reshape(prim::expand(once, apart), merged);
}

// Keeps the elements [i][j] where j - i is at most `diagonal`, or at least that.
Node triangle(const Node& x, Sym diagonal, bool lower) {
  if (x.rank() < 2) fail(Code::Shape, "needs at least two axes, but the shape is ", x.shape());
  if (diagonal.is_constant()) {
    diagonal = std::clamp(diagonal.constant(), -max_elements, max_elements);
  }
  const Shape matrix(x.shape().end() - 2, x.shape().end());
  const Node column = prim::iota(matrix, 1);
  const Node edge = prim::positions(matrix, diagonal, {1, 0});
  const Node kept = lower ? prim::binary(Op::Le, column, edge) : prim::binary(Op::Le, edge, column);
  return prim::keep_where(prim::expand(kept, x.shape()), x);
}

Node contiguous_backward_gradient(const Node&, const Node& dy, size_t) { return contiguous(dy); }
const Composite contiguous_backward_composite("contiguous_backward", contiguous_backward_gradient);

}  // namespace

Node stack(std::span<const Node> tensors, int axis) {
  Nodes layers;
  for (const Node& x : tensors) {
    if (x.shape() != tensors[0].shape()) {
      fail(Code::Shape, "cannot stack ", tensors[0].shape(), " and ", x.shape(),
           ": the shapes must match");
    }
    layers.push_back(unsqueeze(x, axis));
  }
  return cat(layers, axis);
}

Node roll(const Node& x, int64_t shift, int axis) {
  axis = resolve_axis(axis, x.rank());
  const Sym& size = x.dim(axis);
  const Sym wrapped = Sym(shift) % tg::max(size, 1);
  if (wrapped == 0) return x;
  const Sym rest = size - wrapped;
  return cat(Nodes{prim::slice(x, axis, rest, wrapped), prim::slice(x, axis, 0, rest)}, axis);
}

Node repeat(const Node& x, const Ints& repeats) {
  Node tiled = x;
  while (tiled.rank() < std::ssize(repeats)) tiled = unsqueeze(tiled, 0);
  int axis = tiled.rank() - static_cast<int>(repeats.size());
  for (const int64_t times : repeats) {
    tiled = repeat_along(tiled, axis++, times, Repeated::WholeAxis);
  }
  return tiled;
}

Node repeat_interleave(const Node& x, int64_t repeats, int axis) {
  return repeat_along(x.rank() == 0 ? unsqueeze(x, 0) : x, resolve_axis_or_scalar(axis, x.rank()),
                      repeats, Repeated::EachElement);
}

Node diag(const Node& x) {
  if (x.rank() == 2) return diagonal(x, 0, 0, 1);
  if (x.rank() != 1) fail(Code::Shape, "needs a vector or a matrix, but the shape is ", x.shape());
  const Node on_diagonal = eye(x.dim(0), x.dim(0), DType::Bool);
  return prim::keep_where(on_diagonal, prim::expand(x, on_diagonal.shape()));
}

Node tril(const Node& x, const Sym& diagonal) { return triangle(x, diagonal, true); }

Node triu(const Node& x, const Sym& diagonal) { return triangle(x, diagonal, false); }

Node contiguous_backward(const Node& x) {
  const Node plain = cast(x, x.dtype());
  return contiguous_backward_composite(plain, {plain});
}

}  // namespace tg::ops
