// A GPU's loop tree as OpenCL C 1.2 or CUDA C.
#pragma once

#include <string>
#include <vector>

#include "codegen/codegen.h"

namespace tg {

// The one name that a source defines. A macro may change it, so that sources can be joined.
constexpr char gpu_entry[] = "tg_kernel";

// It is launched along one dimension, as LoopTree::tasks groups of LoopTree::threads threads.
// Its parameters come in the order of the fields below.
struct GpuSource {
  // It includes nothing, and needs no options but that division and roots be rounded correctly.
  std::string text;
  // The slots of the buffers that it uses. Each is a pointer in CUDA. In OpenCL it is a memory
  // object and then an int64 offset in bytes. Two may be the same memory.
  std::vector<int> buffers;
  // The slots of the scalars that it uses. Each is an int64 with the slot's bits.
  std::vector<int> scalars;
  // Whether it takes a pointer to an int32, with no offset, which it sets to 1 if an index is out
  // of range.
  bool checks = false;
};

// `tree` was generated for a target with this `gpu`.
GpuSource render(const LoopTree& tree, const Gpu& gpu);

}  // namespace tg
