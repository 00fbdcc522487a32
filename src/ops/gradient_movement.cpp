// The gradient of movement sends each element back to where it came from.
#include <algorithm>

#include "base/error.h"
#include "ops/gradient_rules.h"
#include "ops/ops.h"
#include "ops/primitives.h"

namespace tg::ops {

namespace {

Scalar zero_of(const Node& x) { return Scalar::from_int(x.dtype(), 0); }

// Follows each element along the axis with step - 1 zeros.
Node spaced(const Node& x, int axis, int64_t step) {
  if (step == 1) return x;
  Shape columns = x.shape();
  columns.insert(columns.begin() + axis + 1, 1);
  Shape merged = x.shape();
  merged[axis] = merged[axis] * step;
  return prim::reshape(prim::pad(prim::reshape(x, columns), axis + 1, 0, step, zero_of(x)), merged);
}

Node slice_gradient(const Node& y, Node dy) {
  const auto axis = static_cast<int>(y.arg(0));
  const int64_t step = y.arg(1);
  Sym start(y.source(1));
  if (step < 0) {
    dy = prim::reversed(dy, axis);
    start = start + (y.dim(axis) - 1) * step;
  }
  return prim::pad(spaced(dy, axis, std::abs(step)), axis, start, y.source(0).dim(axis),
                   zero_of(dy));
}

// The sources of a Strided or an Update that follow its tensors.
struct Layout {
  Sym offset;
  Shape strides;

  Layout(const Node& y, size_t tensors) : offset(y.source(tensors)) {
    for (size_t i = tensors + 1; i < y.sources().size(); ++i) strides.emplace_back(y.source(i));
  }
};

// True only if no two elements coincide: each stride steps over all that the shorter ones reach.
bool is_one_to_one(const Shape& shape, const Shape& strides) {
  struct Step {
    Sym length;
    Sym count;
  };
  std::vector<Step> steps;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis].max() <= 1) continue;
    steps.push_back({tg::max(strides[axis], 0 - strides[axis]), shape[axis]});
  }
  std::ranges::sort(steps, {}, [](const Step& step) { return step.length.max(); });
  Sym reach = 0;
  for (const Step& step : steps) {
    if (!always_le(reach + 1, step.length)) return false;
    reach = reach + (step.count - 1) * step.length;
  }
  return true;
}

Node strided_gradient(const Node& y, const Node& dy) {
  const Layout layout(y, 1);
  Ints repeated;
  for (int axis = 0; axis < y.rank(); ++axis) {
    if (layout.strides[axis] == 0 && always_le(1, y.dim(axis))) repeated.push_back(axis);
  }
  const Node values = prim::reduce(Op::Add, dy, repeated);
  const Node zeros = prim::like(y.source(0), 0);
  if (is_one_to_one(values.shape(), layout.strides)) {
    return prim::update(zeros, values, layout.offset, layout.strides);
  }
  const Shape flat = {numel(values.shape())};
  const Node index = prim::positions(values.shape(), layout.offset, layout.strides);
  return prim::scatter_add(zeros, 0, prim::reshape(index, flat), prim::reshape(values, flat));
}

Node update_gradient(const Node& y, const Node& dy, size_t source) {
  const Layout layout(y, 2);
  const Node& values = y.source(1);
  if (source == 0) return prim::update(dy, prim::like(values, 0), layout.offset, layout.strides);
  return strided(dy, values.shape(), layout.offset, layout.strides);
}

}  // namespace

Node movement_gradient(const Node& y, const Node& dy, size_t source) {
  const Node& x = y.source(source);
  switch (y.op()) {
    case Op::Reshape: return prim::reshape(dy, x.shape());
    case Op::Permute: return prim::permute(dy, inverse_order(y.args()));
    case Op::Expand: return prim::sum_to(dy, x.shape());
    case Op::Slice: return slice_gradient(y, dy);
    case Op::Pad:
      return prim::pad(dy, static_cast<int>(y.arg(0)), 0 - Sym(y.source(1)), x.dim(y.arg(0)),
                       zero_of(dy));
    case Op::Strided: return strided_gradient(y, dy);
    case Op::Window: return Node({Op::Fold, dy.dtype(), x.shape(), {dy}, y.args()});
    case Op::Fold: return Node({Op::Window, dy.dtype(), x.shape(), {dy}, y.args()});
    case Op::Update: return update_gradient(y, dy, source);
    default: fail(Code::Internal, "internal error: ", y.op(), " has no gradient");
  }
}

Nodes cat_gradients(const Node& y, const Node& dy) {
  const auto axis = static_cast<int>(y.arg(0));
  Nodes parts;
  Sym start = 0;
  for (const Node& piece : y.sources()) {
    parts.push_back(prim::slice(dy, axis, start, piece.dim(axis)));
    start = start + piece.dim(axis);
  }
  return parts;
}

}  // namespace tg::ops
