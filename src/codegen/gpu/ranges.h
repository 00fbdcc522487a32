// The values that each integer instruction can take, so that indices are 32 bits wide where they
// fit.
#pragma once

#include <vector>

#include "codegen/codegen.h"

namespace tg::gpu {

// One for each instruction. It is the full range for floats, and for a uint64 that may be large.
std::vector<Range> ranges_of(const LoopTree& tree);

inline bool fits_int32(Range range) { return range.min >= -INT32_MAX && range.max <= INT32_MAX; }

}  // namespace tg::gpu
