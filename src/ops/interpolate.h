// Resizing, and reading between the elements of an axis, in the manner of ops.h.
#pragma once

#include "ops/ops.h"

namespace tg::ops {

// `options` is the C function's string, or null.
Node interpolate(const Node& x, const Ints& sizes, const char* options);

// The dtype of positions along an axis of this length, in a tensor of `dtype`.
DType position_dtype(DType dtype, int64_t length);

// For a float x and a vector of positions that are not negative. Those past the last element give
// that element.
Node sample_linear(const Node& x, int axis, const Node& positions);

// The weight of an element at this distance in Keys' cubic convolution, whose parameter is `a`.
Node cubic_weight(const Node& distance, double a);

}  // namespace tg::ops
