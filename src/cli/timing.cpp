#include "cli/timing.h"

#include <algorithm>
#include <chrono>

namespace tg::cli {

Call call_of(tg_device* device, tg_jit* jit, std::vector<tg_tensor*> inputs) {
  std::vector<tg_tensor*> outputs(children(field(describe(jit).get(), "outputs")).size());
  return [=, inputs = std::move(inputs)]() mutable {
    check(tg_jit_call(jit, inputs.data(), inputs.size(), outputs.data(), outputs.size()));
    check(tg_synchronize(device));
    for (tg_tensor* output : outputs) tg_release(output);
  };
}

double seconds_of(const Call& call) {
  using Clock = std::chrono::steady_clock;
  const Clock::time_point start = Clock::now();
  call();
  return std::chrono::duration<double>(Clock::now() - start).count();
}

std::vector<double> call_for(const Call& call, double seconds, size_t most_calls) {
  constexpr size_t least_calls = 3;  // the fewest whose median ignores a stray one
  std::vector<double> times;
  while (times.size() < least_calls || (seconds > 0 && times.size() < most_calls)) {
    seconds -= times.emplace_back(seconds_of(call));
  }
  std::ranges::sort(times);
  return times;
}

Profile profile_for(tg_context* context, const Call& call, double seconds, size_t most_calls) {
  check(tg_profile_begin(context, nullptr));
  const size_t calls = call_for(call, seconds, most_calls).size();
  Profile profile = {calls, text_of(tg_profile_end(context)), {}};
  const Json trace = parse_json(profile.trace);
  for (const cJSON* event : children(field(trace.get(), "traceEvents"))) {
    const cJSON* work = field(event, "args");
    profile.runs.push_back({text_field(event, "name"), field(work, "index")->valueint,
                            field(event, "dur")->valuedouble,
                            field(work, "operations")->valuedouble,
                            field(work, "bytes")->valuedouble});
  }
  return profile;
}

}  // namespace tg::cli
