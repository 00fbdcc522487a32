// How to run a contraction: which axis lies along the vectors, and how large a tile is.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "schedule/kernel.h"
#include "schedule/target.h"

namespace tg {

struct Tiling {
  size_t vector_operand = 1;  // the Dot's source that is read in vectors
  Node vector_axis;
  // None if both operands lie along that axis, as in a depthwise convolution. The vector operand is
  // then the smaller.
  std::optional<Tile> tile;
  int panel_width = 0;  // if that operand is first copied into panels, as wide as the tile
};

// `dot` has addresses for indices. `fixed_addresses` are those of the epilogue's loads and stores
// whose layout is settled, and a `steady` operand is packed once for many runs.
// Gives nothing where a plain reduction is faster, as for a dot product.
std::optional<Tiling> choose_tiling(const Node& dot, std::span<const Node> axes,
                                    std::span<const Sym> fixed_addresses,
                                    std::array<bool, 2> steady, const Target& target);

}  // namespace tg
