// How a GPU's threads share a kernel's work. The scheduler and code generation both go by this.
#pragma once

#include <optional>
#include <span>

#include "schedule/kernel.h"
#include "schedule/target.h"

namespace tg {

constexpr int64_t warp_threads = 32;
// Enough warps to hide latency, and few enough that several groups fit a multiprocessor.
constexpr int64_t usual_threads = 256;
// So many float32 fill the least that a card reads from memory.
constexpr int64_t sector_elements = 8;
// A contraction's group is a square.
constexpr int64_t threads_per_side = 16;
// Fewer terms than this do not pay for combining a thread's total with the others'.
constexpr int64_t terms_per_thread = 8;

// With fewer, a card waits for its memory.
inline double threads_to_fill(const Gpu& gpu) { return 1024.0 * gpu.units; }
// The greatest that is no more than `limit`, but at least 1.
int64_t power_of_two_in(double limit);

// The address of the load that ranges over the most points of these axes, or 0.
Sym leading_address(std::span<const Node> roots, std::span<const Node> axes,
                    std::span<const Node> more_axes = {});
// Whether a warp reads less memory if its threads lie along one of `axes` than along the last of
// the `others`.
bool lies_along(const Sym& address, std::span<const Node> axes, std::span<const Node> others);

// A group holds several teams of threads, each with a row of its own.
struct Teams {
  int64_t size = 1;
  int64_t per_group = 1;
  // Neighbouring threads are in one team. Otherwise they have neighbouring rows.
  bool adjacent = true;

  int64_t threads() const { return size * per_group; }
};

// A row has work for `useful` threads.
Teams form_teams(double rows, double useful, bool adjacent, const Gpu& gpu, int64_t most_threads);
// For a kernel with reductions and no tile: the axes that number its rows, and its teams.
uint64_t rows_of(const Kernel& kernel);
Teams choose_teams(const Kernel& kernel, const Gpu& gpu, int64_t most_threads, int64_t terms_each);

// A kernel's axes, by the operands of its Dot that depend on them, in the order of their memory.
struct ProductAxes {
  Nodes batches;
  Nodes rows;
  Nodes columns;
};
ProductAxes product_axes(const Node& dot, std::span<const Node> axes);

// The half value that a float32 is an exact copy of, or a null Node.
Node as_half(const Node& value);
// The dtype in which tensor cores can multiply the Dot's operands.
std::optional<DType> tensor_core_dtype(const Node& dot, const Gpu& gpu);
// How long a side of the Dot's tile can be. It is a power of two.
Range tile_sides(const Node& dot, const Gpu& gpu);

}  // namespace tg
