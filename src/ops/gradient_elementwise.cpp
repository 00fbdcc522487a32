// The derivatives of the elementwise primitives.
#include "base/error.h"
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

}  // namespace

Node elementwise_gradient(const Node& y, const Node& dy, size_t source) {
  const Node& x = y.source(source);
  switch (y.op()) {
    case Op::Neg: return neg(dy);
    case Op::Sqrt: return dy / (y * number(2));
    case Op::Floor: return prim::like(x, 0);
    case Op::Exp: return dy * y;
    case Op::Log: return dy / x;
    case Op::Cast:
    case Op::Bitcast:
    case Op::Weak: return prim::cast(dy, x.dtype());
    case Op::Add: return dy;
    case Op::Sub: return source == 0 ? dy : neg(dy);
    case Op::Mul: return dy * y.source(1 - source);
    // Dividing twice, because the divisor's square may overflow.
    case Op::Div: return source == 0 ? dy / y.source(1) : neg(dy) * (y / x);
    case Op::Max: return unless_beaten(lt(x, y.source(1 - source)), y, dy);
    case Op::Min: return unless_beaten(gt(x, y.source(1 - source)), y, dy);
    case Op::Where:
      return source == 1 ? prim::keep_where(y.source(0), dy)
                         : prim::where(y.source(0), prim::like(dy, 0), dy);
    case Op::MulAdd: return source == 2 ? dy : dy * y.source(1 - source);
    case Op::Checked: return prim::binary(Op::Checked, dy, y.source(1));
    default: fail(Code::Internal, "internal error: ", y.op(), " has no gradient");
  }
}

}  // namespace tg::ops
