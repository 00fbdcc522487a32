// Chooses the axis that lies along the vectors, and how wide they are.
#pragma once

#include "codegen/axes.h"
#include "codegen/codegen.h"

namespace tg {

// Each gives a null Node where scalars are no slower.
// For a kernel's own axes. Its reductions choose for themselves unless they depend on this one.
Node choose_vector(const Nest& nest, const Target& target);
// For the axes of one reduction.
Node choose_reduce_vector(const Nest& nest, const Target& target);

// Vectors several registers wide give the processor independent work, which a reduction needs most.
int choose_lanes(const Nest& nest, const Node& axis, bool reduces, const CodegenOptions& options);

}  // namespace tg
