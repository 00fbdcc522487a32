// Putting saved values back into a model's tensors.
#pragma once

#include "runtime/named_tensors.h"

namespace tg {

// Assigns each target its source, converted to the target's dtype and device, and passes over a
// null source. If it fails, nothing has changed.
void restore(const NamedTensors& targets, const Tensors& sources);

}  // namespace tg
