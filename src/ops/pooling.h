// Pooling over the last axes of x, in the manner of ops.h.
#pragma once

#include "ops/ops.h"
#include "ops/window.h"

namespace tg::ops {

Node max_pool(const Node& x, const Window& window);
// Row-major positions among the pooled axes.
Node max_pool_indices(const Node& x, const Window& window);
// In the widened dtype.
Node sum_pool(const Node& x, const Window& window);
Node avg_pool(const Node& x, const Window& window, bool count_padding);

// The same from the C functions' arguments. `options` may be null.
Node max_pool2d(const Node& x, const Ints& window, const char* options);
Node max_pool2d_indices(const Node& x, const Ints& window, const char* options);
Node max_unpool2d(const Node& x, const Node& indices, const Ints& window, const char* options);
Node avg_pool2d(const Node& x, const Ints& window, const char* options);

}  // namespace tg::ops
