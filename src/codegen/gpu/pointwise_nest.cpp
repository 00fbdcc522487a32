// The nest of kernels that reduce nothing.
#include <algorithm>

#include "codegen/gpu/nests.h"
#include "codegen/vector_math.h"
#include "schedule/expression.h"
#include "schedule/gpu_plan.h"

namespace tg::gpu {
namespace {

// A card reaches its bandwidth only with a few loads in flight for each thread.
constexpr int64_t most_points_each = 4;
// A body longer than this hides the wait for memory by itself.
constexpr size_t long_body = 200;

// In a transpose, a warp takes a sector along the loads for each of a few places along the stores.
void split_along_loads(Nest& nest) {
  const Sym address = leading_address(nest.roots, nest.axes);
  const auto along = std::ranges::find_if(
      nest.axes, [&](const Node& axis) { return stride_along(address, axis) == Sym(1); });
  if (along == nest.axes.end() || rough_stride(address, nest.axes.back()) < sector_elements ||
      extent_of(*along) % sector_elements != 0) {
    return;
  }
  const auto inner = static_cast<ptrdiff_t>(split_axis(nest, Node(*along), sector_elements, 0)) + 1;
  std::rotate(nest.axes.begin() + inner, nest.axes.begin() + inner + 1, nest.axes.end());
}

}  // namespace

Grid pointwise_nest(Group& group, Nest nest) {
  sort_by_stride(nest.axes, address_of(nest.roots[0]));
  tidy_axes(nest, 0);
  split_along_loads(nest);
  const Sym count = count_of(nest.axes);
  const double points = points_of(nest.axes);
  const int64_t threads = form_teams(points, 1, true, group.gpu(), group.most_threads()).threads();
  const bool repeats = points >= most_points_each * threads_to_fill(group.gpu()) &&
                       instruction_count(topological_order(nest.roots)) <= long_body;
  const int64_t each = group.tuning().apply(Knob::TaskSize, repeats ? most_points_each : 1);
  const int64_t step = each * threads;

  // An output may be an input's memory, so the compiler would move no load past a store.
  std::vector<Instruction> writes;
  const Number first = group.number() * step + group.thread();
  group.emitter().hoist(nest.roots);
  for (int64_t i = 0; i < each; ++i) {
    const Number position = first + i * threads;
    group.at_point(nest.axes, group.clamp(position, count, step), [&] {
      std::ranges::copy(group.prepare(nest.roots, group.is_before(position, count, step)),
                        std::back_inserter(writes));
    });
  }
  for (const Instruction& write : writes) group.code().add(write);
  return {ceil_div(count, Sym(step)), threads};
}

}  // namespace tg::gpu
