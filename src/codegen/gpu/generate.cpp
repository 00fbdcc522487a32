#include "codegen/gpu/generate.h"

#include "codegen/gpu/nests.h"
#include "codegen/halves.h"
#include "ir/variable.h"
#include "schedule/expression.h"

namespace tg::gpu {
namespace {

Grid emit_nest(Group& group, const Kernel& kernel) {
  Nest nest = {kernel.axes, kernel.stores, kernel.row_axes, kernel.serial_axes};
  if (kernel.tile) return tiled_nest(group, std::move(nest), *kernel.tile);
  nest.roots = expand_halves(nest.roots);
  if (scatters(nest.roots[0])) return scattering_nest(group, nest);
  if (nest.roots[0].source(0).op() == Op::Running) return scanning_nest(group, nest);
  if (!reductions_of(kernel).empty()) return reducing_nest(group, std::move(nest));
  return pointwise_nest(group, std::move(nest));
}

std::vector<Range> ranges_of_scalars(const Kernel& kernel) {
  std::vector<Range> ranges;
  for (const Node& variable : variables_of(Nodes{group(kernel.axes), group(kernel.stores)})) {
    const auto slot = static_cast<size_t>(variable_id(variable));
    ranges.resize(std::max(ranges.size(), slot + 1));
    ranges[slot] = variable.range();
  }
  return ranges;
}

}  // namespace

LoopTree generate(const Kernel& kernel, const CodegenOptions& options) {
  Group group(options);
  const Grid grid = emit_nest(group, kernel);
  return {.instructions = group.code().finish(),
          .tasks = grid.groups,
          .threads = static_cast<int>(grid.threads),
          .shared_bytes = group.shared_bytes(),
          .ranges = ranges_of_scalars(kernel)};
}

}  // namespace tg::gpu
