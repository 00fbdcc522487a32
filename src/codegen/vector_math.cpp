#include "codegen/vector_math.h"

#include "base/error.h"
#include "codegen/math/functions.h"

namespace tg {
namespace {

// What a typical function takes, constants included.
constexpr size_t instructions_per_function = 30;

math::Number apply_function(Op op, const math::Number& a, const math::Number& b) {
  switch (op) {
    case Op::Round: return math::round(a);
    case Op::Exp: return math::exp(a);
    case Op::Exp2: return math::exp2(a);
    case Op::Expm1: return math::expm1(a);
    case Op::Log: return math::log(a);
    case Op::Log2: return math::log2(a);
    case Op::Log1p: return math::log1p(a);
    case Op::Sin: return math::sin(a);
    case Op::Cos: return math::cos(a);
    case Op::Atan: return math::atan(a);
    case Op::Tanh: return math::tanh(a);
    case Op::Erf: return math::erf(a);
    case Op::Pow: return math::pow(a, b);
    case Op::Fmod: return math::fmod(a, b);
    default: fail(Code::Internal, "internal error: ", op, " is no math function");
  }
}

}  // namespace

bool is_spelled_out(Op op, const Target& target) {
  const bool needs_float64 = op == Op::Sin || op == Op::Cos || op == Op::Pow;
  return is_math_function(op) && !(needs_float64 && target.gpu && !target.gpu->has_float64);
}

Reg emit_math_function(Builder& code, Op op, Reg a, Reg b) {
  return apply_function(op, {code, a}, {code, b}).reg();
}

size_t instruction_count(std::span<const Node> nodes) {
  size_t count = 0;
  for (const Node& node : nodes) {
    count += is_math_function(node.op()) ? instructions_per_function : 1;
  }
  return count;
}

}  // namespace tg
