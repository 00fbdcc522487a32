#include "ops/ramp.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

double scale_between(double start, double stop) { return std::isfinite(stop - start) ? 1 : 2; }

}  // namespace

Ramp arange_ramp(double start, double stop, double step) {
  if (!std::isfinite(start) || !std::isfinite(stop) || !std::isfinite(step)) {
    fail(Code::Argument, "needs finite numbers, not ", start, ", ", stop, " and ", step);
  }
  if (step == 0) fail(Code::Argument, "the step must not be 0");
  const double scale = scale_between(start, stop);
  const double steps = (stop / scale - start / scale) / step * scale;
  if (steps > static_cast<double>(max_elements)) {
    fail(Code::Shape, "the range from ", start, " to ", stop, " by ", step,
         " is too large: the limit is 2^48 elements");
  }
  // The start counts even where the quotient underflows.
  const bool empty = step > 0 ? stop <= start : stop >= start;
  const auto count = empty ? 0 : std::max<int64_t>(static_cast<int64_t>(std::ceil(steps)), 1);
  return {count, count, {start / scale, 0, step / scale, scale}};
}

Ramp linspace_ramp(double start, double stop, int64_t steps, DType dtype) {
  refuse_bool(dtype);
  if (steps < 0) fail(Code::Argument, "the number of steps, ", steps, ", is negative");
  // As in PyTorch, integers lie between whole ends.
  if (!is_float(dtype)) {
    start = std::trunc(start);
    stop = std::trunc(stop);
  }
  const double scale = scale_between(start, stop);
  const double step =
      steps > 1 ? (stop / scale - start / scale) / static_cast<double>(steps - 1) : 0;
  return {steps, std::max<int64_t>(steps / 2, 1), {start / scale, stop / scale, step, scale}};
}

Node ramp(const Ramp& plan, std::span<const Node> numbers, DType dtype) {
  check_shape({plan.count});
  const Node& first = numbers[0];
  const Node& last = numbers[1];
  const Node& step = numbers[2];
  const Node& scale = numbers[3];
  const Node position = prim::iota({plan.count}, 0);
  const Node taken = prim::cast(position, DType::Float64);
  Node value = first + taken * step;
  if (plan.turn < plan.count) {
    const Node left = integer(plan.count - 1) - taken;
    value = where(lt(position, integer(plan.turn)), value, last - left * step);
  }
  return prim::cast(value * scale, dtype);
}

}  // namespace tg::ops
