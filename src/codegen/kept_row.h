// For kernels that pass over each row several times, as a softmax does.
#pragma once

#include "codegen/axes.h"
#include "codegen/emitter.h"

namespace tg {

// If a reduction over a row computes dear values that the stores need again, it keeps them in
// scratch memory: its Store has a dtype and gives the value too. `vector` may be null.
void keep_row(Emitter& emitter, Nest& nest, const Node& vector, int lanes);

// Only the first pass and the last would wait for memory, each alone. So the last reduction fetches
// the row that is to be written, and the next one to be read.
Lookahead plan_lookahead(const Nest& nest, const Node& vector);

}  // namespace tg
