// Weights as symmetric int8 values and float32 scales.
#pragma once

#include "ops/ops.h"

namespace tg::ops {

// The scales for x, with size 1 on the `shared` axes, along which elements have the same one.
Node quantization_scales(const Node& x, const Ints& shared);
// The same with a scale for each position along one axis.
Node channel_scales(const Node& x, int axis);
Node quantize(const Node& x, const Node& scales);
Node dequantize(const Node& values, const Node& scales);

}  // namespace tg::ops
