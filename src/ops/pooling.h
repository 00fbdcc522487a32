// Pooling over the last axes of x, for a window that is given as data.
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

}  // namespace tg::ops
