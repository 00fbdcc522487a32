// Packing the elements that a mask chooses, in the manner of ops.h.
#pragma once

#include "ops/ops.h"

namespace tg::ops {

// The row-major positions at which a mask holds, as `size` int64s. Those past its count are 0.
Node true_positions(const Node& mask, const Sym& size);
// The bool mask, broadcast with x.
Node mask_over(const Node& x, const Node& mask);
// `fill` is a scalar.
Node masked_select(const Node& x, const Node& mask, const Sym& size, const Node& fill);
Node nonzero(const Node& x, const Sym& size, const Node& fill);

}  // namespace tg::ops
