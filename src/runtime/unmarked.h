// The gradients that tg_backward_all gives to unmarked tensors. Most of those tensors are data,
// whose gradients nobody reads, and a lazy gradient holds all that it is computed from. So one is
// dropped unless it is asked for soon.
#pragma once

#include "runtime/tape.h"

namespace tg {

// Starts a backward pass, and gives the values of the unmarked tensors that it is to reach.
Values admit_unmarked(Context& context, const Tape& tape, bool reaches_marked);

void decline_gradient(Tensor& x);
void drop_gradient(Tensor& x);
void drop_unasked_gradients(Context& context);
bool is_gradient_dropped(Tensor& x);
// Keeps x's gradient from being dropped. Refuses if it has been.
void ask_for_gradient(Tensor& x);

}  // namespace tg
