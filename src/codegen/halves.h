// Half types as plain integer and float32 arithmetic, which every target has.
#pragma once

#include "ir/node.h"

namespace tg {

// Replaces each float16 or bfloat16 value with its bits, as a uint16. An operation on them computes
// in float32 and rounds, as ir/half.h does. If the target has a `native` way to widen a float16,
// that is left as a Cast of a Bitcast.
Nodes expand_halves(const Nodes& roots, bool native = false);

}  // namespace tg
