// A context's place in its random stream as a tensor, which a checkpoint can hold.
#pragma once

#include "runtime/tensor.h"

namespace tg {

// So that counting on from any place that a user or a file gives can't overflow.
constexpr int64_t most_draws = INT64_MAX / 2;

// The seed and the counter, on the context's default device.
TensorPtr copy_random_state(const ContextPtr& context);
void restore_random_state(Context& context, const TensorPtr& state);

}  // namespace tg
