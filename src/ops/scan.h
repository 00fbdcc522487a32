// Scans along an axis, in the manner of ops.h.
#pragma once

#include <functional>

#include "ops/ops.h"

namespace tg::ops {

// Calls `build` with x and the resolved axis. A scalar is taken as a vector of one element.
Nodes along_axis(const Node& x, int axis, const std::function<Nodes(const Node&, int)>& build);

Node cumsum(const Node& x, int axis);
Node cumprod(const Node& x, int axis);
Node logcumsumexp(const Node& x, int axis);
// The values, then their indices.
Nodes cummax(const Node& x, int axis);
Nodes cummin(const Node& x, int axis);

}  // namespace tg::ops
