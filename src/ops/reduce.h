// Reductions, and what they share.
#pragma once

#include "ops/shapes.h"

namespace tg::ops {

// reduce.cpp
Node sum(const Node& x, const Axes& axes, bool keepdim);
Node mean(const Node& x, const Axes& axes, bool keepdim);
Node max(const Node& x, const Axes& axes, bool keepdim);
Node min(const Node& x, const Axes& axes, bool keepdim);
Node prod(const Node& x, const Axes& axes, bool keepdim);
Node any(const Node& x, const Axes& axes, bool keepdim);
Node all(const Node& x, const Axes& axes, bool keepdim);
Node argmax(const Node& x, int axis, bool keepdim);
Node argmin(const Node& x, int axis, bool keepdim);

// In ascending order. Refuses an axis that is named twice.
Ints resolve_axes(const Node& x, const Axes& axes);
// The elements that go into each result.
Sym count_along(const Node& x, const Ints& axes);
// From a result of prim::reduce.
Node drop_unless_kept(const Node& reduced, const Ints& axes, bool keepdim);
// The dtype of a sum of such elements.
DType sum_dtype(DType dtype);

// statistics.cpp
// Each gives the spread, then the mean. `correction` is a weak scalar.
Nodes var_mean(const Node& x, const Axes& axes, bool keepdim, const Node& correction);
Nodes std_mean(const Node& x, const Axes& axes, bool keepdim, const Node& correction);
// In the widened dtype. Its gradient is 0 where it is 0.
Node euclidean_norm(const Node& x, const Axes& axes, bool keepdim);
// `p` selects the formula, and `exponent` is the same number as a weak scalar.
Node normalize(const Node& x, double p, const Node& exponent, int axis, const Node& eps);

// softmax.cpp
Node softmax(const Node& x, int axis);
Node log_softmax(const Node& x, int axis);
// Over the last axis of a widened x, with zeros for a row of -infinity.
Node safe_softmax(const Node& x);
Node softmin(const Node& x, int axis);
Node logsumexp(const Node& x, const Axes& axes, bool keepdim);

}  // namespace tg::ops
