// Transcendental functions as plain arithmetic, which vectorises and calls nothing.
#pragma once

#include "codegen/builder.h"
#include "ir/node.h"

namespace tg {

// Replaces each Exp and Log. Both are within 2 units in the last place, denormals included.
Nodes expand_math(const Nodes& roots);

// For a math function that expand_math leaves in place. `b` is no_value for one of one operand.
Reg emit_math_function(Builder& code, Op op, Reg a, Reg b);

}  // namespace tg
