// The derivatives of the elementwise primitives.
#include <numbers>

#include "base/error.h"
#include "ir/check.h"
#include "ops/gradient_rules.h"
#include "ops/ops.h"
#include "ops/primitives.h"

namespace tg::ops {

namespace {

// For Max and Min of two. A tie shares the gradient; with a NaN, both get all of it.
Node unless_beaten(const Node& beaten, const Node& y, const Node& dy) {
  const Node share = prim::where(eq(y.source(0), y.source(1)), dy * number(0.5), dy);
  return prim::where(beaten, prim::like(dy, 0), share);
}

// x^0 is flat even at 0, and so is 0^b for b >= 0. The formulas get harmless operands there, so
// that the next derivative has no NaN either.
Node power_gradient(const Node& y, const Node& dy, size_t source) {
  const Node& base = y.source(0);
  const Node& exponent = y.source(1);
  const Node zero = prim::like(y, 0);
  if (source == 0) {
    const Node flat = eq(exponent, zero);
    const Node lowered = where(flat, zero, exponent - number(1));
    return where(flat, zero, dy * (exponent * pow(base, lowered)));
  }
  const Node flat = bitwise_and(eq(base, zero), ge(exponent, zero));
  return dy * (y * log(where(flat, number(1), base)));
}

}  // namespace

Node elementwise_gradient(const Node& y, const Node& dy, size_t source) {
  const Node& x = y.source(source);
  switch (y.op()) {
    case Op::Neg: return neg(dy);
    case Op::Sqrt: return dy / (y * number(2));
    case Op::Floor:
    case Op::Round: return prim::like(x, 0);
    case Op::Exp: return dy * y;
    case Op::Exp2: return dy * y * number(std::numbers::ln2);
    case Op::Expm1: return dy * exp(x);
    case Op::Log: return dy / x;
    case Op::Log2: return dy * number(std::numbers::log2e) / x;
    case Op::Log1p: return dy / (x + number(1));
    case Op::Sin: return dy * cos(x);
    case Op::Cos: return neg(dy) * sin(x);
    case Op::Atan: return dy / (x * x + number(1));
    case Op::Tanh: return dy * (number(1) - y * y);
    case Op::Erf: return dy * number(2 * std::numbers::inv_sqrtpi) * exp(neg(x * x));
    case Op::Cast:
    case Op::Bitcast:
    case Op::Weak: return prim::cast(dy, x.dtype());
    case Op::Add: return dy;
    case Op::Sub: return source == 0 ? dy : neg(dy);
    case Op::Mul: return dy * y.source(1 - source);
    // Dividing twice, because the divisor's square may overflow.
    case Op::Div: return source == 0 ? dy / y.source(1) : neg(dy) * (y / x);
    case Op::Pow: return power_gradient(y, dy, source);
    case Op::Fmod: return source == 0 ? dy : neg(dy) * trunc_div(y.source(0), x);
    case Op::Max: return unless_beaten(lt(x, y.source(1 - source)), y, dy);
    case Op::Min: return unless_beaten(gt(x, y.source(1 - source)), y, dy);
    case Op::Where:
      return source == 1 ? prim::keep_where(y.source(0), dy)
                         : prim::where(y.source(0), prim::like(dy, 0), dy);
    case Op::MulAdd: return source == 2 ? dy : dy * y.source(1 - source);
    case Op::Checked: return checked(dy, y.source(1), check_of(y));
    default: fail(Code::Internal, "internal error: ", y.op(), " has no gradient");
  }
}

}  // namespace tg::ops
