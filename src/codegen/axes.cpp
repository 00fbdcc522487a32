#include "codegen/axes.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "ir/traverse.h"
#include "schedule/expression.h"

namespace tg {
namespace {

// Leaves ids for the split into tasks.
constexpr size_t most_axes = 26;

bool is_division(const Node& node) { return node.op() == Op::FloorDiv || node.op() == Op::Mod; }

// Outside the reductions that don't depend on `axes`, which may use the same ids for their own.
Nodes nodes_on(const Nodes& roots, uint64_t axes) {
  Nodes nodes =
      topological_order(roots, [&](const Node& node) { return (node.axes() & axes) != 0; });
  std::erase_if(nodes, [&](const Node& node) { return (node.axes() & axes) == 0; });
  return nodes;
}

bool split_divided_axis(Nest& nest, int first_id) {
  if (nest.axes.size() >= most_axes) return false;
  for (const Node& node : nodes_on(nest.roots, bits_of(nest.axes))) {
    if (!is_division(node) || node.source(1).axes() != 0 || node.source(1).range().min <= 0) {
      continue;
    }
    const Sym size(node.source(1));
    for (const Node& axis : nest.axes) {
      const Sym extent = extent_of(axis);
      if ((Sym(node.source(0)) - Sym(axis)).is_constant() && extent != size && extent % size == 0 &&
          !is_entangled(nest, axis)) {
        split_axis(nest, Node(axis), size, first_id);
        return true;
      }
    }
  }
  return false;
}

bool join_axes(Nest& nest, size_t place) {
  const Node outer = nest.axes[place];
  const Node inner = nest.axes[place + 1];
  const uint64_t pair = bit_of(outer) | bit_of(inner);
  if (std::popcount(nest.row_axes & pair) == 1 || (nest.serial_axes & pair) != 0 ||
      is_entangled(nest, outer) || is_entangled(nest, inner)) {
    return false;
  }
  const Sym size = extent_of(inner);
  const Node joined = make_axis(id_of(outer), extent_of(outer) * size);
  Nodes roots = substitute(
      nest.roots, {{outer, (Sym(joined) / size).node()}, {inner, (Sym(joined) % size).node()}});
  if (std::ranges::any_of(nodes_on(roots, pair), is_division)) return false;
  nest.roots = std::move(roots);
  nest.axes[place] = joined;
  nest.axes.erase(nest.axes.begin() + static_cast<ptrdiff_t>(place) + 1);
  nest.row_axes &= ~bit_of(inner);
  return true;
}

}  // namespace

bool is_entangled(const Nest& nest, const Node& axis) {
  return (axis.source(0).axes() & bits_of(nest.axes)) != 0 ||
         std::ranges::any_of(topological_order(nest.roots), [&](const Node& node) {
           return node.op() == Op::Axis && (node.source(0).axes() & bit_of(axis)) != 0;
         });
}

void order_by_memory(Nest& nest) {
  const uint64_t all = bits_of(nest.axes);
  for (const Node& node : nodes_on(nest.roots, all)) {
    if (node.op() == Op::Load && (address_of(node).axes() & all) == all) {
      return sort_by_stride(nest.axes, address_of(node));
    }
  }
}

size_t split_axis(Nest& nest, const Node& axis, const Sym& size, int first_id) {
  const int id = first_id + std::countr_one(bits_of(nest.axes) >> first_id);
  const Sym extent = extent_of(axis);
  const bool even = extent % size == 0;
  const Node outer = make_axis(id, even ? extent / size : ceil_div(extent, size));
  const Node inner = make_axis(id_of(axis), even ? size : min(size, extent - Sym(outer) * size));
  nest.roots = substitute(nest.roots, {{axis, (Sym(outer) * size + Sym(inner)).node()}});
  if ((nest.row_axes & bit_of(axis)) != 0) nest.row_axes |= bit_of(outer);
  if ((nest.serial_axes & bit_of(axis)) != 0) nest.serial_axes |= bit_of(outer);
  const auto place = std::ranges::find(nest.axes, axis);
  *place = inner;
  const auto index = static_cast<size_t>(place - nest.axes.begin());
  nest.axes.insert(place, outer);
  return index;
}

void tidy_axes(Nest& nest, int first_id) {
  while (split_divided_axis(nest, first_id)) {
  }
  for (size_t place = 0; place + 1 < nest.axes.size();) {
    if (!join_axes(nest, place)) ++place;
  }
}

}  // namespace tg
