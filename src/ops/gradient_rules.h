// The derivative of each primitive.
#pragma once

#include "ir/node.h"

namespace tg::ops {

// Whether a gradient flows from a float node to this one of its sources.
bool is_differentiable(const Node& y, size_t source);

// What such a source gains from `dy`, the gradient of y. It has the source's shape and dtype, and
// can be differentiated again.
Node source_gradient(const Node& y, const Node& dy, size_t source);

// The same, for the elementwise primitives.
Node elementwise_gradient(const Node& y, const Node& dy, size_t source);

// The same, for Update and the primitives of movement.
Node movement_gradient(const Node& y, const Node& dy, size_t source);
// But a Cat's come all at once, since each piece starts where the one before it ends.
Nodes cat_gradients(const Node& y, const Node& dy);

// For Scatter and for Scan.
Node scatter_gradient(const Node& y, const Node& dy, size_t source);
Node scan_gradient(const Node& y, const Node& dy, size_t source);
// For each element, the product of the others along these axes, which ascend. It divides by
// nothing.
Node product_of_others(const Node& x, const Ints& axes);

}  // namespace tg::ops
