// Gradients of tensors: each value's body is differentiated on its own, from the result backwards.
#pragma once

#include "runtime/tensor.h"

namespace tg {

Tensors gradients(const TensorPtr& y, const Tensors& wrt);
void backward(const TensorPtr& y);

bool has_gradient(const TensorPtr& x);
TensorPtr stored_gradient(const TensorPtr& x);
// Null clears it.
void store_gradient(const TensorPtr& x, const TensorPtr& gradient);

}  // namespace tg
