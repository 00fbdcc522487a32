// Checks a loop tree before LLVM sees it: LLVM's builders trust their operands, and may crash.
#pragma once

#include <span>
#include <vector>

#include "codegen/loop_tree.h"

namespace tg::plugin {

struct ValueType {
  DType dtype = DType::Void;  // Void for an instruction without a value
  int32_t lanes = 1;
  friend bool operator==(const ValueType&, const ValueType&) = default;
};

// The type of each instruction's value. Refuses a tree that breaks a rule of loop_tree.h.
std::vector<ValueType> check(std::span<const Instruction> kernel);

}  // namespace tg::plugin
