// Operations on the bits of elements.
#include "base/error.h"
#include "ops/ops.h"
#include "ops/pointwise.h"

namespace tg::ops {

namespace {

int64_t width_of(DType dtype) { return int64_t{8} * size_of(dtype); }

Node bitwise(Op op, const Node& a, const Node& b) {
  const DType dtype = result_dtype(a, b);
  if (is_float(dtype)) fail(Code::DType, "needs integers or bools, not ", dtype);
  return pointwise(dtype, primitive(op), a, b);
}

// The primitives take the amount modulo the width, so those outside it get `emptied`.
Node shift(Op op, const Node& a, const Node& b) {
  const DType dtype = result_dtype(a, b);
  require_integer(dtype, "the operands");
  const Node shifted = pointwise(dtype, primitive(op), a, b);
  const bool keeps_sign = op == Op::Shr && is_signed(dtype);
  const Node emptied = keeps_sign ? neg(cast(lt(cast(a, dtype), integer(0)), dtype)) : integer(0);
  const Node inside = bitwise_and(ge(b, integer(0)), lt(b, integer(width_of(dtype))));
  return where(inside, shifted, cast(emptied, dtype));
}

Node reinterpreted(const Node& x, DType dtype) {
  return x.dtype() == dtype ? x : convert(Op::Bitcast, x, dtype);
}

// The shape with other axes in place of its last.
Shape ending_in(Shape shape, const Shape& last) {
  shape.pop_back();
  shape.insert(shape.end(), last.begin(), last.end());
  return shape;
}

// Each unsigned element as several narrower ones. As in memory, the lowest comes first.
Node split_elements(const Node& x, DType narrow) {
  const int64_t count = size_of(x.dtype()) / size_of(narrow);
  const Sym& length = x.shape().back();
  const Shape result = ending_in(x.shape(), {length * count});
  check_shape(result);
  const Node column = prim::reshape(x, ending_in(x.shape(), {length, 1}));
  const Node places = arange(0, width_of(x.dtype()), width_of(narrow), x.dtype());
  return prim::reshape(cast(pointwise(x.dtype(), primitive(Op::Shr), column, places), narrow),
                       result);
}

// The reverse.
Node join_elements(const Node& x, DType wide) {
  const int64_t count = size_of(wide) / size_of(x.dtype());
  const Sym length = x.shape().back() / count;
  Node joined;
  for (int64_t i = 0; i < count; ++i) {
    const Node part = cast(prim::slice(x, x.rank() - 1, i, length, count), wide);
    joined = joined ? bitwise_or(joined, lshift(part, integer(i * width_of(x.dtype())))) : part;
  }
  return joined;
}

}  // namespace

Node logical_not(const Node& x) { return bitwise_not(cast(x, DType::Bool)); }

Node bitwise_not(const Node& x) {
  return bitwise_xor(x, constant(Scalar::from_int(x.dtype(), -1)));
}

Node bitwise_and(const Node& a, const Node& b) { return bitwise(Op::And, a, b); }

Node bitwise_or(const Node& a, const Node& b) { return bitwise(Op::Or, a, b); }

Node bitwise_xor(const Node& a, const Node& b) { return bitwise(Op::Xor, a, b); }

Node lshift(const Node& a, const Node& b) { return shift(Op::Shl, a, b); }

Node rshift(const Node& a, const Node& b) { return shift(Op::Shr, a, b); }

Node bitcast(const Node& x, DType dtype) {
  refuse_bool(x.dtype());
  refuse_bool(dtype);
  const int from = size_of(x.dtype());
  const int to = size_of(dtype);
  if (x.dtype() == dtype || (from == to && !(is_float(x.dtype()) && is_float(dtype)))) {
    return reinterpreted(strong(x), dtype);
  }
  // Going through integers also keeps a gradient from passing between two kinds of float.
  const Node bits = reinterpreted(strong(x), unsigned_like(x.dtype()));
  if (from == to) return reinterpreted(bits, dtype);
  if (x.rank() == 0) {
    fail(Code::Shape, "a scalar of ", x.dtype(), " has no axis to resize for ", dtype);
  }
  if (from > to) return reinterpreted(split_elements(bits, unsigned_like(dtype)), dtype);
  if (x.shape().back() % (to / from) != 0) {
    fail(Code::Shape, "the last axis of ", x.shape(), " must be a multiple of ", to / from,
         " to read ", x.dtype(), " as ", dtype);
  }
  return reinterpreted(join_elements(bits, unsigned_like(dtype)), dtype);
}

}  // namespace tg::ops
