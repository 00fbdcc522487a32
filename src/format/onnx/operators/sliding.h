// The attributes that convolutions and pools share.
#pragma once

#include "format/onnx/operator.h"
#include "ops/window.h"

namespace tg::onnx {

// In the order of auto_pad's choices.
enum class AutoPad : uint8_t { Explicit, Valid, SameUpper, SameLower };
AutoPad auto_pad(const Call& call);

// A list of `length` numbers of at least `least`, which is also what an absent one holds.
Ints per_axis(const Call& call, Name name, size_t length, int64_t least);

// The kernel_shape of a pool over x.
Ints pool_taps(const Call& call, const Node& x);
// The spatial sizes of the weight of a convolution over x.
Ints weight_taps(const Call& call, const Node& x, const Node& weight);

// From strides, dilations, pads and ceil_mode. With an auto_pad it has no padding.
ops::Window window_of(const Call& call, const Ints& taps);

struct Sliding {
  Node x;
  ops::Window window;
};
// The same, with the padding that auto_pad asks for. Where that varies with a named dimension, x
// is padded with `fill` instead, and without one it is refused.
Sliding sliding_over(const Call& call, Node x, const Ints& taps, std::optional<Scalar> fill);

// Conv, by the call's attributes.
Node convolution(const Call& call, const Node& x, const Node& weight, const Node& bias);

}  // namespace tg::onnx
