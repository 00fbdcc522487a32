// The parts depend on the sizes alone, never on the number of threads, so neither do the results.
#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "ir/traverse.h"
#include "schedule/expression.h"
#include "schedule/gpu_passes.h"
#include "schedule/passes.h"

namespace tg {
namespace {

constexpr double most_parts = 32;
// With more results than this there is work for every thread already. A contraction has the higher
// bound because its parts also keep each thread's operands in its own cache.
constexpr double few_results = 256;
constexpr double few_products = 1 << 15;
// A part must be long enough to pay for storing its results and adding them up.
constexpr double shortest_part = 512;
constexpr double shortest_streamed_part = 96;
constexpr double least_work = 1 << 15;
// In elements. Less work than this is in the cache, and a shorter stride is one strip.
constexpr double least_banded_work = 1 << 18;
constexpr double least_band_stride = 48;
constexpr double band_rows = 32;

// Whether a few rows are multiplied by a matrix that is read where it lies. Each part is then one
// stretch of memory, where a block of columns would be many short ones.
bool streams_rows(const Node& reduction, const Kernel& kernel) {
  constexpr double few_rows = 4;
  constexpr double long_row = 256;
  constexpr double large_matrix = 1 << 18;
  if (reduction.op() != Op::Dot) return false;
  const Node& matrix = load_of(reduction.source(1));
  return points_of(kernel.axes, ~matrix.axes()) <= few_rows &&
         points_of(kernel.axes, matrix.axes()) * points_of(axes_of(reduction)) >= large_matrix &&
         rough_stride(address_of(matrix), axes_of(reduction).back()) > long_row;
}

// Of one kind, among a Loop's own terms: not inside the reductions that those use.
Nodes in_terms(const Node& loop, Op op) {
  Nodes nodes = topological_order({&loop.source(0), 1}, std::not_fn(is_reduction));
  std::erase_if(nodes, [&](const Node& node) { return node.op() != op; });
  return nodes;
}

// Each part computes those reductions again, as a variance does its mean, so it must be no shorter.
double repeated_terms(const Node& reduction) {
  double terms = 0;
  for (const Node& inner : in_terms(reduction, Op::Loop)) terms += points_of(axes_of(inner));
  return terms;
}

// Whether a Loop's terms lie far apart in a buffer that has an element for each. If they shared
// elements, the bands' results could be far larger than anything that is read.
bool walks_down(const Pipeline& pipeline, const Node& loop, double work) {
  return std::ranges::any_of(in_terms(loop, Op::Load), [&](const Node& load) {
    return elements_of(pipeline.buffers[buffer_of(load)].shape) >= work &&
           std::ranges::all_of(axes_of(loop), [&](const Node& axis) {
             return rough_stride(address_of(load), axis) >= least_band_stride;
           });
  });
}

double parts_for(const Node& reduction, const Kernel& kernel) {
  const double results = points_of(kernel.axes, reduction.axes());
  const double terms = points_of(axes_of(reduction));
  if (results > (reduction.op() == Op::Dot ? few_products : few_results)) return 1;
  // A Loop that stands for a row is short, and shares its cache with the rest of the kernel.
  if (reduction.axes() != bits_of(kernel.axes)) return 1;
  // Long rows are best read whole, and a task each is enough.
  const auto is_row = [&](const Node& load) {
    return stride_along(address_of(load), axes_of(reduction).back()) == Sym(1);
  };
  if (reduction.op() == Op::Loop && results >= most_parts && !reduction.has_variables() &&
      std::ranges::any_of(in_terms(reduction, Op::Load), is_row)) {
    return 1;
  }
  const double shortest =
      std::max(streams_rows(reduction, kernel) ? shortest_streamed_part : shortest_part,
               repeated_terms(reduction));
  return std::floor(std::min({most_parts, terms / shortest, results * terms / least_work}));
}

// Where the results lie along the vectors, each walks down a narrow strip of memory. Short parts
// make that a few long streams instead.
double bands_for(const Pipeline& pipeline, const Node& reduction, const Kernel& kernel) {
  const double terms = points_of(axes_of(reduction));
  const double work = terms * points_of(kernel.axes);
  if (reduction.op() != Op::Loop || reduction.axes() != bits_of(kernel.axes) ||
      terms < 4 * band_rows || work < least_banded_work || !walks_down(pipeline, reduction, work)) {
    return 1;
  }
  return std::floor(terms / std::max(band_rows, repeated_terms(reduction)));
}

// The outermost axis that is long enough, or else the longest.
Node axis_to_split(const Node& reduction, double parts) {
  Nodes axes(axes_of(reduction).begin(), axes_of(reduction).end());
  const Nodes loads = loads_in(std::span(&reduction.source(0), 1));
  const auto leader = std::ranges::find_if(
      loads, [&](const Node& load) { return (load.axes() & bits_of(axes)) == bits_of(axes); });
  if (leader != loads.end()) sort_by_stride(axes, address_of(*leader));
  return *std::ranges::max_element(
      axes, {}, [&](const Node& axis) { return std::min(parts, points_of(std::span(&axis, 1))); });
}

// Adds the stage that computes the parts, and returns the Loop that combines them.
Node split(Pipeline& pipeline, const Stage& stage, const Node& reduction, double parts) {
  const Node axis = axis_to_split(reduction, parts);
  const Sym extent = extent_of(axis);
  int64_t length = ceil_div(extent.max(), static_cast<int64_t>(parts));
  // Long parts are whole vectors, whatever the width.
  constexpr int64_t widest_vector = 64;
  if (length > 4 * widest_vector) length = round_up(length, widest_vector);
  const Sym count = ceil_div(extent, Sym(length));
  if (count.max() <= 1) return reduction;

  int id = 0;
  for (const Node& other : stage.kernel.axes) id = std::max(id, id_of(other) + 1);
  const Node part = make_axis(id, count);
  const Node within = make_axis(id_of(axis), min(length, extent - Sym(part) * length));
  const NodeMap<Node> position = {{axis, (Sym(part) * length + Sym(within)).node()}};
  Nodes summed(axes_of(reduction).begin(), axes_of(reduction).end());
  std::ranges::replace(summed, axis, within);
  const Node first = substitute(reduction.source(0), position);
  const Node partial = reduction.op() == Op::Dot
                           ? make_dot(first, substitute(reduction.source(1), position), summed)
                           : make_loop(operation_of(reduction), first, summed);

  Shape shape = {count};
  Shape index = {Sym(part)};
  Nodes axes = {part};
  for (const Node& other : stage.kernel.axes) {
    shape.push_back(extent_of(other));
    index.emplace_back(other);
    axes.push_back(other);
  }
  const int buffer = pipeline.add(
      {.dtype = partial.dtype(), .device = stage.device, .shape = {numel(shape)}, .strides = {1}});
  pipeline.stages.push_back(
      {.kernel = {.axes = std::move(axes),
                  .stores = {make_store(buffer, partial, {flatten_index(index, shape)})},
                  .tile = stage.kernel.tile},
       .device = stage.device});

  const Node each_part = make_axis(first_reduce_id, count);
  index[0] = Sym(each_part);
  const Node stored = make_load(buffer, partial.dtype(), {flatten_index(index, shape)});
  return make_loop(operation_of(reduction), stored, std::span(&each_part, 1));
}

}  // namespace

void split_reductions(Pipeline& pipeline) {
  for (Stage& stage : std::exchange(pipeline.stages, {})) {
    Kernel& kernel = stage.kernel;
    const auto cut = [&](const std::function<double(const Node&, const Kernel&)>& count_parts) {
      kernel.stores = transform(kernel.stores, [&](const Node& node) {
        const double parts = is_reduction(node) ? count_parts(node, kernel) : 1;
        return parts > 1 ? split(pipeline, stage, node, parts) : node;
      });
    };
    if (const Gpu* gpu = pipeline.gpu_of(stage)) {
      cut(std::bind_front(gpu_parts_for, *gpu));
    } else {
      cut(std::bind_front(bands_for, std::cref(pipeline)));
      cut(parts_for);
    }
    if (std::ranges::count(reductions_of(kernel), Op::Dot, &Node::op) == 0) kernel.tile.reset();
    pipeline.stages.push_back(std::move(stage));
  }
}

}  // namespace tg
