// From a tensor graph to kernels in order, and the memory that they use.
#pragma once

#include <cstdint>
#include <vector>

#include "ir/node.h"
#include "schedule/kernel.h"
#include "schedule/target.h"

namespace tg {

constexpr int no_donor = -1;

struct Output {
  Node node;
  int device = 0;
  // The input, of the same size, whose memory the caller would like this output to take.
  int donor = no_donor;
  // The scheduler may choose the order of its axes in memory.
  bool any_layout = false;
  // Its kernel is merged with no other.
  bool apart = false;
  friend bool operator==(const Output&, const Output&) = default;
};

Nodes roots_of(std::span<const Output> outputs);

// A pure function of its Params, which are its inputs, and of its free variables, which are its
// scalars. Both are numbered from 0.
struct Function {
  std::vector<Output> outputs;
  // If not empty, the inputs and scalars that seldom change, so that work on them can be hoisted.
  std::vector<bool> steady_inputs;
  std::vector<bool> steady_scalars;
  // All such work is hoisted, and not only what prepares the operands of contractions.
  bool prunes = false;
  friend bool operator==(const Function&, const Function&) = default;
};

struct Optimisations {
  bool simplify = true;
  bool fuse = true;
  bool vectorize = true;
  bool winograd = true;
};

enum class Role : uint8_t {
  Input,
  Output,
  Temporary,  // lives in an arena for part of one run
  Hoisted,    // written by the prologue, and kept from run to run
};

struct Memory {
  Role role = Role::Temporary;
  int index = 0;  // of the input, the output, the arena slot or the hoisted buffer
  int device = 0;
  Sym bytes;
  // The kernel's argument points this many bytes in, so that one kernel serves slices at any place.
  int64_t skipped_bytes = 0;
};

struct Step {
  // Its buffers are numbered from 0, and its variables after them.
  Kernel kernel;
  std::vector<Memory> buffers;  // the written ones first
  size_t written = 0;
  Ints scalars;  // the function's scalar for each of the kernel's variables
  // It only copies its second buffer to its first, so it is not needed if they are the same.
  bool copies = false;
};

// A stretch of a device's arena, which temporaries take in turn.
struct ArenaSlot {
  int device = 0;
  Sym bytes;
};

struct OutputPlan {
  Shape strides;
  // Whether the donor's own memory may be passed for this output.
  bool in_place = false;
};

struct Schedule {
  std::vector<Step> prologue;  // needs to run again only when a steady input has changed
  std::vector<Step> steps;
  std::vector<ArenaSlot> slots;
  std::vector<Memory> hoisted;
  std::vector<OutputPlan> outputs;
};

// What runs on one of the `gpus` is scheduled for it, and all else for `target`.
Schedule make_schedule(const Function& function, const Target& target, Optimisations enabled,
                       const Gpus& gpus = {});

}  // namespace tg

template <>
struct std::hash<tg::Function> {
  size_t operator()(const tg::Function& function) const noexcept;
};
