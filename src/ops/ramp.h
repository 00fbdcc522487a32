// Evenly spaced floats, in the manner of ops.h. The numbers that describe them are worked out on
// the host, and reach kernels as arguments.
#pragma once

#include <array>
#include <span>

#include "ops/ops.h"

namespace tg::ops {

struct Ramp {
  int64_t count;
  // The elements from this one on are measured back from the last, which is then exact too.
  int64_t turn;
  // The first element, the last and the step, all divided by the fourth: 2 where their differences
  // would overflow, and otherwise 1.
  std::array<double, 4> numbers;
};

Ramp arange_ramp(double start, double stop, double step);
Ramp linspace_ramp(double start, double stop, int64_t steps, DType dtype);

// `numbers` are weak scalars with the values of the ramp's.
Node ramp(const Ramp& plan, std::span<const Node> numbers, DType dtype);

}  // namespace tg::ops
