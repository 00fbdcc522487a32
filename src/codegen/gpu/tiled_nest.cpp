// A contraction as a product of matrices whose rows, columns and depth each stand for any number of
// axes, so a convolution's windows are never copied. Each step brings a panel of both operands into
// shared memory. The results go back through it, so that the epilogue exists once and stores in
// order.
#include <algorithm>
#include <array>

#include "codegen/gpu/nests.h"
#include "codegen/gpu/register_tile.h"
#include "codegen/halves.h"
#include "schedule/expression.h"

namespace tg::gpu {
namespace {

// With the narrowest tile, a panel then has a word for every thread.
constexpr int64_t least_depth = usual_threads / threads_per_side;
// After each row of results, as RegisterTile::padding is after each line of a panel.
constexpr int64_t most_padding = 8;

struct Operand {
  Node value;
  Nodes axes;  // its rows or its columns
  Panel panel = {};
  // The place of the tile along these axes.
  Number first = 0;
};

Node dot_in(const Nodes& roots) {
  const Nodes nodes = topological_order(roots);
  return *std::ranges::find(nodes, Op::Dot, &Node::op);
}

class TiledNest {
 public:
  TiledNest(Group& group, const Nest& nest, Tile tile)
      : group_(group),
        stores_(expand_halves(nest.roots)),
        dot_(dot_in(nest.roots)),
        half_(tensor_core_dtype(dot_, group.gpu())),
        tile_({tuned(Knob::RowBlock, tile.rows), tuned(Knob::ColumnBlock, tile.vectors)}),
        sums_(group, tile_, dot_.dtype(), half_) {
    const ProductAxes axes = product_axes(dot_, nest.axes);
    batches_ = axes.batches;
    Nest sum = {{axes_of(dot_).begin(), axes_of(dot_).end()}, {dot_.source(0), dot_.source(1)}};
    if (half_) sum.roots = {as_half(sum.roots[0]), as_half(sum.roots[1])};
    sum.roots = expand_halves(sum.roots);
    order_depth(sum, axes);
    tidy_axes(sum, first_reduce_id);
    depth_ = sum.axes;
    operands_ = {{{sum.roots[0], axes.rows}, {sum.roots[1], axes.columns}}};
    place_panels();
  }

  Grid generate() {
    const Sym row_tiles = ceil_div(count_of(operands_[0].axes), Sym(tile_.rows));
    const Sym column_tiles = ceil_div(count_of(operands_[1].axes), Sym(tile_.vectors));
    const Number across = group_.value(column_tiles);
    const Number down = group_.value(row_tiles);
    const Number rest = group_.number() / across;
    operands_[0].first = remainder_of(rest, down) * tile_.rows;
    operands_[1].first = remainder_of(group_.number(), across) * tile_.vectors;
    group_.at_point(batches_, rest / down, [&] {
      multiply();
      finish();
    });
    return {count_of(batches_) * row_tiles * column_tiles, usual_threads};
  }

 private:
  using Visit = std::function<void(const Number& word, const Number& is_real, int64_t part)>;

  int tuned(Knob knob, int side) const {
    const Range sides = tile_sides(dot_, group_.gpu());
    return static_cast<int>(std::clamp(group_.tuning().apply(knob, side), sides.min, sides.max));
  }
  int64_t per_word() const { return half_ ? 2 : 1; }
  int64_t per_step() const { return operands_[0].panel.depth * per_word(); }

  // The operand that is read along the depth says how its axes run. If both are, the second does.
  static void order_depth(Nest& sum, const ProductAxes& axes) {
    const Sym second = leading_address({&sum.roots[1], 1}, axes.columns, sum.axes);
    sort_by_stride(sum.axes, second);
    if (lies_along(second, sum.axes, axes.columns)) return;
    sort_by_stride(sum.axes, leading_address({&sum.roots[0], 1}, axes.rows, sum.axes));
  }

  void place_panels() {
    const DType word = half_ ? DType::UInt32 : dot_.dtype();
    const int64_t line = tile_.rows + tile_.vectors + 2 * sums_.padding();
    int64_t depth = std::max(least_depth, group_.tuning().apply(Knob::DepthBlock, least_depth));
    while (depth > least_depth && depth * line * size_of(word) > group_.gpu().shared_bytes) {
      depth /= 2;
    }
    operands_[0].panel = {word, 0, tile_.rows, depth, tile_.rows + sums_.padding()};
    operands_[1].panel = {word, operands_[0].panel.end(), tile_.vectors, depth,
                          tile_.vectors + sums_.padding()};
    group_.need_shared(word, operands_[1].panel.end());
  }

  // Visits this thread's elements of a panel, with their axes bound.
  void for_elements(const Operand& operand, const Number& step, const Visit& visit) {
    const Panel& panel = operand.panel;
    const bool along_depth = lies_along(leading_address({&operand.value, 1}, operand.axes, depth_),
                                        depth_, operand.axes);
    const int64_t wide =
        along_depth ? std::min(panel.width, usual_threads / sector_elements) : panel.width;
    const int64_t deep = usual_threads / wide;
    const Number& thread = group_.thread();
    const Number own_place = along_depth ? thread / deep : remainder_of(thread, wide);
    const Number own_line = along_depth ? remainder_of(thread, deep) : thread / wide;
    const Number own_word = own_line * panel.pitch + own_place;
    const Number first_term = step * per_step() + own_line * per_word();
    const Sym terms = count_of(depth_);
    for (int64_t place = 0; place < panel.width; place += wide) {
      const Number position = operand.first + own_place + place;
      const Number clamped = group_.clamp(position, count_of(operand.axes), panel.width);
      group_.at_point(operand.axes, clamped, [&] {
        for (int64_t line = 0; line < panel.depth; line += deep) {
          const Number word = own_word + (panel.first + line * panel.pitch + place);
          for (int64_t part = 0; part < per_word(); ++part) {
            const Number term = first_term + (line * per_word() + part);
            group_.at_point(depth_, group_.clamp(term, terms, per_step()),
                            [&] { visit(word, group_.is_before(term, terms, per_step()), part); });
          }
        }
      });
    }
  }

  // Only the loads, so that nothing waits for them yet.
  std::vector<Reg> fetch(const Operand& operand, const Number& step) {
    const Nodes loads = loads_in({&operand.value, 1});
    std::vector<Reg> fetched;
    for_elements(operand, step, [&](const Number&, const Number&, int64_t) {
      for (const Node& load : loads) fetched.push_back(group_.value(load).reg());
    });
    return fetched;
  }

  void deposit(const Operand& operand, const Number& step, const std::vector<Reg>& fetched) {
    const Nodes loads = loads_in({&operand.value, 1});
    auto next = fetched.begin();
    Number held = 0;
    for_elements(operand, step, [&](const Number& word, const Number& is_real, int64_t part) {
      for (const Node& load : loads) group_.emitter().define(load, *next++);
      const Number element =
          cast(select(is_real, group_.value(operand.value), 0), operand.panel.dtype);
      held = part == 0 ? element : held | (element << 16);
      if (part + 1 == per_word()) group_.write_shared(word, held);
    });
  }

  // A step's loads are in flight while the step before is multiplied, which takes one turn more.
  void multiply() {
    const Sym steps = ceil_div(count_of(depth_), Sym(per_step()));
    const Number last = group_.value(max(steps - 1, 0));
    const auto turn = [&](const Number& number) {
      const Number step = apply(Op::Min, number, last);
      const std::vector<Reg> a = fetch(operands_[0], step);
      const std::vector<Reg> b = fetch(operands_[1], step);
      group_.when(number > 0, [&] { sums_.multiply(operands_[0].panel, operands_[1].panel); });
      group_.barrier();
      deposit(operands_[0], step, a);
      deposit(operands_[1], step, b);
      group_.barrier();
    };
    group_.repeat(group_.value(steps + min(steps, 1)), {}, turn, 1);
  }

  void finish() {
    const int64_t width = tile_.vectors;
    const int64_t pitch = width + most_padding;
    const int64_t rows_at_once = usual_threads / width;
    group_.need_shared(dot_.dtype(), threads_per_side * pitch);
    const Node result = dot_in(stores_);
    const Number own_column = remainder_of(group_.thread(), width);
    const Number own_row = group_.thread() / width;
    const auto at = [&](const Operand& operand, const Number& offset, const auto& body) {
      const Number position = operand.first + offset;
      const Sym count = count_of(operand.axes);
      group_.at_point(operand.axes, group_.clamp(position, count, operand.panel.width),
                      [&] { body(group_.is_before(position, count, operand.panel.width)); });
    };
    at(operands_[1], own_column, [&](const Number& is_column) {
      const auto slab = [&](const Number& number) {
        for (int64_t i = 0; i < sums_.slabs(); ++i) {
          group_.when(equal(number, i), [&] { sums_.write_slab(i, pitch); });
        }
        group_.barrier();
        group_.repeat(threads_per_side / rows_at_once, {}, [&](const Number& turn) {
          const Number row = turn * rows_at_once + own_row;
          at(operands_[0], sums_.row_in_tile(number, row), [&](const Number& is_row) {
            group_.emitter().define(
                result, group_.read_shared(result.dtype(), row * pitch + own_column).reg());
            group_.store(stores_, is_row & is_column);
          });
        });
        group_.barrier();
      };
      group_.repeat(sums_.slabs(), {}, slab, 1);
    });
  }

  Group& group_;
  Nodes stores_;
  Node dot_;
  std::optional<DType> half_;
  Tile tile_;
  RegisterTile sums_;
  Nodes batches_;
  Nodes depth_;
  std::array<Operand, 2> operands_;
};

}  // namespace

Grid tiled_nest(Group& group, Nest nest, Tile tile) {
  tidy_axes(nest, 0);
  return TiledNest(group, nest, tile).generate();
}

}  // namespace tg::gpu
