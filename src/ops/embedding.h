// Looking rows up, in the manner of ops.h.
#pragma once

#include "ops/ops.h"

namespace tg::ops {

// The slices of x at the index's positions along a resolved axis, which the index's axes replace.
Node take(const Node& x, int axis, const Node& index);
Node embedding(const Node& index, const Node& weight);

}  // namespace tg::ops
