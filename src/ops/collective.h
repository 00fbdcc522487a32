// Exchanges between the ranks of a group, and their gradients.
#pragma once

#include "ir/collective.h"

namespace tg::ops {

// In a group of one it makes no Op::Collective.
Node exchange(const Collective& collective, const Node& x, int device);

// The gradient of the sum of all the ranks' results, with respect to this rank's operand.
Node collective_gradient(const Node& y, const Node& dy);

}  // namespace tg::ops
