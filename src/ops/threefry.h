// Threefry-2x32 (Salmon, Moraes, Dror and Shaw, 2011), a counter-based generator. It needs only
// 32-bit addition, rotation and xor, which every vector unit has.
#pragma once

#include <array>

#include "ir/node.h"

namespace tg::ops {

// Two uint32 tensors of one shape.
using Words = std::array<Node, 2>;

// 64 random bits for each counter. The key's words are scalars.
Words threefry(const Words& key, const Words& counter);

}  // namespace tg::ops
