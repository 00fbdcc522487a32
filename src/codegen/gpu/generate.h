// From one kernel to the loop tree that each thread of a GPU runs.
#pragma once

#include "codegen/codegen.h"

namespace tg::gpu {

// The options' target has a `gpu`, for which the kernel was scheduled.
LoopTree generate(const Kernel& kernel, const CodegenOptions& options);

}  // namespace tg::gpu
