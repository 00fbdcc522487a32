// The operations of networks, in the manner of ops.h.
#pragma once

#include "ops/convolution.h"

namespace tg::ops {

// pooling.cpp and loss.cpp. `options` is the C function's string, or null.
Node max_pool2d(const Node& x, const Ints& window, const char* options);
Node cross_entropy(const Node& logits, const Node& target, const char* options);

}  // namespace tg::ops
