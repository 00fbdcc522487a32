// Tiles are priced in cycles of a multiprocessor that starts four warps' instructions in each.
#include <algorithm>
#include <cmath>

#include "ir/traverse.h"
#include "schedule/expression.h"
#include "schedule/gpu_passes.h"
#include "schedule/gpu_plan.h"

namespace tg {
namespace {

// With fewer rows, columns or terms, most of a tile would be empty.
constexpr double shortest_side = 8;
// What the largest tile needs.
constexpr int64_t least_shared_bytes = 20 << 10;
// Bringing one of a thread's rows or columns to it through shared memory, in multiply-adds.
constexpr double operand_cost = 2.5;
constexpr double tensor_core_speedup = 8;
// A group that is alone on its multiprocessor leaves it idle at every barrier.
constexpr double groups_per_unit = 2;
constexpr double warps_per_cycle = 4;
constexpr double launch_cycles = 4000;
// Writing one result of a part and reading it back.
constexpr double partial_result_cycles = 0.5;
// A part must be long enough to pay for that: in terms for a tile, and for each thread of a team.
constexpr double shortest_tiled_part = 128;
constexpr double shortest_share = 16;
constexpr double fewest_parts = 3;
constexpr double most_parts = 1024;
// A thread adds its products one after another, and rounding errors grow with their number.
constexpr double deepest_sum = 8192;

double groups_of(const ProductAxes& axes, Tile tile) {
  return points_of(axes.batches) * std::ceil(points_of(axes.rows) / tile.rows) *
         std::ceil(points_of(axes.columns) / tile.vectors);
}

// `shortage` is how many times more threads the card could use.
double parts_within(double shortage, double terms_each, double shortest) {
  const double parts = std::floor(std::min({shortage, terms_each / shortest, most_parts}));
  return parts >= fewest_parts ? parts : 1;
}

double tiled_parts(const ProductAxes& axes, double depth, Tile tile, const Gpu& gpu) {
  const double shortage = groups_per_unit * gpu.units / groups_of(axes, tile);
  return std::max(parts_within(shortage, depth, shortest_tiled_part),
                  std::ceil(depth / deepest_sum));
}

double cycles_of(const Node& dot, const ProductAxes& axes, Tile tile, const Gpu& gpu) {
  const double depth = points_of(axes_of(dot));
  const double parts = tiled_parts(axes, depth, tile, gpu);
  const double groups = groups_of(axes, tile) * parts;
  const double rows = static_cast<double>(tile.rows) / threads_per_side;
  const double columns = static_cast<double>(tile.vectors) / threads_per_side;
  const double instructions =
      rows * columns / (tensor_core_dtype(dot, gpu) ? tensor_core_speedup : 1) +
      (rows + columns) * operand_cost;
  const double turns = std::max(std::ceil(groups / gpu.units), std::sqrt(groups_per_unit));
  const double cycles =
      turns * depth / parts * instructions * usual_threads / warp_threads / warps_per_cycle;
  if (parts == 1) return cycles;
  return cycles + launch_cycles +
         groups * tile.rows * tile.vectors * partial_result_cycles / gpu.units;
}

std::optional<Tile> choose_tile(const Node& dot, const ProductAxes& axes, const Gpu& gpu) {
  if (gpu.most_threads < usual_threads || gpu.shared_bytes < least_shared_bytes ||
      std::min({points_of(axes.rows), points_of(axes.columns), points_of(axes_of(dot))}) <
          shortest_side) {
    return std::nullopt;
  }
  const Range sides = tile_sides(dot, gpu);
  std::optional<Tile> best;
  for (auto rows = static_cast<int>(sides.min); rows <= sides.max; rows *= 2) {
    for (auto columns = static_cast<int>(sides.min); columns <= sides.max; columns *= 2) {
      const Tile tile = {rows, columns};
      if (!best || cycles_of(dot, axes, tile, gpu) < cycles_of(dot, axes, *best, gpu)) best = tile;
    }
  }
  return best;
}

void tile(Kernel& kernel, const Gpu& gpu) {
  const Nodes reductions = reductions_of(kernel);
  if (reductions.size() != 1 || reductions[0].op() != Op::Dot) return;
  Node dot = reductions[0];
  // Neighbouring threads store neighbouring columns, and those belong to the second operand.
  const ProductAxes axes = product_axes(dot, kernel.axes);
  if (lies_along(address_of(kernel.stores[0]), axes.rows, axes.columns)) {
    Nodes sources = dot.sources();
    std::swap(sources[0], sources[1]);
    dot = with_sources(dot, std::move(sources));
  }
  kernel.tile = choose_tile(dot, product_axes(dot, kernel.axes), gpu);
  if (kernel.tile) kernel.stores = substitute(kernel.stores, {{reductions[0], dot}});
}

}  // namespace

void tile_for_gpus(Pipeline& pipeline) {
  for (Stage& stage : pipeline.stages) {
    if (const Gpu* gpu = pipeline.gpu_of(stage)) tile(stage.kernel, *gpu);
  }
}

double gpu_parts_for(const Gpu& gpu, const Node& reduction, const Kernel& kernel) {
  if (reduction.axes() != bits_of(kernel.axes)) return 1;
  const double terms = points_of(axes_of(reduction));
  if (kernel.tile)
    return tiled_parts(product_axes(reduction, kernel.axes), terms, *kernel.tile, gpu);
  const Kernel alone = {.axes = kernel.axes, .stores = {reduction}, .tile = {}};
  const auto size =
      static_cast<double>(choose_teams(alone, gpu, usual_threads, terms_per_thread).size);
  const double parts = parts_within(threads_to_fill(gpu) / (points_of(kernel.axes) * size),
                                    terms / size, shortest_share);
  return reduction.op() == Op::Dot ? std::max(parts, std::ceil(terms / size / deepest_sum)) : parts;
}

}  // namespace tg
