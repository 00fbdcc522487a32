// Steps that change a nest's loops without changing what it computes.
#pragma once

#include <cstdint>

#include "ir/node.h"

namespace tg {

// Loops, the outermost first, and the expressions inside them.
struct Nest {
  Nodes axes;
  Nodes roots;
  // As in Kernel. The pieces of an axis inherit these.
  uint64_t row_axes = 0;
  uint64_t serial_axes = 0;
};

// Whether the axis's extent depends on another of the nest's axes, or another's on it.
bool is_entangled(const Nest& nest, const Node& axis);

// Sorts the loops by their strides in a load that depends on them all.
void order_by_memory(Nest& nest);

// Replaces an axis by two, axis = outer * size + inner, where it stood. The last inner loop may be
// shorter. New ids count from `first_id`. Returns the place of the outer one.
size_t split_axis(Nest& nest, const Node& axis, const Sym& size, int first_id);

// Splits the axes that indices divide, and joins neighbours that are only ever used together.
void tidy_axes(Nest& nest, int first_id);

}  // namespace tg
