#include "ops/primitives.h"

#include <algorithm>

#include "base/error.h"
#include "ir/formula_size.h"

namespace tg::ops::prim {

namespace {

// A node that has the dtype of its first source.
Node make(Op op, Shape shape, Nodes sources, Ints args = {}) {
  if (std::ranges::any_of(shape, is_too_intricate)) {
    fail(Code::Shape, "the formula for a size of the result is too intricate");
  }
  const DType dtype = sources[0].dtype();
  return Node({op, dtype, std::move(shape), std::move(sources), std::move(args)});
}

Shape with_size(Shape shape, int axis, const Sym& size) {
  shape[axis] = size;
  return shape;
}

Nodes with_layout(Nodes sources, const Sym& offset, const Shape& strides) {
  sources.push_back(offset.node());
  for (const Sym& stride : strides) sources.push_back(stride.node());
  return sources;
}

}  // namespace

Node like(const Node& x, double value) {
  return constant(Scalar::from_double(x.dtype(), value), x.shape());
}

Node zeros(const Shape& shape, DType dtype) { return constant(Scalar::from_int(dtype, 0), shape); }

Node trues(const Shape& shape) { return constant(Scalar::from_int(DType::Bool, 1), shape); }

Node iota(const Shape& shape, int axis) {
  return Node({.op = Op::Iota, .dtype = DType::Int64, .shape = shape, .args = {axis}});
}

Node positions(const Shape& shape, const Sym& offset, const Shape& strides) {
  Node total = offset == 0 ? Node() : broadcast(offset.node(), shape);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1 || strides[axis] == 0) continue;
    Node term = iota(shape, static_cast<int>(axis));
    if (strides[axis] != 1) term = binary(Op::Mul, term, broadcast(strides[axis].node(), shape));
    total = total ? binary(Op::Add, total, term) : term;
  }
  return total ? total : zeros(shape, DType::Int64);
}

Node cast(const Node& x, DType dtype) {
  const Node& value = x.op() == Op::Weak ? x.source(0) : x;
  if (value.dtype() == dtype) return value;
  if (value.op() != Op::Const) return convert(Op::Cast, value, dtype);
  const Scalar operands[] = {value_of(value)};
  return constant(evaluate(Op::Cast, dtype, operands), value.shape());
}

Node unary(Op op, const Node& x) { return elementwise(op, {x}); }

Node binary(Op op, const Node& a, const Node& b) { return elementwise(op, {a, b}); }

Node where(const Node& condition, const Node& a, const Node& b) {
  return elementwise(Op::Where, {condition, a, b});
}

Node mul_add(const Node& a, const Node& b, const Node& c) {
  return elementwise(Op::MulAdd, {a, b, c});
}

Node keep_where(const Node& condition, const Node& x) { return where(condition, x, like(x, 0)); }

Node attains(const Node& x, const Node& extreme) {
  const Node equal = binary(Op::Eq, x, extreme);
  return is_float(x.dtype()) ? binary(Op::Or, equal, binary(Op::Ne, x, x)) : equal;
}

Node reshape(const Node& x, const Shape& shape) {
  return x.shape() == shape ? x : make(Op::Reshape, shape, {x});
}

Node permute(const Node& x, const Ints& order) {
  if (std::ranges::is_sorted(order)) return x;
  Shape shape;
  for (const int64_t axis : order) shape.push_back(x.dim(axis));
  return make(Op::Permute, std::move(shape), {x}, order);
}

Node expand(const Node& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  Shape aligned = x.shape();
  aligned.insert(aligned.begin(), shape.size() - aligned.size(), 1);
  const Node source = reshape(x, aligned);
  return aligned == shape ? source : make(Op::Expand, shape, {source});
}

Node broadcast(const Node& x, const Shape& shape) {
  if (x.shape() == shape) return x;
  return x.op() == Op::Const ? constant(value_of(x), shape) : expand(x, shape);
}

Node slice(const Node& x, int axis, const Sym& start, const Sym& length, int64_t step) {
  if (length.max() <= 1) step = 1;
  const Sym first = length == 0 ? 0 : start;
  if (first == 0 && step == 1 && length == x.dim(axis)) return x;
  return make(Op::Slice, with_size(x.shape(), axis, length), {x, first.node()}, {axis, step});
}

Node reversed(const Node& x, int axis) { return slice(x, axis, x.dim(axis) - 1, x.dim(axis), -1); }

Node pad(const Node& x, int axis, const Sym& before, const Sym& length, Scalar value) {
  if (always_le(before, 0) && always_le(length - before, x.dim(axis))) {
    return slice(x, axis, 0 - before, length);
  }
  return make(Op::Pad, with_size(x.shape(), axis, length), {x, before.node()}, {axis, value.bits});
}

Node strided(const Node& flat, const Shape& shape, const Sym& offset, const Shape& strides) {
  return make(Op::Strided, shape, with_layout({flat}, offset, strides));
}

Node reduce(Op reduction, const Node& x, const Ints& axes) {
  Shape shape = x.shape();
  Ints args = {static_cast<int64_t>(reduction)};
  for (const int64_t axis : axes) {
    if (shape[axis] == 1) continue;
    shape[axis] = 1;
    args.push_back(axis);
  }
  return args.size() == 1 ? x : make(Op::Reduce, std::move(shape), {x}, std::move(args));
}

Node sum_to(const Node& x, const Shape& shape) {
  Ints repeated;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis) != shape[axis]) repeated.push_back(axis);
  }
  return reduce(Op::Add, x, repeated);
}

Node spread(Op reduction, const Node& x, const Ints& axes) {
  return broadcast(reduce(reduction, x, axes), x.shape());
}

Node contract(const Node& a, Ints a_labels, const Node& b, const Ints& b_labels, Shape shape) {
  a_labels.insert(a_labels.end(), b_labels.begin(), b_labels.end());
  return make(Op::Contract, std::move(shape), {a, b}, std::move(a_labels));
}

Node gather(const Node& x, int axis, const Node& index) {
  return make(Op::Gather, index.shape(), {x, index}, {axis});
}

Node scatter_add(const Node& x, int axis, const Node& index, const Node& values) {
  return scatter(Op::Add, x, axis, index, values);
}

Node scatter(Op combination, const Node& x, int axis, const Node& index, const Node& values) {
  return make(Op::Scatter, x.shape(), {x, index, values},
              {axis, static_cast<int64_t>(combination)});
}

Node scan(Op reduction, const Node& x, int axis) {
  return make(Op::Scan, x.shape(), {x}, {axis, static_cast<int64_t>(reduction)});
}

Node recurrence(const Node& a, const Node& b, int axis) {
  return make(Op::Scan, a.shape(), {a, b}, {axis, static_cast<int64_t>(Op::MulAdd)});
}

Node sort(const Node& keys, int axis, const Sym& count) {
  return Node({Op::Sort, DType::Int64, with_size(keys.shape(), axis, count), {keys}, {axis}});
}

Node update(const Node& x, const Node& values, const Sym& offset, const Shape& strides) {
  return make(Op::Update, x.shape(), with_layout({x, values}, offset, strides));
}

}  // namespace tg::ops::prim
