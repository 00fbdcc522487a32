// Describes the processor that this process runs on, without LLVM.
#pragma once

#include <string>
#include <vector>

#include "schedule/target.h"

namespace tg {

Target host_target();

// A level names an instruction set that code can be built for: "x86-64", "x86-64-v2", "x86-64-v3",
// "x86-64-v4" or "aarch64". Files hold these names.
std::vector<std::string> cpu_levels();
// The levels whose code this processor runs, its own first.
std::vector<std::string> runnable_levels();
std::string host_level();
// With this processor's caches, for want of knowing the other's. Refuses an unknown level.
Target target_for(const std::string& level);

}  // namespace tg
