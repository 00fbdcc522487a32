// A JIT's inputs and outputs as placeholders, which tell dtypes and shapes as any tensor does.
#pragma once

#include "jit/jit.h"

namespace tg {

// The capture used last. Refuses before capture.
std::shared_ptr<Replay> last_capture(const Jit& jit);

NamedTensors inputs_of(const Jit& jit);
NamedTensors outputs_of(const Jit& jit);

}  // namespace tg
