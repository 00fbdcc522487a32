#include "schedule/kernel.h"

#include <algorithm>

#include "base/hash.h"
#include "base/text.h"
#include "ir/print.h"
#include "ir/traverse.h"
#include "ir/variable.h"
#include "schedule/collective.h"
#include "schedule/expression.h"

namespace tg {
namespace {

// An extent that depends on another axis counts as its greatest value.
double points_now(std::span<const Node> axes, uint64_t among, std::span<const int64_t> scalars) {
  double points = 1;
  for (const Node& axis : axes) {
    if ((bit_of(axis) & among) == 0) continue;
    const Sym extent = extent_of(axis);
    points *= static_cast<double>(extent.axes() == 0 ? evaluate(extent, scalars) : extent.max());
  }
  return points;
}

bool is_arithmetic(const Node& node) { return is_elementwise(node.op()) && is_float(node.dtype()); }

}  // namespace

Nodes reductions_of(const Kernel& kernel) {
  Nodes found = topological_order(kernel.stores);
  std::erase_if(found, [](const Node& node) { return !is_reduction(node); });
  return found;
}

std::vector<Kernel> phases_of(const Kernel& kernel) {
  if (kernel.phases.empty()) return {kernel};
  std::vector<Kernel> phases;
  std::span<const Node> rest = kernel.stores;
  for (const Phase& phase : kernel.phases) {
    const std::span own = rest.first(phase.stores);
    phases.push_back({.axes = phase.axes,
                      .stores = {own.begin(), own.end()},
                      .row_axes = phase.row_axes,
                      .tile = phase.tile});
    rest = rest.subspan(phase.stores);
  }
  return phases;
}

std::string name_of(const Kernel& kernel) {
  if (is_collective(kernel))
    return concat("collective_", numel(CollectiveStep(kernel).shape).max());
  const Nodes reductions = reductions_of(kernel);
  std::string name = reductions.empty() && kernel.serial_axes == 0 ? "E" : "r";
  const auto add = [&](std::span<const Node> axes) {
    for (const Node& axis : axes) name += concat("_", extent_of(axis).max());
  };
  add(kernel.axes);
  if (!kernel.phases.empty()) add(kernel.phases.back().axes);
  if (!reductions.empty()) add(axes_of(reductions.back()));
  return name.size() == 1 ? name + "_1" : name;
}

std::string print_kernel(const Kernel& kernel) {
  return concat("kernel ", name_of(kernel), "\n", print_graph(kernel.stores));
}

double count_operations(const Kernel& kernel, std::span<const int64_t> scalars) {
  if (!kernel.phases.empty()) {
    double each = 0;
    for (const Kernel& phase : phases_of(kernel)) each += count_operations(phase, scalars);
    return each * points_of(kernel.axes);
  }
  const auto count = [&](std::span<const Node> roots, std::span<const Node> loop_axes) {
    double operations = 0;
    const auto outside_loops = [](const Node& node) { return !is_reduction(node); };
    for (const Node& node : topological_order(roots, outside_loops)) {
      if (!is_arithmetic(node)) continue;
      operations += points_now(kernel.axes, node.axes(), scalars) *
                    points_now(loop_axes, node.axes(), scalars);
    }
    return operations;
  };
  double total = count(kernel.stores, {});
  for (const Node& reduction : reductions_of(kernel)) {
    const double terms = points_now(kernel.axes, reduction.axes(), scalars) *
                         points_now(axes_of(reduction), all_axes, scalars);
    total += reduction.op() == Op::Dot
                 ? 2 * terms
                 : terms + count(std::span(&reduction.source(0), 1), axes_of(reduction));
  }
  return total;
}

}  // namespace tg

size_t std::hash<tg::Kernel>::operator()(const tg::Kernel& kernel) const noexcept {
  uint64_t mixed = 0;
  for (const tg::Node& axis : kernel.axes) mixed = tg::hash_mix(mixed, axis.hash());
  for (const tg::Node& store : kernel.stores) mixed = tg::hash_mix(mixed, store.hash());
  return mixed;
}
