#include "codegen/builder.h"

#include <algorithm>

namespace tg {

Reg Builder::add(const Instruction& instruction) {
  instructions_.push_back(instruction);
  return static_cast<Reg>(instructions_.size()) - 1;
}

Reg Builder::constant(Scalar value, int lanes) {
  return add({.kind = Kind::Constant, .dtype = value.dtype, .lanes = lanes, .imm = value.bits});
}

Reg Builder::widen(Reg value, int lanes) {
  if (value == no_value || instructions_[value].lanes == lanes) return value;
  return add(
      {.kind = Kind::Splat, .dtype = instructions_[value].dtype, .lanes = lanes, .a = value});
}

Reg Builder::compute(Op op, Reg a, Reg b, Reg c) {
  int lanes = 1;
  for (const Reg operand : {a, b, c}) {
    if (operand != no_value) lanes = std::max(lanes, instructions_[operand].lanes);
  }
  const DType dtype =
      is_comparison(op) ? DType::Bool : instructions_[op == Op::Where ? b : a].dtype;
  return add({.kind = Kind::Compute,
              .op = op,
              .dtype = dtype,
              .lanes = lanes,
              .a = widen(a, lanes),
              .b = widen(b, lanes),
              .c = widen(c, lanes)});
}

Reg Builder::convert(Op op, Reg value, DType dtype) {
  if (instructions_[value].dtype == dtype) return value;
  const int lanes = instructions_[value].lanes;
  return add({.kind = Kind::Compute, .op = op, .dtype = dtype, .lanes = lanes, .a = value});
}

Reg Builder::floor_division(Op op, Reg a, Reg b) {
  const DType dtype = instructions_[a].dtype;
  const auto number = [&](int64_t value) { return constant(Scalar::from_int(dtype, value)); };
  const Reg zero = number(0);
  const Reg by_zero = compute(Op::Eq, b, zero);
  // The two divisors that can trap are replaced by 1, which gives the right remainder, 0.
  const Reg by_minus_one = is_signed(dtype) ? compute(Op::Eq, b, number(-1)) : by_zero;
  const Reg divisor = compute(Op::Where, compute(Op::Or, by_zero, by_minus_one), number(1), b);
  const Reg rest = compute(Op::Mod, a, divisor);
  const Reg rounded_up =
      compute(Op::And, compute(Op::Ne, rest, zero),
              compute(Op::Xor, compute(Op::Lt, rest, zero), compute(Op::Lt, divisor, zero)));
  if (op == Op::Mod) return compute(Op::Where, rounded_up, compute(Op::Add, rest, divisor), rest);
  const Reg truncated = compute(Op::Div, a, divisor);
  const Reg quotient = compute(Op::Sub, truncated, convert(Op::Cast, rounded_up, dtype));
  return compute(Op::Where, by_zero, zero,
                 compute(Op::Where, by_minus_one, compute(Op::Sub, zero, a), quotient));
}

Reg Builder::variable(Reg initial) {
  const Instruction& like = instructions_[initial];
  return add({.kind = Kind::Variable, .dtype = like.dtype, .lanes = like.lanes, .a = initial});
}

Reg Builder::read(Reg variable) {
  const Instruction& like = instructions_[variable];
  return add({.kind = Kind::Read, .dtype = like.dtype, .lanes = like.lanes, .a = variable});
}

void Builder::write(Reg variable, Reg value) {
  const Instruction& like = instructions_[variable];
  add({.kind = Kind::Write, .dtype = like.dtype, .lanes = like.lanes, .a = variable, .b = value});
}

}  // namespace tg
