// Threads for a compiler to run on, whose stacks are large enough whatever the caller's is.
#pragma once

#include <cstddef>
#include <functional>

namespace tg {

// Calls `step` for [0, count) on new threads, and throws what the earliest failing call threw.
void run_on_compiler_threads(size_t count, int threads, const std::function<void(size_t)>& step);

// Whether the process may still map this much. LLVM and the C library do not survive every failed
// allocation, so they are not started with their last bytes.
bool has_address_space(size_t bytes);

}  // namespace tg
