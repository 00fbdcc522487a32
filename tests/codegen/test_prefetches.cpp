// A prefetch changes no result, so only its addresses can show that it is of use.
#include <algorithm>
#include <set>

#include "codegen/tile_plan.h"
#include "ir/traverse.h"
#include "schedule/expression.h"

// Last, for its macros.
#include "support/cmocka_cpp.h"

namespace tg::test {
namespace {

constexpr Tile tile = {6, 4};
constexpr int64_t width = 64;
constexpr int64_t line = cache_line_bytes / sizeof(float);

// Of a product whose weights lie in panels. It reads `runs` runs of `steps` steps in each, which
// start `pitch` steps apart.
TilePlan plan_of(int64_t rows, int64_t columns, int64_t runs, int64_t steps, int64_t pitch) {
  const Node row = make_axis(0, rows);
  const Node column = make_axis(1, columns);
  const Nodes depth = {make_axis(first_reduce_id, runs), make_axis(first_reduce_id + 1, steps)};
  const Sym k = Sym(depth[0]) * pitch + Sym(depth[1]);
  const Sym place = (Sym(column) / width * runs * pitch + k) * width + Sym(column) % width;
  const Node dot = make_dot(make_load(1, DType::Float32, {Sym(row) * runs * pitch + k}),
                            make_load(2, DType::Float32, {place}), depth);
  Kernel kernel;
  kernel.axes = {row, column};
  kernel.stores = {make_store(0, dot, {Sym(row) * columns + Sym(column)})};
  CodegenOptions options;
  options.target.vector_bytes = 64;
  options.target.l2_bytes = 1 << 20;
  return plan_tiles(kernel, tile, options, false);
}

// Adds the cache lines of the addresses, at every step of the depth.
void add_lines(const TilePlan& plan, const Shape& addresses, std::set<int64_t>& lines) {
  Nodes axes = plan.block_axes;
  axes.insert(axes.end(), plan.depth.axes.begin(), plan.depth.axes.end());
  for (const Node& axis : axes) assert_true(extent_of(axis).is_constant());
  for (int64_t point = 0; point < static_cast<int64_t>(points_of(axes)); ++point) {
    NodeMap<Node> position;
    int64_t rest = point;
    for (const Node& axis : axes) {
      position[axis] = Sym(rest % extent_of(axis).constant()).node();
      rest /= extent_of(axis).constant();
    }
    for (const Sym& address : substitute(addresses, position)) {
      lines.insert(address.constant() / line);
    }
  }
}

void assert_first_columns_fetch_the_next(const TilePlan& plan) {
  assert_true(plan.columns.max() >= 2 * plan.block_columns);
  const int64_t tiles_in_task = plan.block_rows / tile.rows;
  std::set<int64_t> fetched;
  std::set<int64_t> needed;
  for (int64_t column = 0; column < plan.block_columns; column += width) {
    for (int64_t i = 0; i * tile.rows < plan.rows.max(); ++i) {
      add_lines(plan, to_prefetch(plan, column, i, i - i % tiles_in_task), fetched);
    }
    for (int64_t offset = 0; offset < width; offset += line) {
      const Sym next = column + plan.block_columns + offset;
      add_lines(plan, {substitute(address_of(plan.vector_load()), {{plan.column, next.node()}})},
                needed);
    }
  }
  assert_true(std::ranges::includes(fetched, needed));
  assert_true(fetched.size() <= needed.size() * 5 / 4);
}

void tasks_with_few_rows_share_the_fetching(void**) {
  const TilePlan plan = plan_of(96, 384, 1, 256, 256);
  assert_true(plan.block_rows < 96 && plan.block_axes.empty());
  assert_true(to_prefetch(plan, 0, 0, 0) != to_prefetch(plan, 0, 8, 8));
  assert_first_columns_fetch_the_next(plan);
}

void a_long_sum_fetches_the_next_columns_whole(void**) {
  const TilePlan plan = plan_of(48, 384, 1, 1024, 1024);
  assert_false(plan.block_axes.empty());
  assert_first_columns_fetch_the_next(plan);
}

void each_task_of_many_rows_fetches_for_itself(void**) {
  const TilePlan plan = plan_of(384, 4096, 1, 64, 64);
  const int64_t second_task = plan.block_rows / tile.rows;
  assert_true(to_prefetch(plan, 0, 0, 0) == to_prefetch(plan, 0, second_task, second_task));
  assert_first_columns_fetch_the_next(plan);
}

void a_sum_too_long_for_the_cache_fetches_its_next_block(void**) {
  constexpr int64_t depth = 4080;  // a whole number of blocks
  const TilePlan plan = plan_of(48, 384, 1, depth, depth);
  const auto block_steps = static_cast<int64_t>(points_of(plan.depth.axes));
  std::set<int64_t> fetched;
  for (int64_t i = 0; i < plan.block_rows / tile.rows; ++i) {
    add_lines(plan, to_prefetch(plan, 0, i, 0), fetched);
  }
  for (int64_t place = block_steps * width; place < depth * width; place += line) {
    assert_true(fetched.contains(place / line));
  }
  assert_false(fetched.contains(0));
}

// As when a convolution's sum is cut by its channels.
void a_panel_with_gaps_is_fetched_without_them(void**) {
  assert_first_columns_fetch_the_next(plan_of(48, 512, 9, 32, 256));
}

}  // namespace
}  // namespace tg::test

int main() {
  using namespace tg::test;
  const CMUnitTest tests[] = {
      cmocka_unit_test(tasks_with_few_rows_share_the_fetching),
      cmocka_unit_test(a_long_sum_fetches_the_next_columns_whole),
      cmocka_unit_test(each_task_of_many_rows_fetches_for_itself),
      cmocka_unit_test(a_sum_too_long_for_the_cache_fetches_its_next_block),
      cmocka_unit_test(a_panel_with_gaps_is_fetched_without_them),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
