// Convolution, as one contraction of the input's windows with the weight.
#include "base/error.h"
#include "ops/networks.h"
#include "ops/primitives.h"
#include "ops/promotion.h"
#include "ops/shapes.h"
#include "ops/window.h"

namespace tg::ops {

namespace {

// The batch and the channels of an input; the output and input channels of a weight.
constexpr int leading_axes = 2;
constexpr int max_spatial_axes = 3;

template <class... Parts>
[[noreturn]] void refuse(const Node& x, const Node& weight, const Parts&... reason) {
  fail(Code::Shape, "cannot convolve ", x.shape(), " with the weight ", weight.shape(), ": ",
       reason...);
}

void check_operands(const Node& x, const Node& weight, const Node& bias, int64_t groups) {
  refuse_bool(x.dtype());
  refuse_bool(weight.dtype());
  const int spatial = x.rank() - leading_axes;
  if (spatial < 1 || spatial > max_spatial_axes || weight.rank() != x.rank()) {
    refuse(x, weight, "both need the same number of axes, from 3 to 5");
  }
  if (x.dim(1) != weight.dim(1) * groups) {
    refuse(x, weight, "the input has ", x.dim(1), " channels, but with groups=", groups,
           " the weight takes ", weight.dim(1) * groups);
  }
  if (weight.dim(0) % groups != 0) {
    refuse(x, weight, weight.dim(0), " output channels do not divide into ", groups, " groups");
  }
  if (bias && bias.shape() != Shape{weight.dim(0)}) {
    fail(Code::Shape, "the bias has shape ", bias.shape(), ", but there are ", weight.dim(0),
         " output channels");
  }
}

Ints kernel_size(const Node& x, const Node& weight) {
  Ints taps;
  for (int axis = leading_axes; axis < weight.rank(); ++axis) {
    const Sym& size = weight.dim(axis);
    if (!size.is_constant() || size == 0) {
      refuse(x, weight, "a kernel size must be a positive constant, not ", size);
    }
    taps.push_back(size.constant());
  }
  return taps;
}

Node split_into_groups(const Node& x, int axis, int64_t groups) {
  if (groups == 1) return x;
  Shape shape = x.shape();
  shape[axis] = shape[axis] / groups;
  shape.insert(shape.begin() + axis, groups);
  return prim::reshape(x, shape);
}

// (batch, [group,] in, positions..., taps...) with ([group,] out, in, taps...) gives
// (batch, [group,] out, positions...).
Node contract_windows(const Node& windows, const Node& weight, int spatial) {
  const int rank = windows.rank() - spatial;
  const int channel = rank - spatial - 1;
  Shape shape(windows.shape().begin(), windows.shape().begin() + rank);
  shape[channel] = weight.dim(channel - 1);
  check_shape(shape);

  const Ints summed = axis_range(rank, rank + 1 + spatial);
  Ints window_labels = axis_range(0, rank);
  window_labels[channel] = summed[0];
  window_labels.insert(window_labels.end(), summed.begin() + 1, summed.end());
  Ints weight_labels = axis_range(1, channel + 1);
  weight_labels.insert(weight_labels.end(), summed.begin(), summed.end());
  return prim::contract(windows, window_labels, weight, weight_labels, std::move(shape));
}

}  // namespace

Node conv2d(const Node& x, const Node& weight, const Node& bias, const char* options) {
  const Options parsed(options, {"groups", "stride", "dilation", "padding"});
  const int64_t groups = parsed.integer("groups", 1, 1, max_elements);
  check_operands(x, weight, bias, groups);
  const int spatial = x.rank() - leading_axes;
  const Window window = parse_window(parsed, kernel_size(x, weight), Ints(spatial, 1));

  const DType dtype = promote(x.dtype(), weight.dtype());
  const Node input = split_into_groups(prim::cast(x, dtype), 1, groups);
  const Node kernel = split_into_groups(prim::cast(weight, dtype), 0, groups);
  Node y = contract_windows(slide(input, window, Scalar::from_int(dtype, 0)), kernel, spatial);
  if (groups > 1) {
    Shape shape = without_axes(y.shape(), {1});
    shape[1] = weight.dim(0);
    y = prim::reshape(y, shape);
  }
  if (!bias) return y;
  Shape per_channel(y.rank(), 1);
  per_channel[1] = weight.dim(0);
  return y + prim::reshape(bias, per_channel);
}

}  // namespace tg::ops
