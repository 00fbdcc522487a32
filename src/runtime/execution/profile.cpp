#include "runtime/execution/profile.h"

#include <unistd.h>

#include <algorithm>

#include "base/error.h"
#include "base/options.h"
#include "ir/variable.h"

namespace tg {

using Clock = std::chrono::steady_clock;

class Profile {
 public:
  explicit Profile(int64_t most_runs) : room_(most_runs) {}

  void add(KernelRun run) {
    const std::lock_guard lock(mutex_);
    if (run.start < timeline_.start) return;
    if (std::ssize(timeline_.runs) < room_) return timeline_.runs.push_back(std::move(run));
    ++timeline_.dropped;
  }

  void drop() {
    const std::lock_guard lock(mutex_);
    ++timeline_.dropped;
  }

  Timeline take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(timeline_, {});
  }

 private:
  const int64_t room_;
  std::mutex mutex_;
  Timeline timeline_ = {Clock::now(), {}};
};

namespace {

std::string log_line(const KernelRun& run) {
  constexpr size_t name_width = 36;
  const double nanoseconds = std::max(static_cast<double>(run.taken.count()), 1.0);
  std::string name = concat(device_name(run.device), " ", run.name);
  name.resize(std::max(name.size(), name_width), ' ');
  return concat(name, fixed(nanoseconds / 1000, 1, 11), " us",
                fixed(run.operations / nanoseconds, 1, 8), " GFLOP/s",
                fixed(static_cast<double>(run.bytes) / nanoseconds, 1, 8), " GB/s");
}

}  // namespace

void begin_profile(Context& context, const char* options) {
  // Writing a trace takes about a kilobyte for each kernel.
  constexpr int64_t usual_runs = 100'000;
  constexpr int64_t most_runs = 10'000'000;
  const auto profile = std::make_shared<Profile>(
      Options(options, {"max_kernels"}).integer("max_kernels", usual_runs, 1, most_runs));
  // The flag and the profile change together.
  const std::lock_guard lock(context.graph_mutex);
  if (context.profiling) fail(Code::Argument, "the context is recording a profile already");
  context.profile = profile;
  context.profiling = true;
}

Timeline end_profile(Context& context) {
  const std::lock_guard lock(context.graph_mutex);
  if (!context.profiling) fail(Code::Argument, "the context is recording no profile");
  context.profiling = false;
  return context.profile.exchange(nullptr)->take();
}

void report_run(Context& context, std::string_view name, KernelRun run, const Step& step,
                std::span<const int64_t> args, std::span<const int64_t> scalars) {
  const std::shared_ptr<Profile> profile = context.profile;
  try {
    run.name = name;
    run.thread = gettid();
    run.operations = count_operations(step.kernel, args);
    for (const Memory& memory : step.buffers) run.bytes += evaluate(memory.bytes, scalars);
    if (context.logs(Debug::Kernels)) context.log(log_line(run));
    if (profile) profile->add(std::move(run));
  } catch (const std::bad_alloc&) {
    if (profile) profile->drop();
  }
}

}  // namespace tg
