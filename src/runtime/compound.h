// Operations whose results take more than one step: several views of their operands, or tensors
// that are taken from one that they share. Each is as its namesake in tg.h.
#pragma once

#include "runtime/tensor.h"

namespace tg {

// The views from each of the bounds to the next.
Tensors parts_between(const TensorPtr& x, int axis, const Shape& bounds);
Tensors meshgrid(const Tensors& vectors, bool swap_first_two);

Tensors qr(const TensorPtr& x, bool full);
Tensors svd(const TensorPtr& x, bool full);

// The values, then their scales.
Tensors quantize(const TensorPtr& x, int axis);

}  // namespace tg
