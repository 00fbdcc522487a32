// Random tensors beyond those of create.h, as tg.h describes them.
#pragma once

#include "runtime/create.h"

namespace tg {

TensorPtr normal(const Device& device, DType dtype, const Shape& shape, double mean,
                 double deviation);
TensorPtr randperm(const Device& device, DType dtype, int64_t count);
TensorPtr multinomial(const TensorPtr& weights, int64_t samples, bool replacement);

// First values for weights. Their shapes are constant, and have been checked.
TensorPtr scaled_uniform(const Device& device, DType dtype, const Shape& shape);
TensorPtr glorot_uniform(const Device& device, DType dtype, const Shape& shape);
TensorPtr kaiming_uniform(const Device& device, DType dtype, const Shape& shape, double slope);
TensorPtr kaiming_normal(const Device& device, DType dtype, const Shape& shape, double slope);

}  // namespace tg
