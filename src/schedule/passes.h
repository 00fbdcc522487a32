// The scheduler's passes, in the order in which they run. Each has a file of its own.
#pragma once

#include <vector>

#include "schedule/pipeline.h"

namespace tg {

// Drops what only gradients need, applies the algebraic rules if asked, and picks algorithms.
std::vector<Output> simplify(std::vector<Output> outputs, bool apply_algebra);

// Decides which nodes are stored, and makes a stage for each with everything else inlined.
Pipeline fuse(const std::vector<Output>& outputs, bool enabled, const Gpus& gpus);

// Joins stages over the same axes into one with several results.
void merge_stages(Pipeline& pipeline);

// Computes 3 by 3 convolutions with fewer multiplications, where that is faster.
void use_winograd(Pipeline& pipeline, const Target& target);

// Orders each buffer's axes, tiles the contractions, and turns every index into an address.
void choose_layouts(Pipeline& pipeline, const Target& target, bool vectorize);

// Cuts long reductions with few results into parts that threads can share.
void split_reductions(Pipeline& pipeline);

// Runs a chain of stages a block at a time, so that what they pass on never leaves the cache.
void join_in_blocks(Pipeline& pipeline, const Target& target);

// Puts overwriting stages after the readers of what they overwrite, and drops needless copies.
void order_writes(Pipeline& pipeline);

// All of the above.
Pipeline make_pipeline(const Function& function, const Target& target, Optimisations enabled,
                       const Gpus& gpus);

// For each stage, whether plan_memory puts it in the prologue.
std::vector<bool> hoisted_stages(const Pipeline& pipeline, const Function& function);

// Shares arena slots between temporaries whose lives do not overlap.
Schedule plan_memory(const Pipeline& pipeline, const Function& function);

}  // namespace tg
