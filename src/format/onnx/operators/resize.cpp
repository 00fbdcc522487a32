// Resize and Upsample, one axis after another.
#include <algorithm>
#include <cmath>

#include "format/onnx/operators/operands.h"
#include "ops/embedding.h"
#include "ops/interpolate.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::onnx {

namespace {

using namespace ops;

// These three are in the order of their attributes' choices.
enum class Filter : uint8_t { Nearest, Linear, Cubic };
enum class Rounding : uint8_t { HalfDown, HalfUp, Down, Up };
enum class Mapping : uint8_t {
  HalfPixel,
  Symmetric,
  PyTorch,
  Corners,
  Asymmetric,
  Centers,
  Crop,
};

// A scale of a size that varies must be a multiple of one over this, which keeps the product exact.
constexpr int64_t scale_denominator = 1024;

// A scaled size this near to a whole number is one, but for the rounding of its scale.
constexpr double size_tolerance = 1e-3;

// How one axis changes.
struct Stretch {
  int axis;
  Sym size;
  std::optional<double> scale = {};  // unless it is the ratio of the sizes
  Node start = {};                   // the two ends of a crop, as shares of the axis
  Node end = {};
};

Sym scaled_size(const Sym& size, double scale) {
  if (!(scale > 0 && scale <= largest_attribute)) {
    fail(Code::Format, "a scale must be positive and below 2^31, not ", scale);
  }
  // In float32, as exporters and ONNX's shape inference compute it: 10 * 0.7f is then 7.
  if (size.is_constant() && scale != std::floor(scale)) {
    const float product = static_cast<float>(size.constant()) * static_cast<float>(scale);
    return Scalar::from_double(DType::Int64, product).bits;
  }
  const double numerator = scale * scale_denominator;
  if (numerator != std::floor(numerator)) {
    fail(Code::Unsupported, "a size scaled by ", scale, " must be fixed at load, but is ", size);
  }
  return size * static_cast<int64_t>(numerator) / scale_denominator;
}

void keep_aspect_ratio(const Node& x, std::vector<Stretch>& stretches, bool within) {
  const auto real = [](const Sym& size) {
    return static_cast<double>(in_range(fixed_size(size, "a size in proportion"), 1, "a size"));
  };
  std::vector<double> ratios;
  for (const Stretch& each : stretches) ratios.push_back(real(each.size) / real(x.dim(each.axis)));
  for (Stretch& each : stretches) {
    each.scale = within ? std::ranges::min(ratios) : std::ranges::max(ratios);
    each.size = static_cast<int64_t>(std::round(*each.scale * real(x.dim(each.axis))));
  }
}

// Opset 11 stands an empty tensor for an operand that is left out.
bool is_given(const Call& call, size_t index) {
  return call.has_input(index) && numel(call.input(index).shape()) != 0;
}

std::vector<Stretch> stretches_of(const Call& call) {
  const Node& x = call.input(0);
  const Ints axes = listed_axes(call, x.rank());
  const size_t scales_at = call.opset() >= 11 ? 2 : 1;
  const Shape sizes = call.opset() >= 11 && is_given(call, 3) ? call.known_sizes(3) : Shape();
  const std::vector<double> scales = is_given(call, scales_at)
                                         ? call.known_floats(scales_at)
                                         : call.numbers("scales", std::vector<double>());
  if (sizes.empty() == scales.empty() || sizes.size() + scales.size() != axes.size()) {
    fail(Code::Shape, "needs either ", axes.size(), " scales or as many sizes, but has ",
         scales.size(), " and ", sizes.size());
  }
  std::vector<Stretch> stretches;
  for (size_t i = 0; i < axes.size(); ++i) {
    const auto axis = static_cast<int>(axes[i]);
    stretches.push_back(scales.empty()
                            ? Stretch{axis, sizes[i]}
                            : Stretch{axis, scaled_size(x.dim(axis), scales[i]), scales[i]});
  }
  const size_t policy =
      call.choice("keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"});
  if (policy != 0 && scales.empty()) keep_aspect_ratio(x, stretches, policy == 1);
  return stretches;
}

void add_crops(const Call& call, std::vector<Stretch>& stretches) {
  if (!is_given(call, 3)) fail(Code::Unsupported, "tf_crop_and_resize needs sizes, not scales");
  const Node& region = call.input(1);
  const int64_t count = std::ssize(stretches);
  require_shape(region, {2 * count}, "the roi");
  for (int64_t i = 0; i < count; ++i) {
    stretches[i].start = prim::slice(region, 0, i, 1);
    stretches[i].end = prim::slice(region, 0, count + i, 1);
  }
}

// Where on the old axis each new element lies. The order of the steps decides ties between two
// nearest elements, so it is that of the specification.
Node origins(const Node& x, const Stretch& stretch, Mapping mapping) {
  const DType dtype =
      position_dtype(x.dtype(), std::max(x.dim(stretch.axis).max(), stretch.size.max()));
  const Node old = cast(size_value(x.dim(stretch.axis)), dtype);
  const Node size = cast(size_value(stretch.size), dtype);
  const Node scale = stretch.scale ? number(*stretch.scale) : size / old;
  const Node place = counting(stretch.size, 0, 1, dtype);
  const Node half = number(0.5);
  const Node centered = (place + half) / scale - half;
  const Node last = old - number(1);
  const Node steps = maximum(size - number(1), number(1));
  switch (mapping) {
    case Mapping::HalfPixel: return centered;
    case Mapping::Symmetric: return old * half * (number(1) - size / (scale * old)) + centered;
    case Mapping::PyTorch: return where(gt(size, number(1)), centered, number(0));
    case Mapping::Corners: return place * last / steps;
    case Mapping::Asymmetric: return place / scale;
    case Mapping::Centers: return (place + half) / scale;
    default: break;
  }
  const Node start = cast(stretch.start, dtype);
  const Node end = cast(stretch.end, dtype);
  return where(gt(size, number(1)), start * last + place * (end - start) * last / steps,
               half * (start + end) * last);
}

Node element_at(const Node& whole, const Sym& size) {
  return clamp(cast(whole, DType::Int64), integer(0), size_value(size - 1));
}

Rounding rounding_of(const Call& call, const Stretch& stretch) {
  if (call.opset() < 11) return stretch.scale < 1 ? Rounding::Up : Rounding::Down;
  return static_cast<Rounding>(
      call.choice("nearest_mode", {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}));
}

Node nearest(const Node& x, const Stretch& stretch, const Node& positions, Mapping mapping,
             Rounding rounding) {
  const Sym& old = x.dim(stretch.axis);
  // Repeating needs no indices, and its gradient is a plain sum.
  const int64_t factor = stretch.size.max() / old.max();
  const bool repeats = mapping == Mapping::Asymmetric
                           ? rounding == Rounding::Down
                           : mapping <= Mapping::PyTorch && rounding <= Rounding::HalfUp;
  const auto whole = static_cast<double>(factor);
  if (repeats && old * factor == stretch.size && stretch.scale.value_or(whole) == whole) {
    return repeat_interleave(x, factor, stretch.axis);
  }
  const Node half = number(rounding <= Rounding::HalfUp ? 0.5 : 0);
  const bool down = rounding == Rounding::HalfUp || rounding == Rounding::Down;
  return take(x, stretch.axis,
              element_at(down ? floor(positions + half) : ceil(positions - half), old));
}

// What antialiasing multiplies distances by, to widen the filter.
double narrowing_of(const Call& call, const Node& x, const Stretch& stretch) {
  if (!call.flag("antialias")) return 1;
  if (stretch.scale) return std::min(*stretch.scale, 1.0);
  const Sym& old = x.dim(stretch.axis);
  if (always_le(old, stretch.size)) return 1;
  return static_cast<double>(fixed_size(stretch.size, "an antialiased size")) /
         static_cast<double>(fixed_size(old, "an antialiased size"));
}

Node filtered(const Call& call, const Node& x, const Stretch& stretch, const Node& positions,
              Filter filter) {
  const int axis = stretch.axis;
  const double narrowing = narrowing_of(call, x, stretch);
  if (filter == Filter::Linear && narrowing == 1) {
    return sample_linear(x, axis, maximum(positions, number(0)));
  }
  const auto reach = static_cast<int64_t>(std::ceil((filter == Filter::Cubic ? 2 : 1) / narrowing));
  const Node center = unsqueeze(positions, 1);
  const Node taps = floor(center) + counting(2 * reach, 1, 2, center.dtype()) - integer(reach - 1);
  const Node distance = (taps - center) * number(narrowing);
  Node weights = filter == Filter::Cubic
                     ? cubic_weight(distance, call.number("cubic_coeff_a", -0.75))
                     : maximum(number(1) - abs(distance), number(0));
  const Node index = element_at(taps, x.dim(axis));
  if (call.flag("exclude_outside")) weights = prim::keep_where(eq(index, taps), weights);
  weights = cast(weights / sum(weights, Ints{1}, true), x.dtype());
  Shape shape = weights.shape();
  shape.resize(x.rank() + 1 - axis, 1);
  return sum(take(x, axis, index) * prim::reshape(weights, shape), Ints{axis + 1}, false);
}

Mapping mapping_of(const Call& call) {
  if (call.opset() < 11) return Mapping::Asymmetric;
  return static_cast<Mapping>(
      call.choice("coordinate_transformation_mode",
                  {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                   "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}));
}

void check_stretch(const Node& x, const Stretch& stretch, Mapping mapping) {
  const Sym& old = x.dim(stretch.axis);
  if (!always_le(1, old) || !always_le(1, stretch.size)) {
    fail(Code::Shape, "cannot resize ", old, " elements to ", stretch.size,
         ": both sizes must be positive");
  }
  Shape shape = x.shape();
  shape[stretch.axis] = stretch.size;
  check_shape(shape);
  // ONNX's tests align the corners of the fractional size, and ONNX Runtime those of the whole one.
  if (mapping == Mapping::Corners && stretch.scale.value_or(1) < 1 && old.is_constant() &&
      std::abs(*stretch.scale * old.constant() - stretch.size.constant()) > size_tolerance) {
    fail(Code::Unsupported, "align_corners is not supported where a scale shrinks ", old,
         " elements to a fraction, which is ambiguous: give sizes");
  }
}

Results resize(const Call& call) {
  const Node& x = call.input(0);
  // Upsample was first published with "bilinear".
  const auto filter =
      call.text("mode", "") == "bilinear"
          ? Filter::Linear
          : static_cast<Filter>(call.choice("mode", {"nearest", "linear", "cubic"}));
  if (filter != Filter::Nearest && !is_float(x.dtype())) {
    fail(Code::Unsupported, "only the mode nearest takes ", x.dtype());
  }
  const Mapping mapping = mapping_of(call);
  std::vector<Stretch> stretches = stretches_of(call);
  if (mapping == Mapping::Crop) add_crops(call, stretches);

  Node y = filter == Filter::Nearest ? x : widened(x);
  Node outside;
  for (const Stretch& stretch : stretches) {
    const Sym& old = x.dim(stretch.axis);
    if (old == stretch.size && stretch.scale.value_or(1) == 1 && !stretch.start) continue;
    check_stretch(y, stretch, mapping);
    const Node positions = origins(y, stretch, mapping);
    y = filter == Filter::Nearest
            ? nearest(y, stretch, positions, mapping, rounding_of(call, stretch))
            : filtered(call, y, stretch, positions, filter);
    if (!stretch.start) continue;
    const Node past = bitwise_or(lt(positions, number(0)), gt(positions, size_value(old - 1)));
    const Node line = line_along(past, stretch.axis, x.rank());
    outside = outside ? bitwise_or(outside, line) : line;
  }
  y = cast(y, x.dtype());
  return outside ? masked_fill(y, outside, coefficient(call, "extrapolation_value", 0)) : y;
}

constexpr Operator operators[] = {
    {"Resize", 10, resize, known(1), 10},
    {"Resize", 11, resize, known(2, 3), newest_opset, untrained(1)},
    {"Upsample", 7, resize, known(1), 10},
};
const OperatorTable table(operators);

}  // namespace

}  // namespace tg::onnx
