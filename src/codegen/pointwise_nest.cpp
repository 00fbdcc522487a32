// The nest of most kernels: a loop for each axis, the outer ones as tasks and one along the
// vectors.
#include <algorithm>
#include <cmath>
#include <optional>
#include <tuple>

#include "base/checked.h"
#include "codegen/axes.h"
#include "codegen/emitter.h"
#include "codegen/kept_row.h"
#include "codegen/nests.h"
#include "codegen/vector_math.h"
#include "codegen/vectorize.h"
#include "schedule/expression.h"

namespace tg {
namespace {

// The elements in a task: enough that finding its place costs little beside them.
constexpr int64_t task_elements = 4096;
// Tasks that each take a stretch of every row of a scatter must not share cache lines.
constexpr int64_t least_stretch = 128;
constexpr int64_t line_elements = 16;
// So small a window stays in the cache whatever the order.
constexpr double few_taps = 9;

// The elements that one point of the nest stands for, counting those that it reduces.
double elements_per_point(const Kernel& kernel) {
  double elements = 1;
  for (const Node& reduction : reductions_of(kernel)) {
    elements += points_of(axes_of(reduction)) / points_of(kernel.axes, ~reduction.axes());
  }
  return elements;
}

bool is_scan(const Nest& nest) { return nest.roots[0].source(0).op() == Op::Running; }

// Row axes go outermost, and the vector axis innermost among its kind. Only a scan's axes and
// `lines` go inside it.
void order_loops(Nest& nest, const Node& vector, uint64_t lines) {
  const uint64_t innermost = is_scan(nest) ? nest.serial_axes : lines;
  std::ranges::stable_sort(nest.axes, {}, [&](const Node& axis) {
    return std::tuple((innermost & bit_of(axis)) != 0, (nest.row_axes & bit_of(axis)) == 0,
                      axis == vector);
  });
}

// Where each lane of an access has a cache line of its own, as in a transpose, a line's worth of
// the axis along those lines runs inside the vector loop. Gives its bit, if there is one.
uint64_t split_along_lines(Nest& nest, const Node& vector) {
  if (!vector || nest.row_axes != 0 || nest.serial_axes != 0) return 0;
  for (const Node& node : topological_order(nest.roots, std::not_fn(is_reduction))) {
    if (node.op() != Op::Load && node.op() != Op::Store) continue;
    const Sym address = address_of(node);
    const auto along = std::ranges::find_if(
        nest.axes, [&](const Node& axis) { return stride_along(address, axis) == Sym(1); });
    if (rough_stride(address, vector) < line_elements || along == nest.axes.end() ||
        is_entangled(nest, *along)) {
      continue;
    }
    const uint64_t bit = bit_of(*along);
    if (extent_of(*along).max() > 2 * line_elements) {
      split_axis(nest, Node(*along), line_elements, 0);
    }
    nest.serial_axes = bit;
    return nest.serial_axes;
  }
  return 0;
}

// A depthwise convolution slides along a row with one vector of channels, so that its weights and
// its window stay in the nearest cache. Gives the row's bit, if that is what this is.
uint64_t slide_along_row(Nest& nest, const Node& vector) {
  if (!vector || nest.row_axes != 0 || nest.serial_axes != 0) return 0;
  for (const Node& node : topological_order(nest.roots, std::not_fn(is_reduction))) {
    if (node.op() != Op::Loop || !is_product_loop(node) || points_of(axes_of(node)) <= few_taps) {
      continue;
    }
    const uint64_t weights = node.source(0).source(1).axes();
    const Nodes sliding = select_axes(nest.axes, ~weights);
    if ((weights & bit_of(vector)) == 0 || sliding.size() < 2 ||
        is_entangled(nest, sliding.back())) {
      continue;
    }
    return nest.serial_axes = bit_of(sliding.back());
  }
  return 0;
}

// Takes the axes that number the tasks out of the nest. A chunk of the vector axis keeps its id.
Nodes take_task_axes(Nest& nest, const Node& vector, int lanes, double inner, double wanted) {
  const uint64_t all = bits_of(nest.axes);
  const auto can_share = [&](const Node& axis) {
    return (nest.row_axes == 0 || (nest.row_axes & bit_of(axis)) != 0) &&
           (nest.serial_axes & bit_of(axis)) == 0 && (axis.source(0).axes() & all) == 0;
  };
  Nodes candidates;
  for (const Node& axis : nest.axes) {
    if (can_share(axis)) {
      candidates.push_back(axis);
    } else {
      inner *= points_of(std::span(&axis, 1));
    }
  }
  Nodes tasks;
  for (auto axis = candidates.rbegin(); axis != candidates.rend(); ++axis) {
    const int64_t extent = extent_of(*axis).max();
    auto fits = static_cast<int64_t>(std::ceil(wanted / inner));
    if (nest.serial_axes != 0 && *axis == vector) fits = std::max(fits, least_stretch);
    const int64_t chunk = round_up(tasks.empty() ? fits : 1, *axis == vector ? lanes : 1);
    inner *= static_cast<double>(extent);
    if (chunk >= extent) continue;
    Node task = *axis;
    if (chunk > 1 && !is_entangled(nest, *axis)) {
      task = nest.axes[split_axis(nest, *axis, chunk, 0)];
    }
    std::erase(nest.axes, task);
    tasks.insert(tasks.begin(), task);
  }
  return tasks;
}

}  // namespace

Tasks pointwise_nest(Emitter& emitter, Kernel kernel) {
  const CodegenOptions& options = emitter.options();
  const double per_point = elements_per_point(kernel);
  const double work = points_of(kernel.axes) * per_point *
                      static_cast<double>(instruction_count(topological_order(kernel.stores)));
  Nest nest = {std::move(kernel.axes), std::move(kernel.stores), kernel.row_axes,
               kernel.serial_axes};
  order_loops(nest, {}, 0);
  tidy_axes(nest, 0);
  const Node vector = options.vectorize ? choose_vector(nest, options.target) : Node();
  const int lanes = vector ? choose_lanes(nest, vector, false, options) : 1;
  const uint64_t lines = split_along_lines(nest, vector);
  order_loops(nest, vector, lines != 0 ? lines : slide_along_row(nest, vector));
  keep_row(emitter, nest, vector, lanes);
  const auto wanted = static_cast<double>(options.tuning.apply(Knob::TaskSize, task_elements));
  const Nodes tasks = take_task_axes(nest, vector, lanes, per_point, wanted);

  const auto place = std::ranges::find_if(nest.axes, [&](const Node& axis) {
    return vector ? id_of(axis) == id_of(vector) : (nest.serial_axes & bit_of(axis)) != 0;
  });
  const std::span outer(nest.axes.begin(), place);
  const std::span inner(vector ? place + 1 : place, nest.axes.end());
  std::optional<VectorLoop> vectors;
  if (vector) {
    vectors.emplace(*place, lanes, lane_id, extent_of(vector) % lanes == 0);
    Nest whole = nest;
    whole.axes.insert(whole.axes.begin(), tasks.begin(), tasks.end());
    emitter.look_ahead(plan_lookahead(whole, *place));
    vectors->try_overlap(nest.roots);
    nest.roots = substitute(nest.roots, {{*place, vectors->position().node()}});
  }

  const auto body = [&] {
    if (is_scan(nest)) emitter.restart(nest.roots[0].source(0));
    emitter.for_axes(inner, nest.roots, [&] { emitter.store(nest.roots); });
  };
  const Sym count = emitter.for_tasks(tasks, nest.roots, [&] {
    emitter.for_axes(outer, nest.roots,
                     [&] { vectors ? emitter.for_vectors(*vectors, nest.roots, body) : body(); });
  });
  return {count, work / std::max(1.0, points_of(tasks))};
}

}  // namespace tg
