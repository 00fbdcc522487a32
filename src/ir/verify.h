// Checks that a tensor graph keeps the promises in op.h.
#pragma once

#include <span>

#include "ir/node.h"

namespace tg {

// Throws Code::Internal, naming the node, for a wrong count, dtype, shape or argument.
void verify(std::span<const Node> outputs);
// The same for one node, whose sources have passed. The message names only the fault.
void verify_node(const Node& node);

}  // namespace tg
