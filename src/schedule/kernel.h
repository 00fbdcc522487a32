// What one kernel computes, as scalar expressions over loop variables.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "ir/node.h"

namespace tg {

// Axis ids below this belong to a kernel's own axes, and the rest to the reductions inside it. A
// reduction never depends on an enclosing one's axes, so all of them can use the same ids.
constexpr int first_reduce_id = 32;

// A row this long stays in the cache between the passes of a softmax, and is short enough for one
// thread, or for one group on a GPU.
constexpr double longest_row = 1 << 15;

// The block of a Dot's results that is summed in registers.
struct Tile {
  int rows = 0;
  int vectors = 0;
  friend bool operator==(const Tile&, const Tile&) = default;
};

// The id of the one axis of a kernel with phases.
constexpr int block_id = 60;

// A loop nest inside a kernel, with the next few of its stores. The fields are as in Kernel.
struct Phase {
  Nodes axes;
  size_t stores = 0;
  uint64_t row_axes = 0;
  std::optional<Tile> tile;
  friend bool operator==(const Phase&, const Phase&) = default;
};

struct Kernel {
  // The stores happen once for each point of these axes. The outermost in memory comes first.
  Nodes axes;
  // Every value is computed before any is stored.
  Nodes stores;
  // Axes that some reduction depends on alone, which must be the outer loops for it to run once.
  uint64_t row_axes = 0;
  // Axes that can't be spread over threads or lanes: stores may coincide along them, or a Running
  // or a Ranked, which is then the one value that is stored, runs along them.
  uint64_t serial_axes = 0;
  // Set if there is a Dot. Its first operand is broadcast; its second is read in vectors along the
  // last axis.
  std::optional<Tile> tile;

  // If there are any, they run in turn at each point of the axes, and pass values on through this
  // much scratch memory.
  std::vector<Phase> phases = {};
  int64_t local_bytes = 0;

  friend bool operator==(const Kernel&, const Kernel&) = default;
};

// "r_" or "E_", then the greatest size of each loop.
std::string name_of(const Kernel& kernel);
std::string print_kernel(const Kernel& kernel);
// The arithmetic operations in one run, with each variable at the given value.
double count_operations(const Kernel& kernel, std::span<const int64_t> scalars);

// Each phase as a kernel, in which the block's axis is free. A kernel without any is its own.
std::vector<Kernel> phases_of(const Kernel& kernel);

// The Loops and Dots in a kernel, inner ones first.
Nodes reductions_of(const Kernel& kernel);

}  // namespace tg

template <>
struct std::hash<tg::Kernel> {
  size_t operator()(const tg::Kernel& kernel) const noexcept;
};
