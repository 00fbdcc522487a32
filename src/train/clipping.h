// Limiting the gradients that parameters hold. Both are lazy, pass over a parameter that holds no
// gradient, and take one that is listed twice only once.
#pragma once

#include "runtime/tensor.h"

namespace tg {

// Gives the joint norm that they had.
TensorPtr clip_gradient_norm(const Tensors& parameters, double max_norm);
void clip_gradient_values(const Tensors& parameters, double limit);

}  // namespace tg
