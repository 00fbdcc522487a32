// Resizing, one axis after another.
#include "ops/interpolate.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "ops/embedding.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

// In the order of the option's choices.
enum class Mode : uint8_t { Linear, Nearest, NearestExact };

// Up to here float32 places a position to within a quarter of an element.
constexpr int64_t longest_float32_axis = int64_t{1} << 21;

// (i + offset) * from / to, for each i below `count`. In float32 the ratio is rounded first, as in
// PyTorch, whose choice of a nearest element depends on that.
Node scaled_positions(int64_t count, double offset, const Sym& from, int64_t to, DType dtype) {
  const DType real = position_dtype(dtype, std::max(from.max(), to));
  const bool narrow = real == DType::Float32;
  const Node places = prim::cast(prim::iota({count}, 0), real) + number(offset);
  const Node numerator = prim::cast(size_value(from), real);
  const Node denominator = prim::cast(integer(to), real);
  return narrow ? places * (numerator / denominator) : places * numerator / denominator;
}

// The element at or before each position, which is not negative.
Node element_at(const Node& positions, const Sym& size) {
  return minimum(prim::cast(positions, DType::Int64), size_value(size - 1));
}

Node resize_nearest(const Node& x, int axis, int64_t size, double offset) {
  const Sym& old = x.dim(axis);
  // Repeating needs no indices, and its gradient is a plain sum. Only for a power of two is the
  // ratio exact, and so the choice of elements sure to be the same.
  if (old.is_constant() && size % old.constant() == 0 &&
      std::has_single_bit(static_cast<uint64_t>(size / old.constant()))) {
    return repeat_interleave(x, size / old.constant(), axis);
  }
  return take(x, axis, element_at(scaled_positions(size, offset, old, size, x.dtype()), old));
}

Node resize_linear(const Node& x, int axis, int64_t size, bool align_corners) {
  const Sym& old = x.dim(axis);
  const Node positions =
      align_corners
          ? scaled_positions(size, 0, old - 1, std::max<int64_t>(size - 1, 1), x.dtype())
          : maximum(scaled_positions(size, 0.5, old, size, x.dtype()) - number(0.5), number(0));
  return sample_linear(x, axis, positions);
}

void check_sizes(const Node& x, const Ints& sizes) {
  if (sizes.empty() || sizes.size() > x.shape().size()) {
    fail(Code::Shape, "cannot resize ", sizes.size(), " axes of ", x.shape());
  }
  Shape shape = x.shape();
  for (size_t axis = shape.size() - sizes.size(); const int64_t size : sizes) {
    if (size < 1 || !always_le(1, shape[axis])) {
      fail(Code::Shape, "cannot resize ", x.shape(), " to (", join(sizes),
           "): the old and the new sizes must be positive");
    }
    shape[axis++] = size;
    check_shape(shape);
  }
}

}  // namespace

DType position_dtype(DType dtype, int64_t length) {
  return dtype != DType::Float64 && length <= longest_float32_axis ? DType::Float32
                                                                   : DType::Float64;
}

Node sample_linear(const Node& x, int axis, const Node& positions) {
  const Sym& size = x.dim(axis);
  const Node low = element_at(positions, size);
  const Node high = minimum(low + integer(1), size_value(size - 1));
  const Node share = line_along(prim::cast(positions - low, x.dtype()), axis, x.rank());
  return take(x, axis, low) * (number(1) - share) + take(x, axis, high) * share;
}

Node cubic_weight(const Node& distance, double a) {
  const Node d = abs(distance);
  const Node near = (number(a + 2) * d - number(a + 3)) * d * d + number(1);
  const Node far = (((d - number(5)) * d + number(8)) * d - number(4)) * number(a);
  return where(le(d, number(1)), near, where(ge(d, number(2)), number(0), far));
}

Node interpolate(const Node& x, const Ints& sizes, const char* options) {
  const Options parsed(options, {"mode", "align_corners"});
  const auto mode =
      static_cast<Mode>(parsed.choice("mode", {"linear", "nearest", "nearest-exact"}));
  const bool align_corners = parsed.flag("align_corners", false);
  if (align_corners && mode != Mode::Linear) {
    fail(Code::Argument, "align_corners applies only to mode=linear");
  }
  if (mode == Mode::Linear) refuse_bool(x.dtype());
  check_sizes(x, sizes);

  Node y = x;
  if (mode == Mode::Linear) {
    // float32 does not hold every 32-bit integer.
    const bool wide = is_integer(x.dtype()) && size_of(x.dtype()) >= size_of(DType::Int32);
    y = wide ? prim::cast(x, DType::Float64) : widened(x);
  }
  for (int axis = x.rank() - static_cast<int>(sizes.size()); const int64_t size : sizes) {
    if (y.dim(axis) != size) {
      y = mode == Mode::Linear ? resize_linear(y, axis, size, align_corners)
                               : resize_nearest(y, axis, size, mode == Mode::Nearest ? 0 : 0.5);
    }
    ++axis;
  }
  if (is_float(y.dtype()) && !is_float(x.dtype())) y = floor(y + number(0.5));
  return prim::cast(y, x.dtype());
}

}  // namespace tg::ops
