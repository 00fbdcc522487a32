// Convolution and its transpose, in the manner of ops.h.
#pragma once

#include "ops/ops.h"
#include "ops/window.h"

namespace tg::ops {

struct Convolution {
  int64_t groups;
  Window window;  // in the transpose, output_padding has been taken off `after`
};
// From the options of the C functions, for a weight whose spatial axes have these sizes.
Convolution parse_convolution(const Options& options, const Shape& kernel);

// The weight's spatial axes must be the convolution's kernel.
Node convolve(const Node& x, const Node& weight, const Node& bias, const Convolution& how);
Node convolve_transposed(const Node& x, const Node& weight, const Node& bias,
                         const Convolution& how);

// `options` is the C function's string, or null.
Node conv2d(const Node& x, const Node& weight, const Node& bias, const char* options);
Node conv_transpose2d(const Node& x, const Node& weight, const Node& bias, const char* options);

}  // namespace tg::ops
