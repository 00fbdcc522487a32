#include "runtime/distributions.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "base/error.h"
#include "ops/ops.h"

namespace tg {
namespace {

// A count to divide by. Where it is 0 the tensor is empty, and any bound will do.
double divisor(const Sym& count) { return static_cast<double>(std::max<int64_t>(count.max(), 1)); }

Sym fan_in(const Shape& shape) {
  if (shape.empty()) fail(Code::Shape, "a weight needs at least one axis");
  return numel(Shape(shape.begin() + 1, shape.end()));
}

double kaiming_deviation(const Shape& shape, double slope) {
  if (!std::isfinite(slope)) fail(Code::Argument, "the slope must be finite, not ", slope);
  return std::sqrt(2 / divisor(fan_in(shape))) / std::hypot(1, slope);
}

TensorPtr uniform_within(const Device& device, DType dtype, const Shape& shape, double bound) {
  return uniform(device, dtype, shape, -bound, bound);
}

}  // namespace

TensorPtr normal(const Device& device, DType dtype, const Shape& shape, double mean,
                 double deviation) {
  if (!std::isfinite(mean) || !std::isfinite(deviation) || deviation < 0) {
    fail(Code::Argument, "needs a finite mean and a finite deviation of at least 0, not ", mean,
         " and ", deviation);
  }
  return drawn(device, {weak_float(mean, device.index), weak_float(deviation, device.index)},
               [&](const ops::Draw& draw, std::span<const Node> numbers) {
                 return ops::normal(draw, shape, dtype, numbers[0], numbers[1]);
               });
}

TensorPtr randperm(const Device& device, DType dtype, int64_t count) {
  return drawn(device, {}, [&](const ops::Draw& draw, std::span<const Node>) {
    return ops::randperm(draw, count, dtype);
  });
}

TensorPtr multinomial(const TensorPtr& weights, int64_t samples, bool replacement) {
  return drawn(weights->device(), {weights->value()},
               [&](const ops::Draw& draw, std::span<const Node> nodes) {
                 return ops::multinomial(draw, nodes[0], samples, replacement);
               });
}

TensorPtr scaled_uniform(const Device& device, DType dtype, const Shape& shape) {
  return uniform_within(device, dtype, shape, 1 / std::sqrt(divisor(numel(shape))));
}

TensorPtr glorot_uniform(const Device& device, DType dtype, const Shape& shape) {
  const Sym fan = fan_in(shape);
  return uniform_within(device, dtype, shape, std::sqrt(6 / divisor(shape[0] + fan)));
}

TensorPtr kaiming_uniform(const Device& device, DType dtype, const Shape& shape, double slope) {
  return uniform_within(device, dtype, shape,
                        std::numbers::sqrt3 * kaiming_deviation(shape, slope));
}

TensorPtr kaiming_normal(const Device& device, DType dtype, const Shape& shape, double slope) {
  return normal(device, dtype, shape, 0, kaiming_deviation(shape, slope));
}

}  // namespace tg
