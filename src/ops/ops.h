// The tensor language, as pure graph builders. They broadcast, promote and check their operands as
// tg.h says, and throw Code::Shape, Code::DType or Code::Argument. Sizes may be symbolic anywhere.
//
// A weak scalar is a node of Op::Weak. Arithmetic on two of them is done in 64 bits and is weak.
// A null Node stands for an optional operand that is absent.
#pragma once

#include <optional>
#include <span>

#include "base/options.h"
#include "ir/node.h"
#include "ir/sym.h"

namespace tg::ops {

constexpr int max_rank = 16;
constexpr int64_t max_elements = int64_t{1} << 48;

// shapes.cpp
// Refuses a size that may be negative, and a shape past the limits.
void check_shape(const Shape& shape);
// An axis in [0, rank), from one that may count from the end.
int resolve_axis(int64_t axis, int rank);

// creation.cpp
// Weak constants, which are compiled into kernels.
Node number(double value);
Node integer(int64_t value);
// A weak integer with a size's value.
Node size_value(const Sym& size);
// Every element is `value`, a scalar, cast to `dtype`.
Node full(const Shape& shape, const Node& value, DType dtype);
Node eye(const Sym& rows, const Sym& columns, DType dtype);
Node arange(const Sym& start, const Sym& stop, int64_t step, DType dtype);

// random.cpp
// The two int64 scalars that select one draw's numbers. An element depends on them and on its
// row-major position alone.
struct Draw {
  Node seed;
  Node counter;
};
Node rand(const Draw& draw, const Shape& shape, DType dtype);
// `low` and `high` are weak scalars.
Node uniform(const Draw& draw, const Shape& shape, DType dtype, const Node& low, const Node& high);
Node randn(const Draw& draw, const Shape& shape, DType dtype);
// Refuses what tg_randint refuses.
void check_randint(DType dtype, int64_t low, int64_t high);
Node randint(const Draw& draw, const Shape& shape, DType dtype, const Node& low, const Node& high);

// elementwise.cpp
Node add(const Node& a, const Node& b);
Node sub(const Node& a, const Node& b);
Node mul(const Node& a, const Node& b);
Node div(const Node& a, const Node& b);
Node floor_div(const Node& a, const Node& b);
Node maximum(const Node& a, const Node& b);
Node minimum(const Node& a, const Node& b);
Node eq(const Node& a, const Node& b);
Node ne(const Node& a, const Node& b);
Node lt(const Node& a, const Node& b);
Node le(const Node& a, const Node& b);
Node gt(const Node& a, const Node& b);
Node ge(const Node& a, const Node& b);
Node where(const Node& condition, const Node& a, const Node& b);
Node neg(const Node& x);
Node exp(const Node& x);
Node log(const Node& x);
Node sqrt(const Node& x);
Node relu(const Node& x);
// The result is never weak.
Node cast(const Node& x, DType dtype);

inline Node operator+(const Node& a, const Node& b) { return add(a, b); }
inline Node operator-(const Node& a, const Node& b) { return sub(a, b); }
inline Node operator*(const Node& a, const Node& b) { return mul(a, b); }
inline Node operator/(const Node& a, const Node& b) { return div(a, b); }

// reduce.cpp
// No list means all axes.
using Axes = std::optional<Ints>;
Node sum(const Node& x, const Axes& axes, bool keepdim);
Node mean(const Node& x, const Axes& axes, bool keepdim);
Node max(const Node& x, const Axes& axes, bool keepdim);
Node min(const Node& x, const Axes& axes, bool keepdim);
Node argmax(const Node& x, int axis, bool keepdim);

// softmax.cpp
Node softmax(const Node& x, int axis);
Node log_softmax(const Node& x, int axis);

// movement.cpp
// The first six give x itself, or Reshape, Permute, Expand and Slice nodes over it.
Node reshape(const Node& x, const Shape& shape);
Node flatten(const Node& x, int first, int last);
Node permute(const Node& x, const Ints& order);
Node transpose(const Node& x, int a, int b);
Node expand(const Node& x, const Shape& shape);
Node slice(const Node& x, int axis, const Sym& start, const Sym& stop, int64_t step);
// `value` is a scalar, which need not be a constant.
Node pad(const Node& x, const Shape& padding, const Node& value);
Node cat(std::span<const Node> tensors, int axis);
Node contiguous(const Node& x);
Node detach(const Node& x);
Node copy_to(const Node& x, int device);

// indexing.cpp
Node gather(const Node& x, int axis, const Node& index);
// Op::Strided over x flattened.
Node strided(const Node& x, const Shape& shape, const Sym& offset, const Shape& strides);
// Op::Update. `values` has x's dtype.
Node update(const Node& x, const Node& values, const Sym& offset, const Shape& strides);
// `value` as tg_assign gives it to a target of this shape and dtype.
Node assignable(const Node& value, const Shape& shape, DType dtype);

// matmul.cpp
Node matmul(const Node& a, const Node& b);
Node linear(const Node& x, const Node& weight, const Node& bias);

// gradient.cpp
// For each of `inputs`, which are leaves under `output`, the gradient of sum(output * cotangent)
// with `cotangent` held fixed, or a null Node where none flows. Each has its input's shape and
// dtype. Rules refer to a forward result by its node, so that a caller can put a stored one there.
Nodes gradient(const Node& output, const Node& cotangent, std::span<const Node> inputs);

}  // namespace tg::ops
