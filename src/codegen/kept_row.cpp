#include "codegen/kept_row.h"

#include <algorithm>
#include <ranges>
#include <unordered_set>

#include "codegen/vector_math.h"
#include "schedule/expression.h"

namespace tg {
namespace {

// Fewer instructions than this cost no more than a store and a load.
constexpr size_t least_saved = 12;

Nodes nodes_along(const Node& root, const Node& axis) {
  const auto varies = [&](const Node& node) { return (node.axes() & bit_of(axis)) != 0; };
  Nodes nodes = topological_order(
      {&root, 1}, [&](const Node& node) { return varies(node) && node.op() != Op::Load; });
  std::erase_if(nodes, std::not_fn(varies));
  return nodes;
}

// The largest part of a reduction's term that the stores have too, with `column` for its axis.
Node repeated_part(const Node& loop, const Node& column, const std::unordered_set<Node>& outside) {
  const Node& axis = axes_of(loop)[0];
  const Nodes inside = nodes_along(loop.source(0), axis);
  const Nodes moved = substitute(inside, {{axis, column}});
  for (size_t i = inside.size(); i-- > 0;) {
    if (is_float(inside[i].dtype()) && outside.contains(moved[i]) &&
        instruction_count(nodes_along(inside[i], axis)) >= least_saved) {
      return inside[i];
    }
  }
  return {};
}

}  // namespace

void keep_row(Emitter& emitter, Nest& nest, const Node& vector, int lanes) {
  const Nodes columns = select_axes(nest.axes, ~nest.row_axes);
  if (columns.size() != 1) return;
  const Node& column = columns[0];
  // Vectors across the rows work on several rows at once.
  const int64_t rows = vector && vector != column ? lanes : 1;
  const Sym lane = rows > 1 ? Sym(vector) % rows : 0;
  const int64_t elements = extent_of(column).max() * rows;

  const Nodes order = topological_order(nest.roots, std::not_fn(is_reduction));
  const std::unordered_set<Node> outside(order.begin(), order.end());
  for (const Node& loop : std::views::reverse(order)) {
    if (loop.op() != Op::Loop || (loop.axes() & bit_of(column)) != 0 || axes_of(loop).size() != 1 ||
        extent_of(axes_of(loop)[0]) != extent_of(column) ||
        (rows > 1 && (loop.axes() & bit_of(vector)) == 0)) {
      continue;
    }
    const Node part = repeated_part(loop, column, outside);
    if (!part || elements * size_of(part.dtype()) > emitter.options().target.l2_bytes / 2) continue;
    const Node& axis = axes_of(loop)[0];
    const Sym first = lane + emitter.reserve_scratch(part.dtype(), elements);
    const Node kept(
        {Op::Store, part.dtype(), {}, {part, (first + Sym(axis) * rows).node()}, {scratch_buffer}});
    const Node keeping =
        make_loop(operation_of(loop), substitute(loop.source(0), {{part, kept}}), axes_of(loop));
    const Node again = make_load(scratch_buffer, part.dtype(), {first + Sym(column) * rows});
    nest.roots =
        substitute(nest.roots, {{substitute(part, {{axis, column}}), again}, {loop, keeping}});
    return;
  }
}

Lookahead plan_lookahead(const Nest& nest, const Node& vector) {
  const Nodes rows = select_axes(nest.axes, nest.row_axes);
  if (!vector || rows.empty() || select_axes(nest.axes, ~nest.row_axes) != Nodes{vector}) return {};
  Lookahead ahead = {.column = vector};
  Nodes roots = nest.roots;
  for (const Node& node : topological_order(nest.roots)) {
    if (node.op() != Op::Loop || axes_of(node).size() != 1 ||
        extent_of(axes_of(node)[0]) != extent_of(vector)) {
      continue;
    }
    ahead.loop = node;
    // Once a row is kept, only the reductions read the input.
    for (const Node& load : loads_in({&node.source(0), 1})) {
      roots.push_back(substitute(load, {{axes_of(node)[0], vector}}));
    }
  }
  for (const Node& node : topological_order(roots)) {
    const bool loads = node.op() == Op::Load;
    if ((!loads && node.op() != Op::Store) || buffer_of(node) == scratch_buffer) continue;
    const Sym address = address_of(node);
    const std::optional<Sym> row = stride_along(address, rows.back());
    if (!row || *row == 0 || !is_affine(address) || stride_along(address, vector) != Sym(1)) {
      continue;
    }
    ahead.loads.push_back(make_load(buffer_of(node), loads ? node.dtype() : node.source(0).dtype(),
                                    {loads ? address + *row : address}));
  }
  // The loop runs as far out as it can, where the rows that it does not depend on are unknown.
  const uint64_t known = (ahead.loop ? ahead.loop.axes() : 0) | bit_of(vector);
  std::erase_if(ahead.loads, [&](const Node& load) { return (load.axes() & ~known) != 0; });
  return ahead;
}

}  // namespace tg
