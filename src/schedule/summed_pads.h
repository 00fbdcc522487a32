#pragma once

#include <functional>

#include "ir/node.h"

namespace tg {

// The gradient of a tensor that was read in n slices is a sum of n paddings, each as large as the
// tensor. A sum of at least this many is computed by joining the pieces that lie side by side.
constexpr size_t least_summed_pads = 32;

// Rewrites those sums. `cat` joins pieces along an axis.
Nodes join_summed_pads(const Nodes& roots, const std::function<Node(Nodes, int64_t)>& cat);

}  // namespace tg
