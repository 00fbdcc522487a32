// What operations take as their sources, for the verifier, rewrite rules and files.
#pragma once

#include <cstddef>

#include "ir/dtype.h"
#include "ir/op.h"

namespace tg {

constexpr bool is_conversion(Op op) { return op >= Op::Cast && op <= Op::Weak; }

// Whether this source is a bool whatever the others are. The others share one dtype.
constexpr bool is_condition(Op op, size_t source) {
  return (op == Op::Where && source == 0) || (op == Op::Checked && source == 1);
}

// Whether the sources that are not conditions may have `dtype`.
constexpr bool accepts(Op op, DType dtype) {
  if (is_math_function(op)) return is_float(dtype);
  switch (op) {
    case Op::Sqrt:
    case Op::Floor:
    case Op::Div: return is_float(dtype);
    case Op::FloorDiv:
    case Op::Mod:
    case Op::Shl:
    case Op::Shr: return is_integer(dtype);
    case Op::And:
    case Op::Or:
    case Op::Xor: return is_integer(dtype) || dtype == DType::Bool;
    case Op::Neg:
    case Op::Sub:
    case Op::MulAdd: return is_integer(dtype) || is_float(dtype);
    default: return dtype != DType::Void;
  }
}

// How many of a node's sources are tensors. The rest are sizes.
constexpr size_t tensor_sources(Op op, size_t sources) {
  switch (op) {
    case Op::Linear: return 0;
    case Op::Slice:
    case Op::Pad:
    case Op::Strided: return 1;
    case Op::Update: return 2;
    default: return sources;
  }
}

}  // namespace tg
