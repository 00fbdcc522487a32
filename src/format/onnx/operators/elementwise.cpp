// Arithmetic, comparisons and logic.
#include "format/onnx/operators/operands.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::onnx {

namespace {

using namespace ops;

Node quotient(const Node& a, const Node& b) {
  return is_float(a.dtype()) ? a / b : trunc_div(a, b);
}

Results remainder(const Call& call) {
  return (call.flag("fmod") ? ops::fmod : mod)(call.input(0), call.input(1));
}

// The exponent may have another dtype than the base, whose dtype the result has.
Node power(const Node& x, const Node& exponent) {
  if (!is_float(x.dtype())) {
    const bool whole = is_integer(exponent.dtype());
    return cast(pow(whole ? x : cast(x, DType::Float64), exponent), x.dtype());
  }
  const Node base = widened(x);
  const Node wide = cast(exponent, base.dtype());
  const bool cube = wide.rank() == 0 && wide == prim::like(wide, 3);
  return cast(cube ? base * base * base : pow(base, wide), x.dtype());
}

// Opset 9 takes integers too.
Node error_function(const Node& x) { return cast(erf(x), x.dtype()); }

Node combined(const Call& call, Node (*combine)(const Node&, const Node&)) {
  Node result = call.input(0);
  for (size_t i = 1; i < call.input_count(); ++i) result = combine(result, call.input(i));
  return result;
}

template <Node (*Combine)(const Node&, const Node&)>
Results variadic(const Call& call) {
  return combined(call, Combine);
}

Results average(const Call& call) {
  return combined(call, add) / number(static_cast<double>(call.input_count()));
}

Results clip(const Call& call) {
  const auto bound = [&](size_t index, const char* name) {
    if (call.opset() >= 11) return as_scalar(call.optional_input(index), name);
    return call.has(name) ? number(call.number(name)) : Node();
  };
  const Node& x = call.input(0);
  const Node low = bound(1, "min");
  const Node high = bound(2, "max");
  return low || high ? cast(clamp(x, low, high), x.dtype()) : x;
}

Results is_infinite(const Call& call) {
  const Node& x = call.input(0);
  const bool negative = call.flag("detect_negative", true);
  if (call.flag("detect_positive", true)) return negative ? isinf(x) : isposinf(x);
  return negative ? isneginf(x) : prim::zeros(x.shape(), DType::Bool);
}

Results shift(const Call& call) {
  if (!call.has("direction")) fail(Code::Format, "the attribute direction is missing");
  const bool left = call.choice("direction", {"LEFT", "RIGHT"}) == 0;
  return (left ? lshift : rshift)(call.input(0), call.input(1));
}

Results select(const Call& call) { return where(call.input(0), call.input(1), call.input(2)); }

constexpr Operator operators[] = {
    {"Abs", 6, unary<ops::abs>},
    {"Acos", 7, unary<ops::acos>},
    {"Acosh", 9, unary<ops::acosh>},
    {"Add", 7, binary<add>},
    {"And", 7, binary<bitwise_and>},
    {"Asin", 7, unary<ops::asin>},
    {"Asinh", 9, unary<ops::asinh>},
    {"Atan", 7, unary<ops::atan>},
    {"Atanh", 9, unary<ops::atanh>},
    {"BitShift", 11, shift},
    {"BitwiseAnd", 18, binary<bitwise_and>},
    {"BitwiseNot", 18, unary<bitwise_not>},
    {"BitwiseOr", 18, binary<bitwise_or>},
    {"BitwiseXor", 18, binary<bitwise_xor>},
    {"Ceil", 6, unary<ops::ceil>},
    {"Clip", 6, clip},
    {"Cos", 7, unary<ops::cos>},
    {"Cosh", 9, unary<ops::cosh>},
    {"Div", 7, binary<quotient>},
    {"Equal", 7, binary<eq>},
    {"Erf", 9, unary<error_function>},
    {"Exp", 6, unary<ops::exp>},
    {"Floor", 6, unary<ops::floor>},
    {"Greater", 7, binary<gt>},
    {"GreaterOrEqual", 12, binary<ge>},
    {"IsInf", 10, is_infinite},
    {"IsNaN", 9, unary<ops::isnan>},
    {"Less", 7, binary<lt>},
    {"LessOrEqual", 12, binary<le>},
    {"Log", 6, unary<ops::log>},
    {"Max", 6, variadic<maximum>},
    {"Mean", 6, average},
    {"Min", 6, variadic<minimum>},
    {"Mod", 10, remainder},
    {"Mul", 7, binary<mul>},
    {"Neg", 6, unary<neg>},
    {"Not", 1, unary<logical_not>},
    {"Or", 7, binary<bitwise_or>},
    {"Pow", 7, binary<power>},
    {"Reciprocal", 6, unary<reciprocal>},
    {"Round", 11, unary<ops::round>},
    {"Sign", 9, unary<sign>},
    {"Sin", 7, unary<ops::sin>},
    {"Sinh", 9, unary<ops::sinh>},
    {"Sqrt", 6, unary<ops::sqrt>},
    {"Sub", 7, binary<sub>},
    {"Sum", 6, variadic<add>},
    {"Tan", 7, unary<ops::tan>},
    {"Tanh", 6, unary<ops::tanh>},
    {"Where", 9, select},
    {"Xor", 7, binary<bitwise_xor>},
};
const OperatorTable table(operators);

}  // namespace

}  // namespace tg::onnx
