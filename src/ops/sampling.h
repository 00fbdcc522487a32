// Random tensors that are built on the draws of ops.h, and in its manner.
#pragma once

#include "ops/ops.h"

namespace tg::ops {

// random.cpp
// `mean` and `deviation` are weak scalars.
Node normal(const Draw& draw, const Shape& shape, DType dtype, const Node& mean,
            const Node& deviation);

// sampling.cpp
Node randperm(const Draw& draw, int64_t count, DType dtype);
Node multinomial(const Draw& draw, const Node& weights, int64_t samples, bool replacement);

}  // namespace tg::ops
