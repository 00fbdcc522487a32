#include "ops/subscripts.h"

#include <algorithm>

#include "base/error.h"
#include "ir/check.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/scatter.h"

namespace tg::ops {

namespace {

using Term = Subscript::Kind;

bool is_array(const Subscript& term) {
  return term.kind == Term::Integers || term.kind == Term::Mask;
}

// Beside arrays, NumPy counts an integer as one too.
bool picks(const Subscript& term) { return is_array(term) || term.kind == Term::Integer; }

// Whether nothing stands between the terms that pick. Otherwise their axes go first in the result.
bool picks_are_adjacent(std::span<const Subscript> index) {
  const auto first = std::ranges::find_if(index, picks);
  return std::none_of(std::find_if_not(first, index.end(), picks), index.end(), picks);
}

// The number of x's axes that no term names, which an ellipsis stands for.
int spare_axes(const Node& x, std::span<const Subscript> index) {
  if (std::ranges::count(index, Term::Ellipsis, &Subscript::kind) > 1) {
    fail(Code::Argument, "an index has at most one ellipsis");
  }
  int named = 0;
  for (const Subscript& term : index) {
    if (term.kind == Term::NewAxis || term.kind == Term::Ellipsis) continue;
    named += term.kind == Term::Mask ? static_cast<int>(term.shape.size()) : 1;
  }
  if (named > x.rank()) {
    fail(Code::Shape, "too many indices: ", named, " for the shape ", x.shape());
  }
  return x.rank() - named;
}

Sym resolve_position(const Sym& position, const Sym& size, int axis) {
  // Testing the far ends first keeps extreme integers out of all arithmetic.
  const bool outside = position.min() >= size.max() || position.max() < -size.max();
  if (outside || !always_le(position + 1, size) || !always_le(0, position + size)) {
    fail(Code::Argument, "index ", position, outside ? " is" : " may be", " out of range for the ",
         size, " elements of axis ", axis);
  }
  if (always_le(0, position)) return position;
  return always_le(position, -1) ? position + size : position % size;
}

void check_mask(const Shape& mask, const Node& x, int axis) {
  if (!std::equal(mask.begin(), mask.end(), x.shape().begin() + axis)) {
    fail(Code::Shape, "the mask ", mask, " does not match ", x.shape(), " from axis ", axis, " on");
  }
}

// As int64, counted from the start.
Node from_start(const Node& index, const Sym& size) {
  const Node wide = prim::cast(index, DType::Int64);
  if (is_unsigned(index.dtype())) return wide;
  return where(lt(wide, integer(0)), wide + size.node(), wide);
}

// A kernel that may fail can't write in place. So one of their own checks the positions first, and
// a clamp then shows that the writes need no check.
Node checked_ahead(const Node& positions, const Sym& size) {
  const Node inside = ge(positions, integer(0)) * lt(positions, size.node());
  const Node stored = contiguous(checked(positions, inside, Check::Index));
  return maximum(minimum(stored, (size - 1).node()), integer(0));
}

}  // namespace

Selection::Selection(const Node& x, std::span<const Subscript> index)
    : x_(x), index_(index.begin(), index.end()), view_(x) {
  const int spare = spare_axes(x, index);
  Shape shape;
  Ints picked;
  int axis = 0;
  const auto keep = [&](size_t count) {
    for (; count > 0; --count) shape.push_back(view_.dim(axis++));
  };
  for (const Subscript& term : index) {
    const auto first = std::ssize(shape);
    switch (term.kind) {
      case Term::Integer:
        view_ = prim::slice(view_, axis, resolve_position(term.start, x.dim(axis), axis), 1);
        ++axis;
        break;
      case Term::Slice:
        view_ = slice(view_, axis, term.start, term.stop, term.step);
        keep(1);
        break;
      case Term::NewAxis: shape.emplace_back(1); break;
      case Term::Ellipsis: keep(spare); break;
      case Term::Integers: keep(1); break;
      case Term::Mask:
        check_mask(term.shape, x, axis);
        keep(term.shape.size());
        // A single bool picks from a new axis.
        if (term.shape.empty()) shape.emplace_back(1);
        break;
    }
    if (!is_array(term)) continue;
    const bool is_mask = term.kind == Term::Mask;
    picks_.push_back({numel(Shape(shape.begin() + first, shape.end())),
                      is_mask ? 1 : static_cast<int>(term.shape.size()), is_mask});
    for (const int64_t own : axis_range(first, std::ssize(shape))) picked.push_back(own);
  }
  keep(x.rank() - axis);
  view_ = reshape(view_, shape);

  rows_shape_ = without_axes(shape, picked);
  if (picked.empty()) return;
  place_ = picks_are_adjacent(index) ? static_cast<int>(picked[0]) : 0;
  order_ = axis_range(0, view_.rank());
  std::erase_if(order_, [&](int64_t own) { return std::ranges::binary_search(picked, own); });
  order_.insert(order_.begin() + place_, picked.begin(), picked.end());
  Sym choices = 1;
  for (const Pick& pick : picks_) choices = choices * pick.size;
  rows_shape_.insert(rows_shape_.begin() + place_, choices);
}

Node Selection::without_extra_axes(const Node& value) const {
  auto rank = std::ssize(rows_shape_);
  if (!picks_.empty()) rank += std::ranges::max(picks_, {}, &Pick::rank).rank - 1;
  Shape shape = value.shape();
  while (std::ssize(shape) > rank && shape[0] == 1) shape.erase(shape.begin());
  return prim::reshape(value, shape);
}

Node Selection::replaced(const Node& value) const {
  const Node values = assignable(without_extra_axes(value), view_.shape(), view_.dtype());
  return prim::where(prim::trues(view_.shape()), values, view_);
}

bool Selection::needs_positions(const Shape& value) const {
  if (picks_.size() != 1 || !picks_[0].is_mask) return true;
  const size_t from_end = rows_shape_.size() - place_;
  return value.size() >= from_end && value[value.size() - from_end] != 1;
}

Node Selection::filled(const Node& mask, const Node& value) const {
  const Node mixed = prim::where(spread_along(mask, place_, rows_shape_),
                                 prim::broadcast(fitted(value, {1}), rows_shape_), rows());
  const Node apart = prim::reshape(mixed, prim::permute(view_, order_).shape());
  return prim::permute(apart, inverse_order(order_));
}

Node Selection::read(std::span<const Node> arrays) const {
  const Node chosen = positions(arrays);
  const Shape shape = selected_shape(chosen.shape());
  return prim::reshape(prim::gather(rows(), place_, row_index(chosen)), shape);
}

Node Selection::written(std::span<const Node> arrays, const Node& value) const {
  const Node chosen = positions(arrays);
  const Node values = fitted(value, chosen.shape());
  if (view_ == prim::reshape(x_, view_.shape()) && std::ranges::is_sorted(order_)) {
    const Node index = row_index(checked_ahead(chosen, rows_shape_[place_]));
    const Node updated = scatter(rows(), place_, index, prim::reshape(values, index.shape()));
    return prim::reshape(updated, x_.shape());
  }
  // These rows would have to be copied out of x and back, so each element gets its own position.
  const Node numbered = prim::positions(x_.shape(), 0, row_major_strides(x_.shape()));
  const Node index = flatten(Selection(numbered, index_).read(arrays), 0, -1);
  const Node updated = scatter(flatten(x_, 0, -1), 0, checked_ahead(index, numel(x_.shape())),
                               flatten(values, 0, -1));
  return prim::reshape(updated, x_.shape());
}

Node Selection::rows() const { return prim::reshape(prim::permute(view_, order_), rows_shape_); }

// The arrays, broadcast together, as positions among the rows.
Node Selection::positions(std::span<const Node> arrays) const {
  if (picks_.size() == 1) return from_start(arrays[0], picks_[0].size);
  Node total = prim::zeros({}, DType::Int64);
  Node inside = prim::trues({});
  for (size_t i = 0; i < picks_.size(); ++i) {
    const Node size = picks_[i].size.node();
    const Node own = from_start(arrays[i], picks_[i].size);
    total = total * size + own;
    inside = inside * ge(own, integer(0)) * lt(own, size);
  }
  // An index that is out of its own axis's range must be an error, and not land on another row.
  return where(inside, total, integer(-1));
}

Shape Selection::selected_shape(const Shape& positions) const {
  Shape shape = rows_shape_;
  shape.insert(shape.erase(shape.begin() + place_), positions.begin(), positions.end());
  check_shape(shape);
  return shape;
}

// Repeating the positions along the other axes lets whole rows move at once.
Node Selection::row_index(const Node& positions) const {
  Shape shape = rows_shape_;
  shape[place_] = numel(positions.shape());
  return spread_along(positions, place_, shape);
}

Node Selection::fitted(const Node& value, const Shape& positions) const {
  return assignable(without_extra_axes(value), selected_shape(positions), x_.dtype());
}

}  // namespace tg::ops
