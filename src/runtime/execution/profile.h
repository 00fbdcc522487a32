// The times of kernels as they run, for the debug log and for a profile.
#pragma once

#include <chrono>
#include <span>

#include "runtime/context.h"

namespace tg {

struct KernelRun {
  std::string name;
  int device = 0;
  std::chrono::steady_clock::time_point start;
  std::chrono::nanoseconds taken = {};
  int64_t index = 0;      // among its schedule's steps; -1 in the prologue
  int64_t thread = 0;     // the system's number for the one that launched it
  double operations = 0;  // 0 for machine code from a file, which does not say
  int64_t bytes = 0;
};

struct Timeline {
  std::chrono::steady_clock::time_point start;
  std::vector<KernelRun> runs;  // in the order of ending
  int64_t dropped = 0;          // the later ones, for which there was no room
};

// Both refuse unless the calls alternate.
void begin_profile(Context& context, const char* options);
Timeline end_profile(Context& context);

inline bool kernels_are_timed(const Context& context) {
  return context.profiling.load(std::memory_order_relaxed) || context.logs(Debug::Kernels);
}

// Completes a run that has its device and times, and gives it to the log and the profile, or if
// there is no memory for that, only counts it. `args` are the kernel's, and `scalars` the
// function's.
void report_run(Context& context, std::string_view name, KernelRun run, const Step& step,
                std::span<const int64_t> args, std::span<const int64_t> scalars);

}  // namespace tg
