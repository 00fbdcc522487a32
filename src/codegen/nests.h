// The shapes of loop nest. Each emits one kernel, or one phase of a kernel.
#pragma once

#include <optional>

#include "codegen/emitter.h"

namespace tg {

// As in LoopTree.
struct Tasks {
  Sym count;
  double work_each = 0;
};

// One loop for each axis, with the reductions inside.
Tasks pointwise_nest(Emitter& emitter, Kernel kernel);

// A contraction in cache blocks and register tiles, then its epilogue.
Tasks tiled_nest(Emitter& emitter, const Kernel& kernel);

// A copy that changes the innermost axis. Emits nothing for any other kernel.
std::optional<Tasks> transposing_nest(Emitter& emitter, const Kernel& kernel);

// A task for each row, which sorts it in scratch memory.
Tasks sorting_nest(Emitter& emitter, const Kernel& kernel);

}  // namespace tg
