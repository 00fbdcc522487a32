// Convolution, as one contraction of the input's windows with the weight.
#include "ops/convolution.h"

#include "base/error.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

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

void check_ranks(const Node& x, const Node& weight) {
  const int spatial = x.rank() - leading_axes;
  if (spatial < 1 || spatial > max_spatial_axes || weight.rank() != x.rank()) {
    refuse(x, weight, "both need the same number of axes, from 3 to 5");
  }
}

Shape kernel_of(const Node& x, const Node& weight) {
  check_ranks(x, weight);
  return {weight.shape().begin() + leading_axes, weight.shape().end()};
}

// `inputs` and `outputs` are the numbers of channels that the weight is for.
void check_operands(const Node& x, const Node& weight, const Node& bias, int64_t groups,
                    const Sym& inputs, const Sym& outputs) {
  refuse_bool(x.dtype());
  refuse_bool(weight.dtype());
  check_ranks(x, weight);
  if (x.dim(1) != inputs) {
    refuse(x, weight, "the input has ", x.dim(1), " channels, but with groups=", groups,
           " the weight takes ", inputs);
  }
  if (weight.dim(0) % groups != 0) {
    refuse(x, weight, "its ", weight.dim(0), " channels do not divide into ", groups, " groups");
  }
  if (bias && bias.shape() != Shape{outputs}) {
    fail(Code::Shape, "the bias has shape ", bias.shape(), ", but there are ", outputs,
         " output channels");
  }
}

Node split_into_groups(const Node& x, int axis, int64_t groups) {
  if (groups == 1) return x;
  Shape shape = x.shape();
  shape[axis] = shape[axis] / groups;
  shape.insert(shape.begin() + axis, groups);
  return prim::reshape(x, shape);
}

Node taps_in(Node weight, const Reach& reach) {
  for (size_t i = 0; i < reach.window.size(); ++i) {
    weight = prim::slice(weight, leading_axes + static_cast<int>(i), reach.first_taps[i],
                         reach.window[i].taps);
  }
  return weight;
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

// The reverse: (batch, [group,] in, positions...) with ([group,] in, out, taps...) gives
// (batch, [group,] out, positions..., taps...). It is the node that the gradient of
// contract_windows makes, which the scheduler turns into dense convolutions.
Node contract_channels(const Node& x, const Node& weight, int spatial) {
  const int channel = x.rank() - spatial - 1;
  const int64_t summed = x.rank() + spatial;
  Shape shape = x.shape();
  shape[channel] = weight.dim(channel);
  shape.insert(shape.end(), weight.shape().end() - spatial, weight.shape().end());
  check_shape(shape);

  Ints x_labels = axis_range(0, x.rank());
  x_labels[channel] = summed;
  Ints weight_labels = axis_range(1, channel);
  weight_labels.insert(weight_labels.end(), {summed, channel});
  for (int64_t tap = x.rank(); tap < summed; ++tap) weight_labels.push_back(tap);
  return prim::contract(x, x_labels, weight, weight_labels, std::move(shape));
}

// Merges the groups of `sums` again, and adds the bias. Only then is a half type rounded.
Node finish(const Node& sums, const Node& x, const Node& weight, const Node& bias) {
  const Node y = sums.rank() > x.rank() ? flatten(sums, 1, 2) : sums;
  const DType dtype = promote(x.dtype(), weight.dtype());
  if (!bias) return prim::cast(y, dtype);
  return prim::cast(y + line_along(bias, 1, y.rank()), promote(dtype, bias.dtype()));
}

}  // namespace

Convolution parse_convolution(const Options& options, const Shape& kernel) {
  if (kernel.empty() || kernel.size() > max_spatial_axes) {
    fail(Code::Shape, "a kernel has 1 to ", max_spatial_axes, " axes, not ", kernel.size());
  }
  Ints taps;
  for (const Sym& size : kernel) {
    if (!size.is_constant() || size.constant() < 1) {
      fail(Code::Shape, "a kernel size must be a positive constant, not ", size);
    }
    taps.push_back(size.constant());
  }
  Convolution how = {options.integer("groups", 1, 1, max_elements),
                     parse_window(options, taps, Ints(taps.size(), 1))};
  const Ints extra = per_axis(options, "output_padding", Ints(taps.size(), 0), 0);
  for (size_t axis = 0; axis < taps.size(); ++axis) {
    if (extra[axis] > max_elements) fail(Code::Argument, "output_padding is past 2^48");
    how.window[axis].after -= extra[axis];
  }
  return how;
}

Node convolve(const Node& x, const Node& weight, const Node& bias, const Convolution& how) {
  check_operands(x, weight, bias, how.groups, weight.dim(1) * how.groups, weight.dim(0));
  const DType dtype = working_dtype(promote(x.dtype(), weight.dtype()));
  const Node input = split_into_groups(prim::cast(x, dtype), 1, how.groups);
  const Reach reach = reach_of(x, how.window);
  const Node kernel = split_into_groups(prim::cast(taps_in(weight, reach), dtype), 0, how.groups);
  const Node windows = slide(input, reach.window, Scalar::from_int(dtype, 0));
  return finish(contract_windows(windows, kernel, x.rank() - leading_axes), x, weight, bias);
}

Node convolve_transposed(const Node& x, const Node& weight, const Node& bias,
                         const Convolution& how) {
  check_operands(x, weight, bias, how.groups, weight.dim(0), weight.dim(1) * how.groups);
  const DType dtype = working_dtype(promote(x.dtype(), weight.dtype()));
  const Node input = split_into_groups(prim::cast(x, dtype), 1, how.groups);
  const Node kernel = split_into_groups(prim::cast(weight, dtype), 0, how.groups);
  const Node taps = contract_channels(input, kernel, x.rank() - leading_axes);
  return finish(overlap_add(taps, how.window), x, weight, bias);
}

Node conv2d(const Node& x, const Node& weight, const Node& bias, const char* options) {
  const Options parsed(options, {"groups", "stride", "dilation", "padding"});
  return convolve(x, weight, bias, parse_convolution(parsed, kernel_of(x, weight)));
}

Node conv_transpose2d(const Node& x, const Node& weight, const Node& bias, const char* options) {
  const Options parsed(options, {"groups", "stride", "dilation", "padding", "output_padding"});
  return convolve_transposed(x, weight, bias, parse_convolution(parsed, kernel_of(x, weight)));
}

}  // namespace tg::ops
