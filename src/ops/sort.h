// Sorting along an axis, in the manner of ops.h.
#pragma once

#include "ops/ops.h"

namespace tg::ops {

Node argsort(const Node& x, int axis, bool descending);
// The values, then their indices.
Nodes sort(const Node& x, int axis, bool descending);
Nodes topk(const Node& x, const Sym& k, int axis, bool largest);

}  // namespace tg::ops
