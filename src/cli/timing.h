// Calling a model again and again, and the times of its kernels.
#pragma once

#include <functional>

#include "cli/library.h"

namespace tg::cli {

// Does the work once, and waits for it.
using Call = std::function<void()>;

Call call_of(tg_device* device, tg_jit* jit, std::vector<tg_tensor*> inputs);

double seconds_of(const Call& call);
// The seconds of each of a few calls at least, the best first.
std::vector<double> call_for(const Call& call, double seconds, size_t most_calls);

struct KernelRun {
  std::string name;
  int64_t index = 0;  // in its schedule
  double microseconds = 0;
  double operations = 0;
  double bytes = 0;
};

struct Profile {
  size_t calls = 0;
  const char* trace = nullptr;  // as tg_profile_end gives it
  std::vector<KernelRun> runs;
};

// As call_for, with each kernel recorded.
Profile profile_for(tg_context* context, const Call& call, double seconds, size_t most_calls);

}  // namespace tg::cli
