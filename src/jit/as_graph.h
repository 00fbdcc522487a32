// A loaded JIT's call inside another JIT's function, where its graph stands in for the function
// that it lacks.
#pragma once

#include <span>

#include "jit/recording.h"
#include "jit/state.h"

namespace tg {

// Applies the first of the recordings that takes the arguments, and makes its assignments. `state`
// has a tensor for each slot that they use. Every refusal is Code::Jit.
NamedTensors apply_as_graph(const ContextPtr& context, std::span<const Recording* const> recordings,
                            const State& state, const NamedTensors& arguments);

}  // namespace tg
