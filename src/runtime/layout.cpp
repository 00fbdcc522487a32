#include "runtime/layout.h"

#include <algorithm>
#include <cstdlib>
#include <ranges>

#include "base/checked.h"
#include "ops/ops.h"

namespace tg {
namespace {

// Each run of old axes that follow each other in memory can be cut up in any way.
std::optional<Layout> reshaped(const Layout& from, const Shape& shape) {
  Layout result = {shape, row_major_strides(shape), from.offset};
  if (numel(shape) == 0) return result;
  auto axis = std::ssize(shape);
  auto old = std::ssize(from.shape);
  while (old > 0) {
    if (from.shape[--old] == 1) continue;
    const Sym stride = from.strides[old];
    Sym run = from.shape[old];
    while (old > 0 && (from.shape[old - 1] == 1 || from.strides[old - 1] == stride * run)) {
      run = run * from.shape[--old];
    }
    Sym covered = 1;
    for (; covered != run && axis > 0; --axis) {
      result.strides[axis - 1] = stride * covered;
      covered = covered * shape[axis - 1];
    }
    if (covered != run) return std::nullopt;
  }
  return result;
}

std::optional<Layout> windowed(const Node& node, const Layout& from) {
  Layout result = {node.shape(), from.strides, from.offset};
  for (size_t i = 0; i < node.args().size(); i += 3) {
    const int64_t axis = node.arg(i);
    const int64_t step = node.arg(i + 1);
    const Sym& stride = from.strides[axis];
    const Sym span = (node.shape()[result.strides.size()] - 1) * node.arg(i + 2) + 1;
    // may_overlap, which guards assignments, sees overlapping windows only among constants.
    const bool fixed = stride.is_constant() && node.dim(axis).is_constant();
    if (!fixed && !always_le(span, step)) return std::nullopt;
    result.strides[axis] = stride * step;
    result.strides.push_back(stride * node.arg(i + 2));
  }
  return result;
}

std::optional<Layout> moved(const Node& node, const Layout& from) {
  Layout result = {node.shape(), from.strides, from.offset};
  switch (node.op()) {
    case Op::Reshape: return reshaped(from, node.shape());
    case Op::Permute:
      for (int i = 0; i < node.rank(); ++i) result.strides[i] = from.strides[node.arg(i)];
      return result;
    case Op::Expand:
      for (int i = 0; i < node.rank(); ++i) {
        if (from.shape[i] != node.dim(i)) result.strides[i] = 0;
      }
      return result;
    case Op::Slice: {
      Sym& stride = result.strides[node.arg(0)];
      result.offset = result.offset + Sym(node.source(1)) * stride;
      if (node.dim(node.arg(0)).max() > 1) stride = stride * node.arg(1);
      return result;
    }
    case Op::Window: return windowed(node, from);
    case Op::Strided:
      if (!ops::square_under(node)) return std::nullopt;
      result.strides.pop_back();
      result.strides.back() = result.strides.back() + from.strides.back();
      return result;
    default: return std::nullopt;
  }
}

}  // namespace

bool Layout::is_contiguous() const {
  Sym expected = 1;
  for (size_t i = shape.size(); i-- > 0;) {
    if (shape[i].max() > 1 && strides[i] != expected) return numel(shape) == 0;
    expected = expected * shape[i];
  }
  return true;
}

bool Layout::may_overlap() const {
  if (numel(shape) == 0) return false;
  std::vector<std::pair<int64_t, int64_t>> axes;
  for (size_t i = 0; i < shape.size(); ++i) {
    if (shape[i].max() <= 1) continue;
    if (strides[i] == 0) return true;
    if (strides[i].is_constant() && shape[i].is_constant()) {
      axes.emplace_back(std::abs(strides[i].constant()), shape[i].constant());
    }
  }
  std::ranges::sort(axes);
  int64_t reach = 0;
  for (const auto& [stride, size] : axes) {
    if (stride <= reach) return true;
    reach = checked_add(reach, checked_mul(stride, size - 1));
  }
  return false;
}

std::optional<Layout> layout_after(const Node& view, Layout from) {
  Nodes chain;
  for (Node node = view; node.op() != Op::Param;) {
    if (node.sources().empty()) return std::nullopt;
    chain.push_back(node);
    // A diagonal has strides even where its square can't be flattened with any.
    const Node square = ops::square_under(node);
    node = square ? square : node.source(0);
  }
  for (const Node& node : std::views::reverse(chain)) {
    std::optional<Layout> next = moved(node, from);
    if (!next) return std::nullopt;
    from = std::move(*next);
  }
  return from;
}

}  // namespace tg
