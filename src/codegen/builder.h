// Appends instructions to a loop tree.
#pragma once

#include <vector>

#include "codegen/loop_tree.h"
#include "ir/scalar.h"

namespace tg {

// An instruction's position.
using Reg = int32_t;

class Builder {
 public:
  Reg add(const Instruction& instruction);
  const Instruction& operator[](Reg reg) const { return instructions_[reg]; }
  std::vector<Instruction> finish() { return std::move(instructions_); }

  Reg constant(Scalar value, int lanes = 1);
  Reg index(int64_t value) { return constant({DType::Int64, value}); }
  // A scalar in every lane; a vector as it is.
  Reg widen(Reg value, int lanes);
  // Scalars among vectors are widened.
  Reg compute(Op op, Reg a, Reg b = no_value, Reg c = no_value);
  Reg convert(Op op, Reg value, DType dtype);
  // Op::FloorDiv or Op::Mod, for any operands.
  Reg floor_division(Op op, Reg a, Reg b);

  Reg variable(Reg initial);
  Reg read(Reg variable);
  void write(Reg variable, Reg value);

 private:
  std::vector<Instruction> instructions_;
};

}  // namespace tg
