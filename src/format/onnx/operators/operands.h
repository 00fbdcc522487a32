// Checks and conversions that many operators need. A `role` is what a message calls an operand.
#pragma once

#include "format/onnx/operator.h"

namespace tg::onnx {

// Far above any real count, stride or padding, and far enough below 2^63 to multiply two.
constexpr int64_t largest_attribute = INT32_MAX;

// The batch and the channels, which come before an image's spatial axes.
constexpr int leading_axes = 2;

void require_rank(const Node& x, int least, int most, const char* role);
// Null passes.
void require_shape(const Node& x, const Shape& shape, const char* role);
// Refuses a size that depends on a named dimension.
int64_t fixed_size(const Sym& size, const char* role);
// For x (batch, channels, ...), with at least one.
Shape spatial_sizes(const Node& x);

// Refuses a number that is below `least` or past largest_attribute.
int64_t in_range(int64_t value, int64_t least, Name role);
// An integer attribute that must be positive.
int64_t count(const Call& call, Name name, std::optional<int64_t> fallback = {});
// A float attribute as a weak scalar.
Node coefficient(const Call& call, Name name, double fallback);
// Resolves each axis, and keeps their order. Refuses one that is named twice.
Ints listed_axes(const Ints& axes, int rank);
// The same for the attribute axes, which is all of them by default.
Ints listed_axes(const Call& call, int rank);

// An operand of one element, without its axes. Null stays null.
Node as_scalar(const Node& x, const char* role);
// As int64, with those that are negative counted from the end.
Node from_either_end(const Node& index, const Sym& size);
// Positions anywhere, reflected into an axis at its first and last elements. With `repeat_ends`,
// the mirrors stand outside those.
Node reflected(const Node& index, const Sym& size, bool repeat_ends);
// 0, 1, ... in `dtype`, laid along one of `rank` axes.
Node counting(const Sym& size, int axis, int rank, DType dtype = DType::Int64);

}  // namespace tg::onnx
