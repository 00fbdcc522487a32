// One builder for each primitive of ir/op.h. They neither promote nor check: operands already fit,
// and axes are resolved. One that would change nothing gives its operand.
#pragma once

#include "ir/node.h"
#include "ir/sym.h"

namespace tg::ops::prim {

// A constant with the shape and dtype of `x`.
Node like(const Node& x, double value);
Node zeros(const Shape& shape, DType dtype);
Node trues(const Shape& shape);
Node iota(const Shape& shape, int axis);
// offset + sum(i * stride) at each index i, as int64.
Node positions(const Shape& shape, const Sym& offset, const Shape& strides);

// Never weak: a weak scalar is converted from its 64-bit source.
Node cast(const Node& x, DType dtype);
Node unary(Op op, const Node& x);
Node binary(Op op, const Node& a, const Node& b);
Node where(const Node& condition, const Node& a, const Node& b);
Node mul_add(const Node& a, const Node& b, const Node& c);
// x where the condition holds, else 0. Unlike a product with a mask, it drops NaN and infinity.
Node keep_where(const Node& condition, const Node& x);
// Where x gave `extreme`, its broadcast maximum or minimum: every NaN, if there is one.
Node attains(const Node& x, const Node& extreme);

Node reshape(const Node& x, const Shape& shape);
Node permute(const Node& x, const Ints& order);
// Adds leading axes as needed.
Node expand(const Node& x, const Shape& shape);
// As expand, but a constant stays a constant.
Node broadcast(const Node& x, const Shape& shape);
Node slice(const Node& x, int axis, const Sym& start, const Sym& length, int64_t step = 1);
Node reversed(const Node& x, int axis);
// Places x at `before`, which may be negative, along an axis of `length`.
Node pad(const Node& x, int axis, const Sym& before, const Sym& length, Scalar value);
Node strided(const Node& flat, const Shape& shape, const Sym& offset, const Shape& strides);

// `axes` ascend. They stay, with size 1.
Node reduce(Op reduction, const Node& x, const Ints& axes);
// Undoes a broadcast that kept the rank.
Node sum_to(const Node& x, const Shape& shape);
// A reduction, repeated over the shape of x.
Node spread(Op reduction, const Node& x, const Ints& axes);
Node contract(const Node& a, Ints a_labels, const Node& b, const Ints& b_labels, Shape shape);
Node gather(const Node& x, int axis, const Node& index);
Node scatter_add(const Node& x, int axis, const Node& index, const Node& values);
// `combination` as in Op::Scatter.
Node scatter(Op combination, const Node& x, int axis, const Node& index, const Node& values);
Node scan(Op reduction, const Node& x, int axis);
// out[i] = a[i] * out[i - 1] + b[i].
Node recurrence(const Node& a, const Node& b, int axis);
// The positions of the `count` least of the unsigned keys.
Node sort(const Node& keys, int axis, const Sym& count);
Node update(const Node& x, const Node& values, const Sym& offset, const Shape& strides);

}  // namespace tg::ops::prim
