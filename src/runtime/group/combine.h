// Reducing the ranks' copies of some elements. MPI's own reductions have no half types, leave NaN
// undefined, and need not give every rank the same bits.
#pragma once

#include <span>

#include "ir/collective.h"

namespace tg {

// Reduces `count` elements of each part, in the order of the parts, to the collective's result
// dtype. Floats are combined in float64 and rounded once.
void combine(const Collective& collective, DType dtype, std::span<const std::byte* const> parts,
             int64_t count, std::byte* result);

}  // namespace tg
