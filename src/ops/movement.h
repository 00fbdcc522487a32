// Operations that rearrange or choose elements, and compute nothing.
#pragma once

#include <span>
#include <string_view>

#include "ops/shapes.h"

namespace tg::ops {

// movement.cpp
// The first six give x itself, or Reshape, Permute, Expand and Slice nodes over it.
Node reshape(const Node& x, const Shape& shape);
Node flatten(const Node& x, int first, int last);
Node permute(const Node& x, const Ints& order);
Node transpose(const Node& x, int a, int b);
Node expand(const Node& x, const Shape& shape);
Node slice(const Node& x, int axis, const Sym& start, const Sym& stop, int64_t step);
Node cat(std::span<const Node> tensors, int axis);
Node contiguous(const Node& x);
Node detach(const Node& x);
Node copy_to(const Node& x, int device);

// views.cpp
// Each gives x itself, or a chain of movements over it.
Node unflatten(const Node& x, int axis, const Shape& sizes);
Node squeeze(const Node& x, const Axes& axes);
Node unsqueeze(const Node& x, int axis);
Node flip(const Node& x, const Ints& axes);
// Unlike slice, these three refuse what reaches outside x.
Node narrow(const Node& x, int axis, const Sym& start, const Sym& stop);
Node shrink(const Node& x, const Shape& bounds);
Node shrink_to(const Node& x, const Shape& shape);
Node unfold(const Node& x, int axis, int64_t size, int64_t step);
Node diagonal(const Node& x, int64_t offset, int axis1, int axis2);
// If `view` is the main diagonal of a node's last two axes, that node. Otherwise a null Node.
Node square_under(const Node& view);

// Where the parts of an axis of this size begin, and then where the last one ends. They are bounds
// for slice: a chunk of a size that varies may begin past the end, and is then empty.
Shape split_bounds(const Sym& size, std::span<const int64_t> sizes);
Shape chunk_bounds(const Sym& size, int64_t count);
// x's elements, laid along one of `rank` axes. The others have size 1.
Node line_along(const Node& x, int axis, int rank);
// The same, repeated along the other axes of `shape`.
Node spread_along(const Node& x, int axis, const Shape& shape);

// rearrange.cpp
Node rearrange(const Node& x, std::string_view formula, std::string_view sizes);

// arrange.cpp
Node stack(std::span<const Node> tensors, int axis);
Node roll(const Node& x, int64_t shift, int axis);
Node repeat(const Node& x, const Ints& repeats);
Node repeat_interleave(const Node& x, int64_t repeats, int axis);
Node diag(const Node& x);
Node tril(const Node& x, const Sym& diagonal);
Node triu(const Node& x, const Sym& diagonal);
Node contiguous_backward(const Node& x);

// padding.cpp
// `value` is a scalar, which need not be a constant.
Node pad(const Node& x, const Shape& padding, const Node& value);
enum class Edge : uint8_t { Reflect, Replicate, Circular };
// As pad, with x's own elements.
Node pad_edges(const Node& x, const Shape& padding, Edge edge);
Node pad_to(const Node& x, const Shape& shape, const Node& value);

// indexing.cpp
Node gather(const Node& x, int axis, const Node& index);
// Op::Strided over x flattened.
Node strided(const Node& x, const Shape& shape, const Sym& offset, const Shape& strides);
// Op::Update. `values` has x's dtype.
Node update(const Node& x, const Node& values, const Sym& offset, const Shape& strides);
// `value` as tg_assign gives it to a target of this shape and dtype.
Node assignable(const Node& value, const Shape& shape, DType dtype);
Node masked_fill(const Node& x, const Node& mask, const Node& value);
Node one_hot(const Node& x, int64_t classes);

}  // namespace tg::ops
