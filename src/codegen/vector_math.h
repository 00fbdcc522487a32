// The math functions of ir/op.h as plain arithmetic, which vectorises and calls nothing.
// docs/accuracy.md bounds their errors.
#pragma once

#include <span>

#include "codegen/builder.h"
#include "ir/node.h"
#include "schedule/target.h"

namespace tg {

// Whether to use emit_math_function. Some need float64, and a GPU that lacks it uses its own.
bool is_spelled_out(Op op, const Target& target);

// The operands are float32 or float64. `b` is no_value for a function of one.
Reg emit_math_function(Builder& code, Op op, Reg a, Reg b);

// Roughly how many instructions the nodes become: one each, but many for a math function.
size_t instruction_count(std::span<const Node> nodes);

}  // namespace tg
