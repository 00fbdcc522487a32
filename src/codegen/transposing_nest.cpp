// A copy that reads along one axis and writes along another goes through registers in squares, so
// that both its loads and its stores are whole vectors.
#include <algorithm>

#include "base/checked.h"
#include "codegen/axes.h"
#include "codegen/nests.h"
#include "schedule/expression.h"

namespace tg {
namespace {

// More lanes than this would not fit in the registers twice.
constexpr int most_lanes = 8;
// A shorter side leaves most of a square empty.
constexpr int64_t shortest_side = 3;
// A block reads whole cache lines, and writes long stretches.
constexpr int64_t squares_across = 2;
constexpr int64_t squares_down = 32;
constexpr double task_elements = 2048;
constexpr double work_per_element = 4;

// One axis, in steps of a square. The last square goes back over the one before it.
struct Side {
  int64_t count;  // in a square
  Node block;
  Node square;
  Sym first;

  Side(const Node& axis, int lanes, int64_t squares_in_block, int spare_id) {
    const int64_t extent = extent_of(axis).constant();
    count = std::min<int64_t>(lanes, extent);
    const int64_t squares = ceil_div(extent, count);
    block = make_axis(id_of(axis), ceil_div(squares, squares_in_block));
    const Sym before = Sym(block) * squares_in_block;
    square = make_axis(spare_id, min(squares_in_block, squares - before));
    first = min((before + Sym(square)) * count, extent - count);
  }
};

// Swaps ever larger blocks across the diagonal.
void transpose(Builder& code, std::vector<Reg>& rows) {
  for (size_t size = 1; size < rows.size(); size *= 2) {
    for (size_t row = 0; row < rows.size(); ++row) {
      if ((row & size) != 0) continue;
      Instruction shuffle = {.kind = Kind::Shuffle,
                             .dtype = code[rows[row]].dtype,
                             .lanes = code[rows[row]].lanes,
                             .a = rows[row],
                             .b = rows[row + size],
                             .imm = static_cast<int64_t>(size)};
      rows[row] = code.add(shuffle);
      shuffle.imm = -shuffle.imm;
      rows[row + size] = code.add(shuffle);
    }
  }
}

Node unit_axis(const Nodes& axes, const Node& access) {
  const auto found = std::ranges::find_if(axes, [&](const Node& axis) {
    return stride_along(address_of(access), axis) == Sym(1) &&
           extent_of(axis).max() >= shortest_side;
  });
  return found != axes.end() ? *found : Node();
}

void copy_square(Emitter& emitter, const Node& store, int lanes, const Node& read_along,
                 const Side& across, const Node& written_along, const Side& down) {
  Builder& code = emitter.code();
  const Node& load = store.source(0);
  const auto access = [&](Kind kind, const Node& node, int64_t i, int64_t j, int64_t count) {
    const Sym address = substitute(address_of(node), {{read_along, (across.first + j).node()},
                                                      {written_along, (down.first + i).node()}});
    Instruction result = {.kind = kind,
                          .dtype = load.dtype(),
                          .lanes = lanes,
                          .a = emitter.value(address),
                          .imm = buffer_of(node)};
    if (count < lanes) {
      const Reg each = code.add({.kind = Kind::Lanes, .dtype = DType::Int32, .lanes = lanes});
      result.c = code.compute(Op::Lt, each, code.constant(Scalar::from_int(DType::Int32, count)));
    }
    return result;
  };
  std::vector<Reg> rows;
  for (int64_t i = 0; i < lanes; ++i) {
    rows.push_back(i < down.count ? code.add(access(Kind::Load, load, i, 0, across.count))
                                  : rows[0]);
  }
  transpose(code, rows);
  for (int64_t j = 0; j < across.count; ++j) {
    Instruction write = access(Kind::Store, store, 0, j, down.count);
    write.d = rows[j];
    code.add(write);
  }
}

}  // namespace

std::optional<Tasks> transposing_nest(Emitter& emitter, const Kernel& kernel) {
  const Node& value = kernel.stores[0].source(0);
  const auto fixed = [](const Node& axis) { return extent_of(axis).is_constant(); };
  if (!emitter.options().vectorize || kernel.stores.size() != 1 || scatters(kernel.stores[0]) ||
      value.op() != Op::Load || value.source(0) != always() || size_of(value.dtype()) < 4 ||
      !std::ranges::all_of(kernel.axes, fixed)) {
    return std::nullopt;
  }
  Nest nest = {kernel.axes, kernel.stores};
  sort_by_stride(nest.axes, address_of(nest.roots[0]));
  tidy_axes(nest, 0);
  const Node store = nest.roots[0];
  const Node read_along = unit_axis(nest.axes, store.source(0));
  const Node written_along = unit_axis(nest.axes, store);
  if (!read_along || !written_along || read_along == written_along ||
      !std::ranges::all_of(nest.axes, fixed) || !is_affine(address_of(store.source(0)))) {
    return std::nullopt;
  }

  const int lanes =
      std::min(most_lanes, emitter.options().target.vector_bytes / size_of(value.dtype()));
  const Side across(read_along, lanes, squares_across, first_reduce_id);
  const Side down(written_along, lanes, squares_down, first_reduce_id + 1);
  Nodes outer = select_axes(nest.axes, ~bit_of(read_along) & ~bit_of(written_along));
  outer.insert(outer.end(), {across.block, down.block});
  Nodes inner = {down.square, across.square};
  const auto elements = [&] {
    return points_of(inner) * static_cast<double>(across.count * down.count);
  };
  while (!outer.empty() && elements() * points_of({&outer.back(), 1}) <= task_elements) {
    inner.insert(inner.begin(), outer.back());
    outer.pop_back();
  }
  const Sym count = emitter.for_tasks(outer, {}, [&] {
    emitter.for_axes(inner, {}, [&] {
      copy_square(emitter, store, lanes, read_along, across, written_along, down);
    });
  });
  return Tasks{count, elements() * work_per_element};
}

}  // namespace tg
