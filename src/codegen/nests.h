// The shapes of loop nest.
#pragma once

#include "codegen/codegen.h"

namespace tg {

// One loop for each axis, with the reductions inside.
LoopTree pointwise_nest(Kernel kernel, const CodegenOptions& options);

// A contraction in cache blocks and register tiles, then its epilogue.
LoopTree tiled_nest(const Kernel& kernel, const CodegenOptions& options);

// A task for each row, which sorts it in scratch memory.
LoopTree sorting_nest(const Kernel& kernel, const CodegenOptions& options);

}  // namespace tg
