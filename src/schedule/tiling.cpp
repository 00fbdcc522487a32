// Every choice is priced in cycles of a core that does two vector loads and two multiply-adds in
// each, and the cheapest wins.
#include "schedule/tiling.h"

#include <algorithm>
#include <cmath>

#include "schedule/expression.h"

namespace tg {
namespace {

// Each row's address takes a general register.
constexpr int most_rows = 8;
constexpr int most_vectors = 8;
// A sum can take one more product only this often.
constexpr double multiply_add_latency = 4;
// For each element that is copied or stored: in whole vectors, or one by one.
constexpr double contiguous_cycles = 0.3;
constexpr double strided_cycles = 1.2;
// For each weight that is waited for.
constexpr double cold_cycles = 0.6;
// An epilogue's, where each lane has a cache line of its own.
constexpr double scattered_cycles = 1.5;
// What a load costs on average beyond its slot. Vectors come in one stream from the L2 cache. What
// is broadcast mostly lies in the L1, but each row is a stream of its own.
constexpr double broadcast_stall = 0.13;
constexpr double vector_stall = 0.17;
// In its place, for a vector that is stored in a narrower dtype.
constexpr double convert_cycles = 0.5;
// For a multiply-add that loads both of its vectors.
constexpr double untiled_cycles = 1.5;
// Finding a row's addresses, for each tile.
constexpr double row_cycles = 6;
// Rows this close together fill the cache's sets evenly, and prefetch as one stream.
constexpr double dense_stride_bytes = 1024;
// Packing pays only for an operand that more tiles than this read.
constexpr double few_readers = 2;
// Or than this, where its only gain is that no vector lies across two cache lines.
constexpr double many_readers = 24;
// For one row, a second copy of more weights than this would gain nothing: memory sets the pace.
constexpr double cached_elements = 1 << 19;

struct Candidate {
  Tiling tiling;
  double cycles = HUGE_VAL;
};

struct Sizes {
  double rows;
  double columns;
  double depth;
  double batches;
};

bool is_contiguous(const Node& operand, const Node& axis) {
  return stride_along(address_of(load_of(operand)), axis) == Sym(1);
}

double multiply_cycles(Tile tile, const Sizes& sizes, int lanes, bool converts) {
  const auto tile_cycles = [&](double vectors) {
    const double step =
        std::max({tile.rows * vectors / 2, (tile.rows + vectors) / 2 + 0.5, multiply_add_latency});
    const double stalls =
        tile.rows * broadcast_stall + vectors * (converts ? convert_cycles : vector_stall);
    return sizes.depth * (step + stalls) + tile.rows * row_cycles;
  };
  const double width = tile.vectors * lanes;
  const double rest = std::fmod(sizes.columns, width);
  const double row_of_tiles = std::floor(sizes.columns / width) * tile_cycles(tile.vectors) +
                              (rest > 0 ? tile_cycles(std::ceil(rest / lanes)) : 0);
  return sizes.batches * std::ceil(sizes.rows / tile.rows) * row_of_tiles;
}

double epilogue_cycles(std::span<const Sym> addresses, const Node& axis) {
  double cycles = 0;
  for (const Sym& address : addresses) {
    const std::optional<Sym> stride = stride_along(address, axis);
    if (stride != Sym(0) && stride != Sym(1)) cycles += scattered_cycles;
  }
  return cycles;
}

Candidate best_along(const Node& dot, size_t operand, const Node& axis, std::span<const Node> axes,
                     bool steady, const Target& target) {
  const Node& vectors = load_of(dot.source(operand));
  const Sym address = address_of(vectors);
  const int element_bytes = size_of(vectors.dtype());
  const int lanes = target.vector_bytes / size_of(dot.dtype());
  const bool converts = vectors.dtype() != dot.dtype();
  const Sizes sizes = {points_of(axes, ~vectors.axes()), points_of(axes, bit_of(axis)),
                       points_of(axes_of(dot)), points_of(axes, vectors.axes() & ~bit_of(axis))};
  const double elements = sizes.batches * sizes.columns * sizes.depth;
  const bool contiguous = is_contiguous(dot.source(operand), axis);
  const bool dense = std::ranges::any_of(axes_of(dot), [&](const Node& summed) {
    return rough_stride(address, summed) * element_bytes <= dense_stride_bytes;
  });
  const bool straddles =
      axes_of(dot).size() == 1 && std::fmod(rough_stride(address, axes_of(dot)[0]), lanes) != 0;

  // Bytes are worth a copy even for one row, since converting them leaves no time for other work.
  const bool always_packs = steady && element_bytes == 1;
  const bool hoisted = always_packs || (steady && (sizes.rows > 1 || elements <= cached_elements));

  Candidate best;
  const int most =
      static_cast<int>(std::min<double>(most_vectors, std::ceil(sizes.columns / lanes)));
  for (int count = 1; count <= most; ++count) {
    // One register for each sum, one for each vector of the operand, and one to broadcast into.
    const int fit = std::clamp((target.vector_registers - count - 1) / count, 1, most_rows);
    for (int rows = 1; rows <= fit && rows <= sizes.rows; ++rows) {
      const Tile tile = {rows, count};
      const double readers = sizes.rows / fit;
      const bool packs = !contiguous || always_packs ||
                         ((steady || !dense) && readers > few_readers) ||
                         (straddles && readers > many_readers);
      const double cycles =
          multiply_cycles(tile, sizes, lanes, converts) +
          (packs && !hoisted ? elements * (contiguous ? contiguous_cycles : strided_cycles) : 0);
      if (cycles < best.cycles) best = {{operand, axis, tile, packs ? count * lanes : 0}, cycles};
    }
  }
  return best;
}

// What is broadcast must be converted beforehand, and nothing fetches it ahead from memory.
double broadcast_cycles(const Node& operand, bool steady, const Node& dot,
                        std::span<const Node> axes) {
  const double each = operand.op() == Op::Cast ? strided_cycles : steady ? cold_cycles : 0;
  return points_of(axes, operand.axes()) * points_of(axes_of(dot)) * each;
}

// For an axis that both operands have. The smaller may be copied to lie along it.
Candidate along_both(const Node& dot, const Node& axis, std::span<const Node> axes,
                     const Target& target) {
  const auto reads = [&](size_t source) { return points_of(axes, ~dot.source(source).axes()); };
  const size_t smaller = reads(0) > reads(1) ? 0 : 1;
  if (!is_contiguous(dot.source(1 - smaller), axis)) return {};
  const bool copies = !is_contiguous(dot.source(smaller), axis);
  const double lanes = static_cast<double>(target.vector_bytes) / size_of(dot.dtype());
  const double extent = points_of({&axis, 1});
  const double products = points_of(axes) * points_of(axes_of(dot));
  return {{smaller, axis, std::nullopt},
          products / extent * std::ceil(extent / lanes) * untiled_cycles +
              (copies ? products / reads(smaller) * strided_cycles : 0)};
}

// The best that vectors along any one axis can do without a tile.
double plain_cycles(const Node& dot, std::span<const Node> axes, const Target& target) {
  const double lanes = static_cast<double>(target.vector_bytes) / size_of(dot.dtype());
  const double results = points_of(axes);
  const double products = results * points_of(axes_of(dot));
  constexpr double step_cycles = 3;
  constexpr double combine_cycles = 15;
  double best = products * step_cycles;
  for (const Node& axis : axes_of(dot)) {
    if (!is_contiguous(dot.source(0), axis) || !is_contiguous(dot.source(1), axis)) continue;
    const double extent = points_of(std::span(&axis, 1));
    best = std::min(best, products / extent * std::ceil(extent / lanes) * step_cycles +
                              results * combine_cycles);
  }
  // As in a depthwise convolution with a stride.
  for (const size_t operand : {0, 1}) {
    for (const Node& axis : select_axes(axes, ~dot.source(1 - operand).axes())) {
      if (!has_near_stride(load_of(dot.source(operand)), axis)) continue;
      const double extent = points_of({&axis, 1});
      best = std::min(best, products / extent * std::ceil(extent / lanes) * step_cycles);
    }
  }
  return best;
}

}  // namespace

std::optional<Tiling> choose_tiling(const Node& dot, std::span<const Node> axes,
                                    std::span<const Sym> fixed_addresses,
                                    std::array<bool, 2> steady, const Target& target) {
  for (size_t operand = 0; operand < 2; ++operand) {
    const Node& load = load_of(dot.source(operand));
    if (load.op() != Op::Load || !is_affine(address_of(load))) return std::nullopt;
  }
  Candidate best;
  const auto consider = [&](Candidate candidate, const Node& axis) {
    candidate.cycles += points_of(axes) * epilogue_cycles(fixed_addresses, axis);
    if (candidate.cycles < best.cycles) best = std::move(candidate);
  };
  for (const Node& axis : select_axes(axes, dot.source(0).axes() & dot.source(1).axes())) {
    consider(along_both(dot, axis, axes, target), axis);
  }
  for (const size_t operand : {1, 0}) {
    for (const Node& axis :
         select_axes(axes, dot.source(operand).axes() & ~dot.source(1 - operand).axes())) {
      Candidate candidate = best_along(dot, operand, axis, axes, steady[operand], target);
      candidate.cycles += broadcast_cycles(dot.source(1 - operand), steady[1 - operand], dot, axes);
      consider(std::move(candidate), axis);
    }
  }
  if (best.cycles > plain_cycles(dot, axes, target)) return std::nullopt;
  return best.tiling;
}

}  // namespace tg
