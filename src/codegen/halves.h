// Half types as plain integer and float32 arithmetic, which every target has.
#pragma once

#include "ir/node.h"

namespace tg {

// Replaces each float16 or bfloat16 value with its bits, as a uint16. An operation on them computes
// in float32 and rounds, as ir/half.h does.
Nodes expand_halves(const Nodes& roots);

}  // namespace tg
