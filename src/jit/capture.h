// Runs a JIT's function on placeholders, computing nothing and changing no tensor.
#pragma once

#include <functional>

#include "jit/recording.h"
#include "jit/signature.h"

namespace tg {

// `arguments` are the call's, or empty for a graph, which needs none.
Recording capture(const ContextPtr& context, const Signature& signature, const Tensors& arguments,
                  bool strict, const std::function<NamedTensors(const Tensors&)>& function);

}  // namespace tg
