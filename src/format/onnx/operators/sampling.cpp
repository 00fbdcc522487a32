// Reading images at positions that are data.
#include "format/onnx/operators/operands.h"
#include "format/onnx/operators/sliding.h"
#include "ir/check.h"
#include "ops/convolution.h"
#include "ops/interpolate.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::onnx {

namespace {

using namespace ops;

// A sample reads up to four elements along each axis, in every combination.
constexpr int max_sampled_axes = 3;
// The parameter of GridSample's cubic convolution.
constexpr double cubic_parameter = -0.75;

// Both are in the order of their attributes' choices.
enum class Filter : uint8_t { Linear, Nearest, Cubic };
enum class Outside : uint8_t { Zeros, Border, Reflection };

// One of the elements that each sample reads along an axis. All three have the samples' shape.
struct Tap {
  Node index;
  Node weight;
  Node inside;
};
using Taps = std::vector<Tap>;

Taps taps_at(const Node& position, const Sym& size, Filter filter, Outside outside,
             bool repeat_ends = false) {
  if (!always_le(1, size)) fail(Code::Shape, "cannot sample an axis of ", size, " elements");
  const Node base = filter == Filter::Nearest ? round(position) : floor(position);
  const Node fraction = position - base;
  const int last = filter == Filter::Cubic ? 2 : filter == Filter::Linear ? 1 : 0;
  Taps taps;
  for (int offset = filter == Filter::Cubic ? -1 : 0; offset <= last; ++offset) {
    Node weight = prim::like(position, 1);
    if (filter == Filter::Linear) weight = offset == 0 ? weight - fraction : fraction;
    if (filter == Filter::Cubic) weight = cubic_weight(fraction - integer(offset), cubic_parameter);
    const Node wanted = cast(base + integer(offset), DType::Int64);
    const Node index = outside == Outside::Reflection
                           ? reflected(wanted, size, repeat_ends)
                           : clamp(wanted, integer(0), size_value(size - 1));
    taps.push_back({index, weight,
                    outside == Outside::Zeros ? eq(index, wanted) : prim::trues(index.shape())});
  }
  return taps;
}

// The weighted elements that make up the samples, combined. x is (batch, channels, axes...), the
// taps of each axis broadcast to (batch, places...), and the result is (batch, channels,
// places...).
Node sampled(const Node& x, const std::vector<Taps>& axes,
             Node (*combine)(const Node&, const Node&) = add) {
  Taps corners = axes[0];
  for (size_t axis = 1; axis < axes.size(); ++axis) {
    Taps longer;
    for (const Tap& corner : corners) {
      for (const Tap& tap : axes[axis]) {
        longer.push_back({corner.index * size_value(x.dim(leading_axes + axis)) + tap.index,
                          corner.weight * tap.weight, bitwise_and(corner.inside, tap.inside)});
      }
    }
    corners = std::move(longer);
  }
  const Node flat = flatten(x, leading_axes, -1);
  Shape shape = corners[0].index.shape();
  shape.insert(shape.begin() + 1, x.dim(1));
  Node result;
  for (const Tap& corner : corners) {
    const Node index = flatten(expand(unsqueeze(corner.index, 1), shape), leading_axes, -1);
    const Node term = prim::reshape(gather(flat, leading_axes, index), shape) *
                      cast(unsqueeze(corner.weight, 1), x.dtype());
    const Node counted = where(unsqueeze(corner.inside, 1), term, number(0));
    result = result ? combine(result, counted) : counted;
  }
  return result;
}

// x at one position of an axis, without that axis.
Node component(const Node& x, int axis, int64_t position) {
  return squeeze(prim::slice(x, axis, position, 1), Ints{axis});
}

// Integers become float64, which holds those of 32 bits.
Node sampled_image(const Call& call) {
  const Node& x = call.input(0);
  require_rank(x, leading_axes + 1, leading_axes + max_sampled_axes, "the input");
  return is_float(x.dtype()) ? widened(x) : cast(x, DType::Float64);
}

Results grid_sample(const Call& call) {
  const Node x = sampled_image(call);
  const Node grid = widened(call.input(1));
  const int count = x.rank() - leading_axes;
  if (grid.rank() != x.rank() || grid.dim(0) != x.dim(0) || grid.shape().back() != count) {
    fail(Code::Shape, "the grid ", grid.shape(), " does not fit the input ", x.shape());
  }
  const auto filter = static_cast<Filter>(
      call.opset() >= 20 ? call.choice("mode", {"linear", "nearest", "cubic"})
                         : call.choice("mode", {"bilinear", "nearest", "bicubic"}));
  const auto outside =
      static_cast<Outside>(call.choice("padding_mode", {"zeros", "border", "reflection"}));
  const bool corners = call.flag("align_corners");
  std::vector<Taps> axes;
  for (const Sym& size : spatial_sizes(x)) {
    const Node share = component(grid, count + 1, count - 1 - std::ssize(axes)) + number(1);
    const Node position = corners ? share / number(2) * size_value(size - 1)
                                  : (share * size_value(size) - number(1)) / number(2);
    axes.push_back(taps_at(position, size, filter, outside, !corners));
  }
  return cast(sampled(x, axes), call.input(0).dtype());
}

Results affine_grid(const Call& call) {
  const Node theta = widened(call.input(0));
  const Shape image = call.known_sizes(1);
  if (image.size() != 4 && image.size() != 5) {
    fail(Code::Shape, "the size must have 4 or 5 numbers, not ", image.size());
  }
  const int count = static_cast<int>(image.size()) - leading_axes;
  require_shape(theta, {image[0], count, count + 1}, "theta");
  Shape shape(image.size(), 1);
  shape.front() = image[0];
  shape.back() = count;
  Node grid = prim::reshape(component(theta, 2, count), shape);
  for (int axis = 0; axis < count; ++axis) {
    const Sym& size = image[leading_axes + axis];
    const Node doubled = counting(size, 1 + axis, count + 2, theta.dtype()) * number(2);
    const Node share = call.flag("align_corners") ? doubled / size_value(tg::max(size - 1, 1))
                                                  : (doubled + number(1)) / size_value(size);
    grid = grid + prim::reshape(component(theta, 2, count - 1 - axis), shape) * (share - number(1));
  }
  return cast(grid, call.input(0).dtype());
}

Results align_regions(const Call& call) {
  const Node x = sampled_image(call);
  const Node boxes = widened(call.input(1)) * coefficient(call, "spatial_scale", 1);
  const Node& images = call.input(2);
  require_rank(x, 4, 4, "the input");
  require_rank(images, 1, 1, "batch_indices");
  require_integer(images.dtype(), "batch_indices");
  require_shape(boxes, {images.dim(0), 4}, "the rois");
  if (call.integer("sampling_ratio", 0) == 0) {
    fail(Code::Unsupported,
         "a sampling_ratio of 0 is not supported: the samples' number depends on data");
  }
  const int64_t samples = count(call, "sampling_ratio");
  const bool shifted = call.opset() >= 16 && call.choice("coordinate_transformation_mode",
                                                         {"half_pixel", "output_half_pixel"}) == 0;

  // The places are (1, box, row, sample, column, sample), and the batch is an axis to sample.
  constexpr int rank = 6;
  const Node image = line_along(cast(images, DType::Int64), 1, rank);
  const Node known_image = bitwise_and(ge(image, integer(0)), lt(image, size_value(x.dim(0))));
  std::vector<Taps> axes = {
      {{checked(image, known_image, Check::BatchIndex), number(1), known_image}}};
  for (const int axis : {0, 1}) {
    const int64_t bins = count(call, axis == 0 ? "output_height" : "output_width", 1);
    const Sym& size = x.dim(leading_axes + axis);
    const Node start = line_along(component(boxes, 1, 1 - axis), 1, rank);
    const Node length = line_along(component(boxes, 1, 3 - axis), 1, rank) - start;
    const Node bin = (shifted ? length : maximum(length, number(1))) / integer(bins);
    const Node position =
        start - number(shifted ? 0.5 : 0) + counting(bins, 2 + 2 * axis, rank, bin.dtype()) * bin +
        (counting(samples, 3 + 2 * axis, rank, bin.dtype()) + number(0.5)) * bin / integer(samples);
    axes.push_back(taps_at(clamp(position, number(0), size_value(size - 1)), size, Filter::Linear,
                           Outside::Border));
    for (Tap& tap : axes.back()) {
      tap.inside = bitwise_and(ge(position, number(-1)), le(position, size_value(size)));
    }
  }
  // As in ONNX's tests, the maximum is over the weighted elements and not over their sums.
  const bool largest = call.choice("mode", {"avg", "max"}) == 1;
  const Node values = sampled(unsqueeze(transpose(x, 0, 1), 0), axes, largest ? maximum : add);
  const Node pooled =
      largest ? ops::max(values, Ints{0, 4, 6}, false) : mean(values, Ints{0, 4, 6}, false);
  return cast(transpose(pooled, 0, 1), call.input(0).dtype());
}

// The samples of each window, moved by their offsets, and then a convolution with a kernel of one.
Results deformable_conv(const Call& call) {
  const Node x = sampled_image(call);
  const Node& weight = call.input(1);
  const Window window = window_of(call, weight_taps(call, x, weight));
  const int count = x.rank() - leading_axes;
  const int64_t groups = onnx::count(call, "offset_group", 1);
  const Shape kernel = spatial_sizes(weight);
  const Shape windows = slide(x, window, Scalar::from_int(x.dtype(), 0)).shape();
  const Shape places(windows.begin() + leading_axes, windows.begin() + x.rank());
  const auto joined = [&](Shape shape) {
    shape.insert(shape.end(), places.begin(), places.end());
    check_shape(shape);
    return shape;
  };
  // As (batch and offset group, tap, `parts`, places...).
  const auto per_tap = [&](const Node& operand, int parts, const char* role) {
    require_shape(operand, joined({x.dim(0), numel(kernel) * groups * parts}), role);
    return prim::reshape(widened(operand), joined({x.dim(0) * groups, numel(kernel), parts}));
  };

  const Node offsets = per_tap(call.input(2), count, "the offset");
  const Node tap = counting(numel(kernel), 1, x.rank());
  std::vector<Taps> axes;
  for (int axis = 0; const WindowAxis& along : window) {
    const Node step =
        mod(floor_div(tap, size_value(row_major_strides(kernel)[axis])), integer(along.taps));
    const Node place = counting(places[axis], leading_axes + axis, x.rank());
    const Node plain =
        place * integer(along.stride) + step * integer(along.dilation) - integer(along.before);
    axes.push_back(taps_at(plain + component(offsets, 2, axis), x.dim(leading_axes + axis),
                           Filter::Linear, Outside::Zeros));
    ++axis;
  }
  Node columns = sampled(flatten(unflatten(x, 1, {groups, -1}), 0, 1), axes);
  if (call.has_input(4)) columns = columns * transpose(per_tap(call.input(4), 1, "the mask"), 1, 2);
  const Node y =
      convolve(prim::reshape(columns, {x.dim(0), x.dim(1) * numel(kernel), numel(places)}),
               unsqueeze(flatten(weight, 1, -1), -1), call.optional_input(3),
               {onnx::count(call, "group", 1), {{1, 1, 1, 0, 0, false}}});
  return cast(unflatten(y, leading_axes, places), call.input(0).dtype());
}

constexpr Operator operators[] = {
    {"AffineGrid", 20, affine_grid, known(1)},
    {"DeformConv", 19, deformable_conv},
    {"GridSample", 16, grid_sample},
    {"RoiAlign", 10, align_regions},
};
const OperatorTable table(operators);

}  // namespace

}  // namespace tg::onnx
