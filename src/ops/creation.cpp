#include "ops/creation.h"

#include <algorithm>

#include "base/error.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

// How many of low, low + step, ... lie below `high`. Unsigned, because the distance between two
// int64 values, and the magnitude of one, need not fit in int64.
Sym count_steps(const Sym& low, const Sym& high, uint64_t step) {
  if (always_le(high, low)) return 0;
  if (low.is_constant() && high.is_constant()) {
    const uint64_t distance =
        static_cast<uint64_t>(high.constant()) - static_cast<uint64_t>(low.constant());
    return static_cast<int64_t>(std::min<uint64_t>((distance - 1) / step + 1, INT64_MAX));
  }
  const Sym distance = tg::max(high - low, 0);
  const uint64_t longest = std::max<int64_t>(distance.max(), 1);
  return ceil_div(distance, static_cast<int64_t>(std::min(step, longest)));
}

}  // namespace

Node number(double value) { return weak(constant(Scalar::from_double(DType::Float64, value))); }

Node integer(int64_t value) { return weak(constant(Scalar::from_int(DType::Int64, value))); }

Node size_value(const Sym& size) { return weak(size.node()); }

Node full(const Shape& shape, const Node& value, DType dtype) {
  check_shape(shape);
  return conform(value, dtype, shape);
}

Node eye(const Sym& rows, const Sym& columns, DType dtype) {
  const Shape shape = {rows, columns};
  check_shape(shape);
  return prim::cast(prim::binary(Op::Eq, prim::iota(shape, 0), prim::iota(shape, 1)), dtype);
}

Node arange(const Sym& start, const Sym& stop, int64_t step, DType dtype) {
  if (step == 0) fail(Code::Argument, "the step must not be 0");
  const auto bits = static_cast<uint64_t>(step);
  const Shape shape = {step > 0 ? count_steps(start, stop, bits)
                                : count_steps(stop, start, 0 - bits)};
  check_shape(shape);
  return prim::cast(prim::positions(shape, start, {step}), dtype);
}

}  // namespace tg::ops
