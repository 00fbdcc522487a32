// Scans along an axis, in the manner of ops.h.
#pragma once

#include "ops/ops.h"

namespace tg::ops {

Node cumsum(const Node& x, int axis);
Node cumprod(const Node& x, int axis);
Node logcumsumexp(const Node& x, int axis);
// The values, then their indices.
Nodes cummax(const Node& x, int axis);
Nodes cummin(const Node& x, int axis);

}  // namespace tg::ops
