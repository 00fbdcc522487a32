// Threads for a compiler to run on, whose stacks are large enough whatever the caller's is.
#pragma once

#include <cstddef>
#include <functional>

namespace tg {

// Calls `step` for [0, count) on new threads, and throws what the earliest failing call threw.
void run_on_compiler_threads(size_t count, int threads, const std::function<void(size_t)>& step);

}  // namespace tg
