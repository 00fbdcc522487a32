// What a JIT's call leaves behind, which is the same whether it was plain or a replay.
#pragma once

#include <span>

#include "runtime/tensor.h"

namespace tg {

// For an output, which has no history but knows what it came from. It has room for these ancestors.
std::shared_ptr<Lineage> jit_lineage(size_t ancestors);

// A replay computes all that its function leaves behind, so a plain call does too. Then its inputs
// may be overwritten afterwards.
void realize_effects(Context& context, const Tensors& outputs,
                     std::span<const std::weak_ptr<Slot>> touched);

// Makes a plain call's outputs what a replay's are: realized, fresh, and with no history.
void seal(const ContextPtr& context, Tensors& outputs);

}  // namespace tg
