// A task is a block of rows by a block of columns. The axes that only the broadcast operand has are
// flattened into the rows, and it is read where it lies, so a convolution needs no copy of its
// windows. Sums go through scratch memory to the epilogue, which is then an ordinary vector loop.
//
//   for each task
//     for each block of the depth        the vector operand's block stays in the L2 cache
//       for each tile of rows            their stretch of the depth stays in the L1 cache
//         for each tile of columns
//           for each step of the depth   rows x vectors multiply-adds, in registers
#include <algorithm>
#include <cmath>
#include <ranges>

#include "base/checked.h"
#include "codegen/axes.h"
#include "codegen/emitter.h"
#include "codegen/nests.h"
#include "codegen/vector_math.h"
#include "schedule/expression.h"

namespace tg {
namespace {

constexpr int64_t block_rows = 96;
// Enough tasks that many threads finish together, if each is still worth handing out.
constexpr double enough_tasks = 32;
constexpr double least_task_products = 1 << 18;
// An operand whose rows are far apart is read a few rows at a time, each a long stream.
constexpr int64_t streamed_rows = 8;
constexpr int64_t streamed_bytes = 8192;
constexpr double far_apart_bytes = 1024;
constexpr int64_t depth_unroll = 4;
constexpr double short_depth = 128;
constexpr size_t small_epilogue = 28;
constexpr int64_t line_bytes = 64;
constexpr int64_t page_bytes = 4096;
// Enough for a line to come from the L2 cache.
constexpr int64_t steps_ahead = 12;
constexpr int64_t lines_ahead = 4;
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
      : options_(emitter.options()),
        emitter_(emitter),
        tile_(tile),
        dot_(reductions_of(kernel).front()),
        stores_(kernel.stores),
        column_(kernel.axes.back()),
        bytes_(size_of(dot_.dtype())),
        lanes_(options_.target.vector_bytes / bytes_),
        width_(int64_t{lanes_} * tile.vectors),
        columns_(extent_of(column_)),
        depth_{{axes_of(dot_).begin(), axes_of(dot_).end()}, {dot_.source(0), dot_.source(1)}} {
    const std::span others(kernel.axes.begin(), kernel.axes.end() - 1);
    batch_axes_ = select_axes(others, dot_.source(1).axes() | depth_axes_sizes());
    row_axes_ = select_axes(others, ~bits_of(batch_axes_));
    for (const Node& axis : row_axes_) row_shape_.push_back(extent_of(axis));
    rows_ = numel(row_shape_);
    tidy_axes(depth_, first_reduce_id);
    choose_blocks();
    const int64_t rows = block_axes_.empty() && !transposes() ? tile_.rows : block_rows_;
    sums_ = emitter.reserve_scratch(dot_.dtype(), rows * block_columns_);
  }

  Tasks generate() {
    const Node row_block = make_axis(RowBlockId, ceil_div(rows_, Sym(block_rows_)));
    const Node column_block = make_axis(ColumnBlockId, ceil_div(columns_, Sym(block_columns_)));
    first_row_ = Sym(row_block) * block_rows_;
    first_column_ = Sym(column_block) * block_columns_;
    Nodes tasks = batch_axes_;
    tasks.push_back(column_block);
    tasks.push_back(row_block);
    const Sym count = emitter_.for_tasks(
        tasks, {}, [&] { block_axes_.empty() ? single_pass() : accumulate_blocks(); });
    return {count, task_products() * work_per_product};
  }

 private:
  uint64_t depth_axes_sizes() const {
    uint64_t axes = 0;
    for (const Node& axis : depth_.axes) axes |= axis.source(0).axes();
    return axes;
  }

  // The vector operand may convert it.
  Node vector_load() const { return loads_in({&depth_.roots[1], 1})[0]; }

  double task_products() const {
    return static_cast<double>(std::min(block_rows_, rows_.max())) *
           static_cast<double>(std::min(block_columns_, columns_.max())) * points_of(axes_of(dot_));
  }

  void choose_blocks() {
    const Target& target = options_.target;
    const Tuning& tuning = options_.tuning;
    const Node load = vector_load();
    const Sym address = address_of(load);
    const int stored_bytes = size_of(load.dtype());
    streams_ = std::ranges::all_of(depth_.axes, [&](const Node& axis) {
      return rough_stride(address, axis) * stored_bytes > far_apart_bytes;
    });
    // Half of each cache, since other data passes through it too.
    const int64_t fits = streams_ ? streamed_rows * std::min(tile_.rows, 4)
                                  : target.l1_bytes / 2 / (int64_t{tile_.rows} * bytes_);
    // A transposed operand gives a tile only part of a line at each step, and the next tile the
    // rest.
    const bool crosses_lines = std::ranges::all_of(depth_.axes, [&](const Node& axis) {
      return rough_stride(address_of(depth_.roots[0]), axis) * bytes_ >= line_bytes;
    });
    const int64_t deepest = crosses_lines ? target.l1_bytes / 4 / line_bytes : 1024;
    const bool whole_fits = points_of(depth_.axes) <= static_cast<double>(fits);
    const int64_t depth = split_depth(tuning.apply(
        Knob::DepthBlock, std::min(streams_ || whole_fits ? fits : fits / 2, deepest)));
    const int64_t columns =
        (streams_ ? streamed_bytes : target.l2_bytes / 2 / depth) / stored_bytes;
    const int64_t most_columns = streamed_bytes / bytes_ / (rows_.max() > tile_.rows ? 4 : 1);

    const auto tiles = [](int64_t size, int64_t tile) { return ceil_div(size, tile); };
    const int64_t row_tiles = tiles(rows_.max(), tile_.rows);
    const int64_t column_tiles = tiles(columns_.max(), width_);
    int64_t row_blocks = tiles(
        row_tiles, tiles(tuning.apply(Knob::RowBlock,
                                      rows_.max() <= 2 * block_rows ? 2 * block_rows : block_rows),
                         tile_.rows));
    int64_t column_blocks =
        tiles(column_tiles,
              tiles(tuning.apply(Knob::ColumnBlock, std::clamp<int64_t>(columns, 1, most_columns)),
                    width_));
    while (true) {
      block_rows_ = tiles(row_tiles, row_blocks) * tile_.rows;
      block_columns_ = tiles(column_tiles, column_blocks) * width_;
      // Rows whose number changes may be few, and then only the columns make tasks.
      const bool sure = rows_.is_constant() || block_columns_ == width_;
      const double tasks =
          points_of(batch_axes_) * static_cast<double>((sure ? row_blocks : 2) * column_blocks);
      if (emitter_.in_task() || tasks >= (streams_ ? enough_tasks / 8 : enough_tasks) ||
          task_products() < 2 * least_task_products) {
        break;
      }
      if (block_columns_ > width_ &&
          (!sure || block_columns_ >= block_rows_ || block_rows_ == tile_.rows)) {
        column_blocks *= 2;
      } else if (block_rows_ > tile_.rows) {
        row_blocks *= 2;
      } else {
        break;
      }
    }
  }

  // Moves the outer part of the depth to block_axes_, leaving at most `limit`. Returns what is
  // left.
  int64_t split_depth(int64_t limit) {
    int64_t inner = 1;
    size_t place = depth_.axes.size();
    while (place > 0 && saturating_mul(inner, extent_of(depth_.axes[place - 1]).max()) <= limit) {
      inner *= extent_of(depth_.axes[--place]).max();
    }
    if (place > 0 && limit / inner > 1) {
      const Node axis = depth_.axes[place - 1];
      const int64_t extent = extent_of(axis).max();
      const int64_t size = ceil_div(extent, ceil_div(extent, limit / inner));
      place = split_axis(depth_, axis, size, first_reduce_id) + 1;
      inner *= size;
    }
    const auto middle = depth_.axes.begin() + static_cast<ptrdiff_t>(place);
    block_axes_.assign(depth_.axes.begin(), middle);
    depth_.axes.erase(depth_.axes.begin(), middle);
    return std::max<int64_t>(inner, 1);
  }

  NodeMap<Node> row_position(const Sym& row) const {
    NodeMap<Node> position;
    const Shape index = unflatten_index(row, row_shape_);
    for (size_t i = 0; i < index.size(); ++i) position[row_axes_[i]] = index[i].node();
    return position;
  }

  Sym end_row() const { return min(first_row_ + block_rows_, rows_); }

  void for_row_tiles(const std::function<void(const Sym&)>& body) {
    const Node tile = make_axis(RowTileId, ceil_div(rows_, Sym(tile_.rows)));
    const Sym first = first_row_ / tile_.rows;
    tile_in_block_ = Sym(tile) - first;
    emitter_.for_range(tile, first, min(first + block_rows_ / tile_.rows, extent_of(tile)), {},
                       [&] { body(Sym(tile) * tile_.rows); });
  }

  // Whether results are stored with the rows along the cache's lines.
  bool transposes() const {
    return !row_axes_.empty() && std::ranges::all_of(stores_, [&](const Node& store) {
      return rough_stride(address_of(store), column_) * bytes_ >= line_bytes &&
             stride_along(address_of(store), row_axes_.back()) == Sym(1);
    });
  }

  // After a short sum, a trip through scratch memory would cost more than copies of the epilogue.
  bool stores_from_registers() const {
    const Nodes nodes = topological_order(stores_, [](const Node& node) {
      return node.op() == Op::Store || (is_elementwise(node.op()) && node.dtype() != DType::Int64);
    });
    return block_axes_.empty() && !transposes() && columns_.is_constant() &&
           points_of(depth_.axes) <= short_depth && instruction_count(nodes) <= small_epilogue;
  }

  void single_pass() {
    if (transposes()) {
      for_row_tiles([&](const Sym& row) { multiply_row(row, row - first_row_, false); });
      return epilogue(first_row_, end_row());
    }
    for_row_tiles([&](const Sym& row) {
      multiply_row(row, 0, false);
      if (!stores_from_registers()) epilogue(row, min(row + tile_.rows, rows_));
    });
  }

  void accumulate_blocks() {
    const Node place = make_axis(SpareId, block_rows_ * block_columns_ / lanes_);
    const Node lane = make_axis(lane_id, lanes_);
    const Nodes clear = {make_store(scratch_buffer, zero_of(dot_.dtype()),
                                    {Sym(place) * lanes_ + Sym(lane) + sums_})};
    emitter_.for_axes(std::span(&place, 1), {},
                      [&] { emitter_.with_lanes(lane, no_value, [&] { emitter_.store(clear); }); });
    emitter_.for_axes(block_axes_, {}, [&] {
      for_row_tiles([&](const Sym& row) { multiply_row(row, row - first_row_, true); });
    });
    epilogue(first_row_, end_row());
  }

  // One tile of rows, across the block's columns.
  void multiply_row(const Sym& row, const Sym& scratch_row, bool accumulate) {
    Nodes broadcasts;
    for (int i = 0; i < tile_.rows; ++i) {
      // Rows past the end repeat the last one, and the epilogue ignores them.
      const Sym real = rows_ % tile_.rows == 0 || i == 0 ? row + i : min(row + i, rows_ - 1);
      broadcasts.push_back(substitute(depth_.roots[0], row_position(real)));
    }
    const Node tile = make_axis(ColumnTileId, ceil_div(columns_, Sym(width_)));
    const Sym first = first_column_ / width_;
    const Sym end = min(first + block_columns_ / width_, extent_of(tile));
    const Sym corner = scratch_row * block_columns_ + Sym(tile) * width_ - first_column_ + sums_;
    const Sym rest = columns_ % width_;
    const Node whole = rest == 0 ? always() : compute(Op::Lt, {tile, (columns_ / width_).node()});
    const auto run = [&](const Sym& count) {
      const std::vector<Reg> sums = multiply_tile(broadcasts, Sym(tile) * width_, count);
      stores_from_registers() ? finish(sums, row, Sym(tile) * width_, count.constant())
                              : spill(sums, corner, accumulate);
    };
    emitter_.for_range(tile, first, end, broadcasts,
                       [&] { emitter_.branch(whole, [&] { run(width_); }, [&] { run(rest); }); });
  }

  // The addresses in the vector operand to fetch at each step of the tile at this column.
  Shape to_prefetch(const Sym& column) const {
    const Sym address = substitute(address_of(vector_load()), {{column_, column.node()}});
    const int64_t bytes = size_of(vector_load().dtype());
    const int64_t readers = block_rows_ / tile_.rows;
    const auto lines = [&](const Sym& first, int64_t count) {
      Shape addresses;
      for (int64_t i = 0; i < count; i += line_bytes / bytes) addresses.push_back(first + i);
      return addresses;
    };
    NodeMap<Node> start;
    Sym step = 0;
    int64_t steps = 1;
    for (const Node& axis : std::views::reverse(depth_.axes)) {
      const Sym stride = coefficient_of(address, axis);
      if (stride != steps * width_) {
        // Not a panel, and the hardware is slow to follow a stride.
        if (steps > 1 || readers == 1) return {};
        return lines(address + (streams_ ? lines_ahead * line_bytes / bytes : stride * steps_ahead),
                     width_);
      }
      start[axis] = Sym(0).node();
      step = step + Sym(axis) * steps;
      steps *= extent_of(axis).max();
    }
    // It does follow a lone reader of a panel, unless that is busy converting bytes.
    if (readers == 1) return bytes == 1 ? lines(address + page_bytes, width_) : Shape();
    if (emitter_.in_task()) return {};
    // Weights mostly come from memory, and the first tile of rows would wait for them all. So each
    // tile fetches its share of the next block.
    const int64_t next = steps * (block_axes_.empty() ? block_columns_ : width_);
    const int64_t share = ceil_div(width_, readers);
    return lines(substitute(address, start) + next + (tile_in_block_ * steps + step) * share,
                 share);
  }

  // Gives the variables that hold the sums, row by row.
  std::vector<Reg> multiply_tile(const Nodes& broadcasts, const Sym& column, const Sym& count) {
    Builder& code = emitter_.code();
    const Node lane = make_axis(lane_id, lanes_);
    const Node operand = vector_load();
    Nodes vectors;
    for (int64_t offset = 0; offset < count.max(); offset += lanes_) {
      const Sym position = Sym(lane) + offset;
      const Sym address = substitute(address_of(operand), {{column_, (column + position).node()}});
      const Node load =
          make_load(buffer_of(operand), operand.dtype(), {address}, inside(position, count));
      vectors.push_back(substitute(depth_.roots[1], {{operand, load}}));
    }
    const Shape ahead = to_prefetch(column);
    Nodes uses = broadcasts;
    uses.insert(uses.end(), vectors.begin(), vectors.end());

    std::vector<Reg> sums(broadcasts.size() * vectors.size());
    emitter_.with_lanes(lane, no_value, [&] {
      for (Reg& sum : sums) sum = code.variable(code.constant({dot_.dtype(), 0}, lanes_));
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
          const Reg left = code.widen(emitter_.value(broadcast), lanes_);
          for (const Node& vector : vectors) {
            code.write(*sum,
                       code.compute(Op::MulAdd, left, emitter_.value(vector), code.read(*sum)));
            ++sum;
          }
        }
      };
      emitter_.for_axes(depth_.axes, uses, step,
                        static_cast<int>(options_.tuning.apply(Knob::Unroll, depth_unroll)));
    });
    return sums;
  }

  // A tile's variables, row by row, go to scratch memory from `corner` on.
  void spill(std::span<const Reg> sums, const Sym& corner, bool accumulate) {
    Builder& code = emitter_.code();
    const size_t vectors = sums.size() / tile_.rows;
    for (size_t i = 0; i < sums.size(); ++i) {
      const auto offset = static_cast<int64_t>(i / vectors * block_columns_ + i % vectors * lanes_);
      Instruction access = {.kind = Kind::Load,
                            .dtype = dot_.dtype(),
                            .lanes = lanes_,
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
    auto sum = sums.begin();
    for (int i = 0; i < tile_.rows; ++i) {
      const bool sure = rows_ % tile_.rows == 0 || i == 0;
      emitter_.branch(sure ? always() : compute(Op::Lt, {(row + i).node(), rows_.node()}), [&] {
        for (int64_t offset = 0; offset < count; offset += lanes_, ++sum) {
          const VectorLoop vector(make_axis(ColumnId, std::min<int64_t>(lanes_, count - offset)),
                                  lanes_, lane_id);
          const Node stand_in = make_load(scratch_buffer, dot_.dtype(), {vector.position()});
          const Nodes stores = stores_at(row + i, column + offset + vector.position(), stand_in);
          emitter_.assuming(stand_in, emitter_.code().read(*sum), [&] {
            emitter_.for_vectors(vector, {}, [&] { emitter_.store(stores); });
          });
        }
      });
    }
  }

  Nodes stores_at(const Sym& row, const Sym& column, const Node& sum) const {
    NodeMap<Node> position = row_position(row);
    position[column_] = column.node();
    position[dot_] = sum;
    return substitute(stores_, position);
  }

  // A function's long chain of dependent steps needs others beside it.
  int epilogue_registers() const {
    const Nodes nodes = topological_order(stores_, std::not_fn(is_reduction));
    return std::ranges::any_of(nodes, is_math_function, &Node::op) ? 4 : 1;
  }

  // For the rows [begin, end), whose sums start at the scratch memory's first row.
  void epilogue(const Sym& begin, const Sym& end) {
    const Node row = make_axis(RowId, rows_);
    const Node column = make_axis(ColumnId, columns_ % block_columns_ == 0
                                                ? block_columns_
                                                : min(block_columns_, columns_ - first_column_));
    int lanes = lanes_ * (transposes() ? 1 : epilogue_registers());
    while (lanes > lanes_ && (block_columns_ % lanes != 0 || columns_ % lanes != 0)) lanes /= 2;
    const VectorLoop vectors(column, lanes, lane_id, columns_ % lanes == 0);
    const Node sum = make_load(scratch_buffer, dot_.dtype(),
                               {(Sym(row) - begin) * block_columns_ + vectors.position() + sums_});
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

  const CodegenOptions& options_;
  Emitter& emitter_;
  Tile tile_;
  Node dot_;
  Nodes stores_;
  Node column_;
  int bytes_;
  int lanes_;
  int64_t width_;  // of a tile, in columns
  Sym columns_;
  Nest depth_;        // the loops of one block of the depth, over the two operands
  Nodes block_axes_;  // the loops over those blocks
  Nodes batch_axes_;
  Nodes row_axes_;
  Shape row_shape_;
  Sym rows_;
  bool streams_ = false;  // the vector operand's rows are far apart
  int64_t block_rows_ = 0;
  int64_t block_columns_ = 0;
  int64_t sums_ = 0;  // their place in scratch memory
  Sym first_row_;     // of the task's block
  Sym first_column_;
  Sym tile_in_block_;  // of the rows
};

}  // namespace

Tasks tiled_nest(Emitter& emitter, const Kernel& kernel) {
  return TiledNest(emitter, kernel, kernel.tile.value_or(Tile{1, 1})).generate();
}

}  // namespace tg
