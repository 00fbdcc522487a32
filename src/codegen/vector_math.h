// Transcendental functions as plain arithmetic, which vectorises and calls nothing.
#pragma once

#include "ir/node.h"

namespace tg {

// Replaces each Exp and Log. Both are within 2 units in the last place, denormals included.
Nodes expand_math(const Nodes& roots);

}  // namespace tg
