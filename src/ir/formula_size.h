#pragma once

#include "ir/node.h"

namespace tg {

// Sizes are evaluated and printed as trees, by recursion, so none may be too intricate: deeper than
// 256 levels, or of more than 65,536 nodes as a tree.
bool is_too_intricate(const Sym& size);

}  // namespace tg
