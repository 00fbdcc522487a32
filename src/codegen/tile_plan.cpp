#include "codegen/tile_plan.h"

#include <algorithm>
#include <ranges>

#include "base/checked.h"
#include "ir/traverse.h"
#include "schedule/expression.h"

namespace tg {
namespace {

constexpr int64_t usual_block_rows = 192;
// A block is summed in the contraction's own dtype, so its depth bounds the rounding.
constexpr int64_t deepest_block = 1024;
// Enough tasks that many threads finish together, if each is still worth handing out.
constexpr double enough_tasks = 32;
constexpr double least_task_products = 1 << 18;
// An operand whose rows are far apart is read a few rows at a time, each a long stream.
constexpr int64_t streamed_rows = 8;
constexpr int64_t streamed_bytes = 8192;
constexpr double far_apart_bytes = 1024;
constexpr int64_t page_bytes = 4096;
// Enough for a line to come from the L2 cache.
constexpr int64_t steps_ahead = 12;
constexpr int64_t lines_ahead = 4;

// Moves the outer part of the depth to plan.block_axes, leaving at most `limit`. Returns what is
// left.
int64_t split_depth(TilePlan& plan, int64_t limit) {
  int64_t inner = 1;
  size_t place = plan.depth.axes.size();
  while (place > 0 && saturating_mul(inner, extent_of(plan.depth.axes[place - 1]).max()) <= limit) {
    inner *= extent_of(plan.depth.axes[--place]).max();
  }
  if (place > 0 && limit / inner > 1) {
    const Node axis = plan.depth.axes[place - 1];
    const int64_t extent = extent_of(axis).max();
    const int64_t size = ceil_div(extent, ceil_div(extent, limit / inner));
    place = split_axis(plan.depth, axis, size, first_reduce_id) + 1;
    inner *= size;
  }
  const auto middle = plan.depth.axes.begin() + static_cast<ptrdiff_t>(place);
  plan.block_axes.assign(plan.depth.axes.begin(), middle);
  plan.depth.axes.erase(plan.depth.axes.begin(), middle);
  return std::max<int64_t>(inner, 1);
}

// Sizes the blocks of the depth for the caches. Returns how many columns then fit beside one.
int64_t fit_to_caches(TilePlan& plan, const CodegenOptions& options) {
  const Target& target = options.target;
  const Tuning& tuning = options.tuning;
  const Node load = plan.vector_load();
  const Sym address = address_of(load);
  const int stored_bytes = size_of(load.dtype());
  plan.streams = std::ranges::all_of(plan.depth.axes, [&](const Node& axis) {
    return rough_stride(address, axis) * stored_bytes > far_apart_bytes;
  });
  // Half of each cache, since other data passes through it too. The L2's half holds two blocks.
  const int64_t fits = plan.streams ? streamed_rows * std::min(plan.tile.rows, 4)
                                    : target.l1_bytes / 2 / (int64_t{plan.tile.rows} * plan.bytes);
  // A transposed operand gives a tile only part of a line at each step, and the next tile the
  // rest.
  const bool crosses_lines = std::ranges::all_of(plan.depth.axes, [&](const Node& axis) {
    return rough_stride(address_of(plan.depth.roots[0]), axis) * plan.bytes >= cache_line_bytes;
  });
  const int64_t deepest = crosses_lines ? target.l1_bytes / 4 / cache_line_bytes : deepest_block;
  const bool whole_fits = points_of(plan.depth.axes) <= static_cast<double>(fits);
  const int64_t depth = split_depth(
      plan, tuning.apply(Knob::DepthBlock,
                         std::min(plan.streams || whole_fits ? fits : fits / 2, deepest)));
  const int64_t columns =
      (plan.streams ? streamed_bytes : target.l2_bytes / 4 / depth) / stored_bytes;
  const int64_t most_columns =
      streamed_bytes / plan.bytes / (plan.rows.max() > plan.tile.rows ? 4 : 1);
  return std::clamp<int64_t>(columns, 1, most_columns);
}

// Halves the blocks of rows and of columns until there are enough tasks.
void cut_into_tasks(TilePlan& plan, int64_t columns, const Tuning& tuning) {
  const int64_t row_tiles = ceil_div(plan.rows.max(), plan.tile.rows);
  const int64_t column_tiles = ceil_div(plan.columns.max(), plan.width);
  int64_t row_blocks =
      ceil_div(row_tiles, ceil_div(tuning.apply(Knob::RowBlock, usual_block_rows), plan.tile.rows));
  int64_t column_blocks =
      ceil_div(column_tiles, ceil_div(tuning.apply(Knob::ColumnBlock, columns), plan.width));
  while (true) {
    plan.block_rows = ceil_div(row_tiles, row_blocks) * plan.tile.rows;
    plan.block_columns = ceil_div(column_tiles, column_blocks) * plan.width;
    // Rows whose number changes may be few, and then only the columns make tasks.
    const bool sure = plan.rows.is_constant() || plan.block_columns == plan.width;
    const double tasks =
        points_of(plan.batch_axes) * static_cast<double>((sure ? row_blocks : 2) * column_blocks);
    if (plan.in_task || tasks >= (plan.streams ? enough_tasks / 8 : enough_tasks) ||
        plan.task_products() < 2 * least_task_products) {
      break;
    }
    if (plan.block_columns > plan.width &&
        (!sure || plan.block_columns >= plan.block_rows || plan.block_rows == plan.tile.rows)) {
      column_blocks *= 2;
    } else if (plan.block_rows > plan.tile.rows) {
      row_blocks *= 2;
    } else {
      break;
    }
  }
}

// So few rows are cut only to make tasks. The L2 cache must hold two whole blocks of columns, with
// as much room as a third for the rows.
bool can_share_fetching(const TilePlan& plan, const Target& target) {
  const double block_bytes = points_of(axes_of(plan.dot)) * size_of(plan.vector_load().dtype()) *
                             static_cast<double>(plan.block_columns);
  return plan.rows.is_constant() && plan.rows.max() > plan.block_rows &&
         plan.rows.max() <= usual_block_rows && plan.columns.max() > plan.block_columns &&
         3 * block_bytes <= static_cast<double>(target.l2_bytes);
}

// The innermost steps of the depth over which a tile reads the vector operand without a gap.
struct Stretch {
  int64_t steps = 1;
  Sym step = 0;  // the current one
};

Stretch stretch_of(const TilePlan& plan, const Sym& address) {
  Stretch stretch;
  for (const Node& axis : std::views::reverse(plan.depth.axes)) {
    if (coefficient_of(address, axis) != stretch.steps * plan.width) break;
    stretch.step = stretch.step + Sym(axis) * stretch.steps;
    stretch.steps *= extent_of(axis).max();
  }
  return stretch;
}

}  // namespace

Node TilePlan::vector_load() const { return loads_in({&depth.roots[1], 1})[0]; }

double TilePlan::task_products() const {
  return static_cast<double>(std::min(block_rows, rows.max())) *
         static_cast<double>(std::min(block_columns, columns.max())) * points_of(axes_of(dot));
}

TilePlan plan_tiles(const Kernel& kernel, Tile tile, const CodegenOptions& options, bool in_task) {
  TilePlan plan;
  plan.tile = tile;
  plan.in_task = in_task;
  plan.dot = reductions_of(kernel).front();
  plan.bytes = size_of(plan.dot.dtype());
  plan.lanes = options.target.vector_bytes / plan.bytes;
  plan.width = int64_t{plan.lanes} * tile.vectors;
  plan.column = kernel.axes.back();
  plan.columns = extent_of(plan.column);
  plan.depth = {{axes_of(plan.dot).begin(), axes_of(plan.dot).end()},
                {plan.dot.source(0), plan.dot.source(1)}};

  uint64_t batches = plan.dot.source(1).axes();
  for (const Node& axis : plan.depth.axes) batches |= axis.source(0).axes();
  const std::span others(kernel.axes.begin(), kernel.axes.end() - 1);
  plan.batch_axes = select_axes(others, batches);
  plan.row_axes = select_axes(others, ~batches);
  for (const Node& axis : plan.row_axes) plan.row_shape.push_back(extent_of(axis));
  plan.rows = numel(plan.row_shape);

  tidy_axes(plan.depth, first_reduce_id);
  cut_into_tasks(plan, fit_to_caches(plan, options), options.tuning);
  plan.shares_fetching = can_share_fetching(plan, options.target);
  return plan;
}

Shape to_prefetch(const TilePlan& plan, const Sym& column, const Sym& row_tile,
                  const Sym& first_row_tile) {
  const auto address_at = [&](const Sym& at) {
    return substitute(address_of(plan.vector_load()), {{plan.column, at.node()}});
  };
  const Sym address = address_at(column);
  const int64_t bytes = size_of(plan.vector_load().dtype());
  const auto lines = [&](const Sym& first, int64_t count) {
    Shape addresses;
    for (int64_t i = 0; i < count; i += cache_line_bytes / bytes) addresses.push_back(first + i);
    return addresses;
  };
  const int64_t readers =
      ceil_div(plan.shares_fetching ? plan.rows.max() : plan.block_rows, plan.tile.rows);
  const Stretch stretch = stretch_of(plan, address);
  if (stretch.steps == 1 && !plan.depth.axes.empty()) {
    // Not a panel, and the hardware is slow to follow a stride.
    if (plan.block_rows == plan.tile.rows) return {};
    const Sym stride = coefficient_of(address, plan.depth.axes.back());
    return lines(
        address + (plan.streams ? lines_ahead * cache_line_bytes / bytes : stride * steps_ahead),
        plan.width);
  }
  // It does follow a lone reader of a panel, unless that is busy converting bytes.
  if (readers == 1) return bytes == 1 ? lines(address + page_bytes, plan.width) : Shape();
  if (plan.in_task) return {};
  // Weights mostly come from memory, and the first tile of rows would wait for them all. So each
  // tile fetches its share of the next block: of the depth, or else of the columns.
  Sym next = address + stretch.steps * plan.width;
  if (!plan.block_axes.empty() && !plan.shares_fetching) {
    next = address + coefficient_of(address, plan.block_axes.back());
  } else if (plan.columns.max() > plan.width) {
    next = address_at(column + plan.block_columns);
  }
  const Sym reader = plan.shares_fetching ? row_tile : row_tile - first_row_tile;
  const int64_t share = ceil_div(plan.width, readers);
  return lines(next - stretch.step * plan.width + (reader * stretch.steps + stretch.step) * share,
               share);
}

}  // namespace tg
