// In mma.m16n8k16, the thread 4 * g + t of a warp holds, as the PTX manual lays down:
//   of a, the words t and t + 4 of the rows g and g + 8;
//   of b, the words t and t + 4 of the column g;
//   of the sums, the columns 2t and 2t + 1 of the rows g and g + 8.
// Any two rows of the tile can stand for g and g + 8, so they are simply a thread's next two.
#include "codegen/gpu/register_tile.h"

#include <algorithm>

namespace tg::gpu {
namespace {

// Four float32 are one load from shared memory.
constexpr int64_t longest_run = 4;
// The range of t, the range of g, and how many warps lie side by side.
constexpr int64_t quad = 4;
constexpr int64_t quads = warp_threads / quad;
constexpr int64_t warps_across = threads_per_side / quad;
constexpr int64_t usual_unroll = 8;

}  // namespace

RegisterTile::RegisterTile(Group& group, Tile tile, DType dtype, std::optional<DType> half)
    : group_(group),
      half_(half),
      rows_{tile.rows / threads_per_side, 1, 0},
      columns_{tile.vectors / threads_per_side, 2, 0} {
  const Number& thread = group.thread();
  if (half) {
    const Number warp = thread / warp_threads;
    rows_.thread = warp / warps_across * quads + remainder_of(thread / quad, quads);
    columns_.thread = remainder_of(warp, warps_across) * quad + remainder_of(thread, quad);
  } else {
    rows_.run = std::min(rows_.count, longest_run);
    columns_.run = std::min(columns_.count, longest_run);
    rows_.thread = thread / threads_per_side;
    columns_.thread = remainder_of(thread, threads_per_side);
  }
  const Number zero(group.code(), group.code().constant({dtype, 0}));
  first_sum_ = zero.reg() + 1;
  for (int64_t i = 0; i < rows_.count * columns_.count; ++i) sums_.emplace_back(zero);
}

// The four sums of a MatrixProduct follow each other.
math::Variable& RegisterTile::sum(int64_t row, int64_t column) {
  if (!half_) return sums_[row * columns_.count + column];
  return sums_[(row / 2 * columns_.count + column / 2 * 2 + row % 2) * 2 + column % 2];
}

void RegisterTile::multiply(const Panel& a, const Panel& b) {
  half_ ? multiply_in_warps(a, b, *half_) : multiply_in_threads(a, b);
}

void RegisterTile::multiply_in_threads(const Panel& a, const Panel& b) {
  const auto step = [&](const Number& line) {
    const auto read = [&](const Panel& panel, const Side& side) {
      const Number first = line * panel.pitch + side.thread * side.run;
      std::vector<Number> values;
      for (int64_t i = 0; i < side.count; ++i) {
        values.push_back(group_.read_shared(panel.dtype, first + (panel.first + side.offset(i))));
      }
      return values;
    };
    const std::vector<Number> left = read(a, rows_);
    const std::vector<Number> right = read(b, columns_);
    for (int64_t i = 0; i < rows_.count; ++i) {
      for (int64_t j = 0; j < columns_.count; ++j) {
        sum(i, j).set(mul_add(left[i], right[j], sum(i, j).get()));
      }
    }
  };
  group_.repeat(a.depth, {}, step,
                std::min(a.depth, group_.tuning().apply(Knob::Unroll, usual_unroll)));
}

void RegisterTile::multiply_in_warps(const Panel& a, const Panel& b, DType half) {
  // Reads `count` places along the panel, twice. Gives the first of these values, which are in a
  // row.
  const auto fragment = [&](const Panel& panel, const Number& first, int64_t count) {
    std::vector<Number> places;
    for (int64_t i = 0; i < 2 * count; ++i) {
      places.push_back(
          first + (panel.first + i / count * quad * panel.pitch + i % count * threads_per_side));
    }
    for (const Number& place : places) group_.read_shared(panel.dtype, place);
    return places.back().reg() + 1;
  };
  const Number t = remainder_of(group_.thread(), quad);
  const Number g = remainder_of(rows_.thread, quads);
  const Number a_start = t * a.pitch + rows_.thread;
  const Number b_start = t * b.pitch + (columns_.thread / quad * quads + g);
  for (int64_t line = 0; line < a.depth; line += 2 * quad) {
    std::vector<Reg> right;
    for (int64_t j = 0; j < columns_.count; j += 2) {
      right.push_back(fragment(b, b_start + (line * b.pitch + columns_.offset(j)), 1));
    }
    for (int64_t i = 0; i < rows_.count; i += 2) {
      const Reg left = fragment(a, a_start + (line * a.pitch + rows_.offset(i)), 2);
      for (int64_t j = 0; j < columns_.count; j += 2) {
        const auto sums = first_sum_ + static_cast<Reg>(&sum(i, j) - sums_.data());
        group_.code().add(
            {.kind = Kind::MatrixProduct, .dtype = half, .a = sums, .b = left, .c = right[j / 2]});
      }
    }
  }
}

void RegisterTile::write_slab(int64_t slab, int64_t pitch) {
  const Number first = rows_.thread * pitch + columns_.thread * columns_.run;
  for (int64_t j = 0; j < columns_.count; ++j) {
    const Number place = first + columns_.offset(j);
    group_.write_shared(place, sum(slab, j).get());
  }
}

Number RegisterTile::row_in_tile(const Number& slab, const Number& row_in_slab) const {
  const Number runs = slab / rows_.run * threads_per_side + row_in_slab;
  return runs * rows_.run + remainder_of(slab, rows_.run);
}

}  // namespace tg::gpu
