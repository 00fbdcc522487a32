// Any sequence of calls is carried out or refused; calls/calls.h has the promises.
#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "fuzz/calls/calls.h"
#include "fuzz/calls/dice.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Tally tally = {};
  if (run_calls(data, size, &tally) == 0) std::abort();
  return 0;
}

// Adds, drops and changes whole steps, since a shift by one byte would change all that follow.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  constexpr int64_t most_steps = 64;
  fuzz::Dice dice(seed);
  std::vector<uint64_t> steps(size / step_bytes + 1, dice.bits());
  std::memcpy(steps.data(), data, (steps.size() - 1) * step_bytes);
  for (int64_t left = dice.between(0, 6); left > 0; --left) {
    const auto place = steps.begin() + dice.between(0, std::ssize(steps) - 1);
    switch (dice.between(steps.size() > 1 ? 0 : 1, 4)) {
      case 0: steps.erase(place); break;
      case 1: *place ^= dice.bits() & ~uint64_t{step_kind_mask}; break;
      case 2: steps.insert(place + 1, dice.pick(steps)); break;
      default: steps.insert(place + 1, dice.bits());
    }
  }
  const size_t bytes = std::min<size_t>({steps.size(), most_steps, most / step_bytes}) * step_bytes;
  std::memcpy(data, steps.data(), bytes);
  return bytes;
}
