// The values that an int64 scalar can take.
#pragma once

#include "ir/node.h"

namespace tg {

// The full range for anything else, and wherever the arithmetic might wrap.
Range range_of(const NodeFields& fields);

Range operator+(Range a, Range b);
Range operator*(Range a, Range b);

inline bool is_bounded(Range range) { return range.min > INT64_MIN && range.max < INT64_MAX; }

}  // namespace tg
