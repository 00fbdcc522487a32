// A task is a block of rows by a block of columns. The axes that only the broadcast operand has are
// flattened into the rows, and it is read where it lies, so a convolution needs no copy of its
// windows. Long sums go through scratch memory to the epilogue, which is then an ordinary vector
// loop.
//
//   for each task
//     for each block of the depth        the vector operand's block stays in the L2 cache
//       for each tile of rows            their stretch of the depth stays in the L1 cache
//         for each tile of columns
//           for each step of the depth   rows x vectors multiply-adds, in registers
#include <algorithm>

#include "base/checked.h"
#include "codegen/axes.h"
#include "codegen/emitter.h"
#include "codegen/nests.h"
#include "codegen/tile_plan.h"
#include "codegen/vector_math.h"
#include "schedule/expression.h"

namespace tg {
namespace {

constexpr int64_t depth_unroll = 4;
constexpr double short_depth = 128;
constexpr size_t small_epilogue = 28;
// Multiply-adds are the cheapest work that a kernel can do.
constexpr double work_per_product = 0.5;

// Ids above any of the kernel's own.
enum : uint8_t {
  RowId = 24,
  RowTileId,
  RowBlockId,
  ColumnTileId,
  ColumnBlockId,
  ColumnId,
  SpareId
};

class TiledNest {
 public:
  TiledNest(Emitter& emitter, const Kernel& kernel, Tile tile)
      : emitter_(emitter),
        stores_(kernel.stores),
        plan_(plan_tiles(kernel, tile, emitter.options(), emitter.in_task())) {
    const int64_t rows =
        plan_.block_axes.empty() && !transposes() ? plan_.tile.rows : plan_.block_rows;
    sums_ = emitter.reserve_scratch(plan_.dot.dtype(), rows * plan_.block_columns);
  }

  Tasks generate() {
    const Node row_block = make_axis(RowBlockId, ceil_div(plan_.rows, Sym(plan_.block_rows)));
    const Node column_block =
        make_axis(ColumnBlockId, ceil_div(plan_.columns, Sym(plan_.block_columns)));
    first_row_ = Sym(row_block) * plan_.block_rows;
    first_column_ = Sym(column_block) * plan_.block_columns;
    Nodes tasks = plan_.batch_axes;
    tasks.push_back(column_block);
    tasks.push_back(row_block);
    const Sym count = emitter_.for_tasks(
        tasks, {}, [&] { plan_.block_axes.empty() ? single_pass() : accumulate_blocks(); });
    return {count, plan_.task_products() * work_per_product};
  }

 private:
  NodeMap<Node> row_position(const Sym& row) const {
    NodeMap<Node> position;
    const Shape index = unflatten_index(row, plan_.row_shape);
    for (size_t i = 0; i < index.size(); ++i) position[plan_.row_axes[i]] = index[i].node();
    return position;
  }

  Sym end_row() const { return min(first_row_ + plan_.block_rows, plan_.rows); }

  void for_row_tiles(const std::function<void(const Sym&)>& body) {
    const Node tile = make_axis(RowTileId, ceil_div(plan_.rows, Sym(plan_.tile.rows)));
    const Sym first = first_row_ / plan_.tile.rows;
    row_tile_ = Sym(tile);
    emitter_.for_range(tile, first,
                       min(first + plan_.block_rows / plan_.tile.rows, extent_of(tile)), {},
                       [&] { body(Sym(tile) * plan_.tile.rows); });
  }

  // Whether results are stored with the rows along the cache's lines.
  bool transposes() const {
    return !plan_.row_axes.empty() && std::ranges::all_of(stores_, [&](const Node& store) {
      return rough_stride(address_of(store), plan_.column) * plan_.bytes >= cache_line_bytes &&
             stride_along(address_of(store), plan_.row_axes.back()) == Sym(1);
    });
  }

  // After a short sum, a trip through scratch memory would cost more than copies of the epilogue.
  bool stores_from_registers() const {
    const Nodes nodes = topological_order(stores_, [](const Node& node) {
      return node.op() == Op::Store || (is_elementwise(node.op()) && node.dtype() != DType::Int64);
    });
    return plan_.block_axes.empty() && !transposes() && plan_.columns.is_constant() &&
           points_of(plan_.depth.axes) <= short_depth && instruction_count(nodes) <= small_epilogue;
  }

  void single_pass() {
    if (transposes()) {
      for_row_tiles([&](const Sym& row) { multiply_row(row, row - first_row_, false); });
      return epilogue(first_row_, end_row());
    }
    for_row_tiles([&](const Sym& row) {
      multiply_row(row, 0, false);
      if (!stores_from_registers()) epilogue(row, min(row + plan_.tile.rows, plan_.rows));
    });
  }

  void accumulate_blocks() {
    const Node place = make_axis(SpareId, plan_.block_rows * plan_.block_columns / plan_.lanes);
    const Node lane = make_axis(lane_id, plan_.lanes);
    const Nodes clear = {make_store(scratch_buffer, zero_of(plan_.dot.dtype()),
                                    {Sym(place) * plan_.lanes + Sym(lane) + sums_})};
    emitter_.for_axes(std::span(&place, 1), {},
                      [&] { emitter_.with_lanes(lane, no_value, [&] { emitter_.store(clear); }); });
    emitter_.for_axes(plan_.block_axes, {}, [&] {
      for_row_tiles([&](const Sym& row) { multiply_row(row, row - first_row_, true); });
    });
    epilogue(first_row_, end_row());
  }

  // One tile of rows, across the block's columns.
  void multiply_row(const Sym& row, const Sym& scratch_row, bool accumulate) {
    Nodes broadcasts;
    for (int i = 0; i < plan_.tile.rows; ++i) {
      // Rows past the end repeat the last one, and the epilogue ignores them.
      const Sym real =
          plan_.rows % plan_.tile.rows == 0 || i == 0 ? row + i : min(row + i, plan_.rows - 1);
      broadcasts.push_back(substitute(plan_.depth.roots[0], row_position(real)));
    }
    const Node tile = make_axis(ColumnTileId, ceil_div(plan_.columns, Sym(plan_.width)));
    const Sym first = first_column_ / plan_.width;
    const Sym end = min(first + plan_.block_columns / plan_.width, extent_of(tile));
    const Sym corner =
        scratch_row * plan_.block_columns + Sym(tile) * plan_.width - first_column_ + sums_;
    const Sym rest = plan_.columns % plan_.width;
    const Node whole =
        rest == 0 ? always() : compute(Op::Lt, {tile, (plan_.columns / plan_.width).node()});
    const auto run = [&](const Sym& count) {
      const std::vector<Reg> sums = multiply_tile(broadcasts, Sym(tile) * plan_.width, count);
      stores_from_registers() ? finish(sums, row, Sym(tile) * plan_.width, count.constant())
                              : spill(sums, corner, accumulate);
    };
    emitter_.for_range(tile, first, end, broadcasts, [&] {
      emitter_.branch(whole, [&] { run(plan_.width); }, [&] { run(rest); });
    });
  }

  // Gives the variables that hold the sums, row by row.
  std::vector<Reg> multiply_tile(const Nodes& broadcasts, const Sym& column, const Sym& count) {
    Builder& code = emitter_.code();
    const Node lane = make_axis(lane_id, plan_.lanes);
    const Node operand = plan_.vector_load();
    Nodes vectors;
    for (int64_t offset = 0; offset < count.max(); offset += plan_.lanes) {
      const Sym position = Sym(lane) + offset;
      const Sym address =
          substitute(address_of(operand), {{plan_.column, (column + position).node()}});
      const Node load =
          make_load(buffer_of(operand), operand.dtype(), {address}, inside(position, count));
      vectors.push_back(substitute(plan_.depth.roots[1], {{operand, load}}));
    }
    const Shape ahead = to_prefetch(plan_, column, row_tile_, first_row_ / plan_.tile.rows);
    Nodes uses = broadcasts;
    uses.insert(uses.end(), vectors.begin(), vectors.end());

    std::vector<Reg> sums(broadcasts.size() * vectors.size());
    emitter_.with_lanes(lane, no_value, [&] {
      for (Reg& sum : sums) sum = code.variable(code.constant({plan_.dot.dtype(), 0}, plan_.lanes));
      const auto step = [&] {
        for (const Node& vector : vectors) emitter_.value(vector);
        for (const Sym& address : ahead) {
          code.add({.kind = Kind::Prefetch,
                    .dtype = operand.dtype(),
                    .a = emitter_.value(address),
                    .imm = buffer_of(operand)});
        }
        auto sum = sums.begin();
        for (const Node& broadcast : broadcasts) {
          const Reg left = code.widen(emitter_.value(broadcast), plan_.lanes);
          for (const Node& vector : vectors) {
            code.write(*sum,
                       code.compute(Op::MulAdd, left, emitter_.value(vector), code.read(*sum)));
            ++sum;
          }
        }
      };
      emitter_.for_axes(
          plan_.depth.axes, uses, step,
          static_cast<int>(emitter_.options().tuning.apply(Knob::Unroll, depth_unroll)));
    });
    return sums;
  }

  // A tile's variables, row by row, go to scratch memory from `corner` on.
  void spill(std::span<const Reg> sums, const Sym& corner, bool accumulate) {
    Builder& code = emitter_.code();
    const size_t vectors = sums.size() / plan_.tile.rows;
    for (size_t i = 0; i < sums.size(); ++i) {
      const auto offset =
          static_cast<int64_t>(i / vectors * plan_.block_columns + i % vectors * plan_.lanes);
      Instruction access = {.kind = Kind::Load,
                            .dtype = plan_.dot.dtype(),
                            .lanes = plan_.lanes,
                            .a = emitter_.value(corner + offset),
                            .imm = scratch_buffer};
      Reg sum = code.read(sums[i]);
      if (accumulate) sum = code.compute(Op::Add, code.add(access), sum);
      access.kind = Kind::Store;
      access.d = sum;
      code.add(access);
    }
  }

  // Or they go straight through the epilogue.
  void finish(std::span<const Reg> sums, const Sym& row, const Sym& column, int64_t count) {
    const size_t vectors = sums.size() / plan_.tile.rows;
    for (int i = 0; i < plan_.tile.rows; ++i) {
      const bool sure = plan_.rows % plan_.tile.rows == 0 || i == 0;
      const Node real = sure ? always() : compute(Op::Lt, {(row + i).node(), plan_.rows.node()});
      emitter_.branch(
          real, [&] { finish_row(sums.subspan(i * vectors, vectors), row + i, column, count); });
    }
  }

  void finish_row(std::span<const Reg> sums, const Sym& row, const Sym& column, int64_t count) {
    int64_t offset = 0;
    for (const Reg sum : sums) {
      const Node rest = make_axis(ColumnId, std::min<int64_t>(plan_.lanes, count - offset));
      const VectorLoop vector(rest, plan_.lanes, lane_id);
      // The sums' own place, so that it is no load that the epilogue has already.
      const Node stand_in =
          make_load(scratch_buffer, plan_.dot.dtype(), {vector.position() + sums_});
      const Nodes stores = stores_at(row, column + offset + vector.position(), stand_in);
      emitter_.assuming(stand_in, emitter_.code().read(sum),
                        [&] { emitter_.for_vectors(vector, {}, [&] { emitter_.store(stores); }); });
      offset += plan_.lanes;
    }
  }

  Nodes stores_at(const Sym& row, const Sym& column, const Node& sum) const {
    NodeMap<Node> position = row_position(row);
    position[plan_.column] = column.node();
    position[plan_.dot] = sum;
    return substitute(stores_, position);
  }

  // A function's long chain of dependent steps needs others beside it.
  int epilogue_registers() const {
    const Nodes nodes = topological_order(stores_, std::not_fn(is_reduction));
    return std::ranges::any_of(nodes, is_math_function, &Node::op) ? 4 : 1;
  }

  // For the rows [begin, end), whose sums start at the scratch memory's first row.
  void epilogue(const Sym& begin, const Sym& end) {
    const Node row = make_axis(RowId, plan_.rows);
    const Node column =
        make_axis(ColumnId, plan_.columns % plan_.block_columns == 0
                                ? plan_.block_columns
                                : min(plan_.block_columns, plan_.columns - first_column_));
    int lanes = plan_.lanes * (transposes() ? 1 : epilogue_registers());
    while (lanes > plan_.lanes &&
           (plan_.block_columns % lanes != 0 || plan_.columns % lanes != 0)) {
      lanes /= 2;
    }
    const VectorLoop vectors(column, lanes, lane_id, plan_.columns % lanes == 0);
    const Node sum =
        make_load(scratch_buffer, plan_.dot.dtype(),
                  {(Sym(row) - begin) * plan_.block_columns + vectors.position() + sums_});
    const Nodes stores = stores_at(Sym(row), first_column_ + vectors.position(), sum);
    const auto store = [&] { emitter_.store(stores); };
    if (transposes()) {
      emitter_.for_vectors(vectors, stores,
                           [&] { emitter_.for_range(row, begin, end, stores, store); });
    } else {
      emitter_.for_range(row, begin, end, stores,
                         [&] { emitter_.for_vectors(vectors, stores, store); });
    }
  }

  Emitter& emitter_;
  Nodes stores_;
  const TilePlan plan_;
  int64_t sums_ = 0;  // their place in scratch memory
  Sym first_row_;     // of the task's block
  Sym first_column_;
  Sym row_tile_;
};

}  // namespace

Tasks tiled_nest(Emitter& emitter, const Kernel& kernel) {
  return TiledNest(emitter, kernel, kernel.tile.value_or(Tile{1, 1})).generate();
}

}  // namespace tg
