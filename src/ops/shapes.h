// The limits on shapes, and what operations need to know about shapes and axes.
#pragma once

#include <optional>

#include "ir/node.h"

namespace tg::ops {

constexpr int max_rank = 16;
constexpr int64_t max_elements = int64_t{1} << 48;

// No list means all axes.
using Axes = std::optional<Ints>;

// Refuses a size that may be negative, and a shape past the limits.
void check_shape(const Shape& shape);
// An axis in [0, rank), from one that may count from the end.
int resolve_axis(int64_t axis, int rank);

// The shape that both broadcast to. Refuses if there is none, or if it is past the limits.
Shape broadcast_shapes(const Shape& a, const Shape& b);
bool broadcasts_to(const Shape& from, const Shape& to);
// Refuses unless that holds. The roles are what a message calls the two, such as "the bias".
void require_broadcast(const Shape& from, const char* role, const Shape& to, const char* to_role);

// As resolve_axis, but a scalar takes 0 and -1, as if it had one axis.
int resolve_axis_or_scalar(int64_t axis, int rank);
// Resolves each in that way, and sorts them. A scalar has none. Refuses an axis that is named
// twice.
Ints distinct_axes(const Ints& axes, int rank);
// first, first + 1, ... up to but without `stop`.
Ints axis_range(int64_t first, int64_t stop);
// The permutation that undoes `order`.
Ints inverse_order(const Ints& order);
// `axes` ascend.
Shape without_axes(const Shape& shape, const Ints& axes);
// `shape`, with the old size where it has -1. Refuses another rank, and what check_shape does.
Shape with_kept_sizes(Shape shape, const Shape& old);

// The dtype of an index into an axis of this size.
DType index_dtype(const Sym& size);

}  // namespace tg::ops
