// From one kernel to a loop tree.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "codegen/loop_tree.h"
#include "schedule/kernel.h"
#include "schedule/target.h"

namespace tg {

constexpr int64_t cache_line_bytes = 64;

struct LoopTree {
  std::vector<Instruction> instructions;
  Sym tasks;  // over the kernel's variables
  int64_t scratch_bytes = 0;
  // A rough count of scalar operations, which says whether threads are worth waking.
  double work_per_task = 0;

  // On a GPU a task is a group of this many threads, which all run the instructions and share
  // `shared_bytes` of scratch memory. The caller provides none.
  int threads = 1;
  int64_t shared_bytes = 0;
  // Also for a GPU: the bounds of each scalar argument, by its slot.
  std::vector<Range> ranges = {};
};

// The sizes that code generation chooses. None of them depends on the number of threads.
// On a GPU, Lanes is the size of a group and TaskSize is the work of a thread.
enum class Knob : uint8_t { Lanes, TaskSize, Unroll, DepthBlock, ColumnBlock, RowBlock };

// How many times to double, or halve, each size that the heuristics chose.
struct Tuning {
  std::array<int8_t, static_cast<size_t>(Knob::RowBlock) + 1> doublings = {};

  int64_t apply(Knob knob, int64_t size) const {
    const int8_t times = doublings[static_cast<size_t>(knob)];
    return times >= 0 ? size << times : std::max<int64_t>(1, size >> -times);
  }
  friend bool operator==(const Tuning&, const Tuning&) = default;
};

struct CodegenOptions {
  Target target;
  bool vectorize = true;
  Tuning tuning = {};
};

LoopTree generate(const Kernel& kernel, const CodegenOptions& options);

// The tunings one step from `tuning` that can matter for this kernel.
std::vector<Tuning> neighbours_of(const Tuning& tuning, const Kernel& kernel);

std::string print_loop_tree(std::span<const Instruction> instructions);

}  // namespace tg
