#include "ops/quantize.h"

#include <cfloat>
#include <cmath>

#include "base/error.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

// -128 is left out, so that both signs have the same range.
constexpr double largest_value = 127;
// FLT_MAX / 127 rounds up, to a scale whose largest value would be infinite.
constexpr double largest_scale = FLT_MAX / largest_value * (1 - FLT_EPSILON);

}  // namespace

Node quantization_scales(const Node& x, const Ints& shared) {
  require_float(x.dtype(), "the weight");
  const Node extent = max(abs(cast(x, DType::Float32)), shared, true);
  const Node step = minimum(extent / number(largest_value), number(largest_scale));
  return where(isfinite(extent), where(eq(step, number(0)), number(1), step), number(NAN));
}

Node channel_scales(const Node& x, int axis) {
  axis = resolve_axis(axis, x.rank());
  Ints shared;
  for (int other = 0; other < x.rank(); ++other) {
    if (other != axis) shared.push_back(other);
  }
  return quantization_scales(x, shared);
}

Node quantize(const Node& x, const Node& scales) {
  // A subnormal scale has few digits, and so may leave a value out of range.
  return cast(clamp(round(x / scales), number(-largest_value), number(largest_value)), DType::Int8);
}

Node dequantize(const Node& values, const Node& scales) {
  require_integer(values.dtype(), "the values");
  require_float(scales.dtype(), "the scales");
  // A vector of scales would broadcast along the last axis, whichever it was meant for.
  if (scales.rank() != 0 && scales.rank() != values.rank()) {
    fail(Code::Shape, "the scales ", scales.shape(), " must have as many axes as the values ",
         values.shape());
  }
  require_broadcast(scales.shape(), "the scales", values.shape(), "the values");
  return cast(values, scales.dtype()) * scales;
}

}  // namespace tg::ops
