// Assignment: a new value in a tensor's slot. Writing in place is how that is sometimes done.
#pragma once

#include <utility>

#include "runtime/tensor.h"

namespace tg {

// Lazy, unless the target is over a user's memory or has many assignments waiting.
void assign(const TensorPtr& target, ValuePtr value);

// Assigns and realizes them together. If that fails, the targets keep their old values. Each value
// must depend on its target's, or the target be over a user's memory.
using Assignments = std::vector<std::pair<TensorPtr, ValuePtr>>;
void assign_now(Assignments assignments);

// What `assign` would put in the slot of a target that is not over a user's memory.
ValuePtr after_assigning(const TensorPtr& target, const ValuePtr& value);

// Moves the realized `value` into a slot's home, unless it is there. If anything still holds `old`,
// whose memory that was, it gets the value's in exchange, so this can't fail unless that is shared.
// Call it with the context's run_mutex held.
void move_home(const Slot& slot, const std::weak_ptr<Value>& old, const ValuePtr& value);

// Refuses a target that can't be written.
void check_writable(const Tensor& target);

}  // namespace tg
