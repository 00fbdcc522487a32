// Running one collective among the ranks of a context's group, on the host's memory.
#pragma once

#include "ir/interpreter.h"
#include "runtime/context.h"

namespace tg {

// A schedule's step, with the arguments that its machine code would get.
void run_collective(Context& context, const Kernel& kernel, std::span<const int64_t> args);

// For the interpreter.
Exchanger exchanger_for(Context& context);

}  // namespace tg
