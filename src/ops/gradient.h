// Reverse-mode differentiation of one graph. The derivatives are in gradient_rules.h.
#pragma once

#include <span>

#include "ir/node.h"

namespace tg::ops {

// For each of `inputs`, which are leaves under `output`, the gradient of sum(output * cotangent)
// with `cotangent` held fixed, or a null Node where none flows. Each has its input's shape and
// dtype. Rules refer to a forward result by its node, so that a caller can put a stored one there.
Nodes gradient(const Node& output, const Node& cotangent, std::span<const Node> inputs);

}  // namespace tg::ops
