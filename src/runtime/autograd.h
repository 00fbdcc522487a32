// Gradients of tensors.
#pragma once

#include "runtime/tensor.h"

namespace tg {

// `dy` is y's own gradient, or null for the 1 of a y with one element.
Tensors gradients(const TensorPtr& y, const TensorPtr& dy, const Tensors& wrt);

enum class Reach : uint8_t { Marked, All };
void backward(const TensorPtr& y, const TensorPtr& dy, Reach reach);

bool has_gradient(const TensorPtr& x);
TensorPtr stored_gradient(const TensorPtr& x);
// Null clears it.
void store_gradient(const TensorPtr& x, const TensorPtr& gradient);

}  // namespace tg
