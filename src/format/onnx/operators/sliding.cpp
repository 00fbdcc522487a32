#include "format/onnx/operators/sliding.h"

#include "format/onnx/operators/operands.h"
#include "ops/convolution.h"
#include "ops/primitives.h"

namespace tg::onnx {

using namespace ops;

namespace {

constexpr size_t max_spatial_axes = 3;

}  // namespace

AutoPad auto_pad(const Call& call) {
  // Some exporters write an empty text for the default.
  if (call.text("auto_pad", "").empty()) return AutoPad::Explicit;
  return static_cast<AutoPad>(
      call.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}));
}

Ints per_axis(const Call& call, Name name, size_t length, int64_t least) {
  Ints values = call.integers(name, Ints{});
  if (values.empty()) values.resize(length, least);
  if (values.size() != length) {
    fail(Code::Format, name, " must have ", length, " numbers, not ", values.size());
  }
  for (const int64_t value : values) in_range(value, least, name);
  return values;
}

Ints pool_taps(const Call& call, const Node& x) {
  if (call.integers("kernel_shape").empty()) fail(Code::Format, "kernel_shape is empty");
  return per_axis(call, "kernel_shape", spatial_sizes(x).size(), 1);
}

Ints weight_taps(const Call& call, const Node& x, const Node& weight) {
  require_rank(weight, x.rank(), x.rank(), "the weight");
  Ints taps;
  for (const Sym& size : spatial_sizes(weight)) taps.push_back(fixed_size(size, "a kernel size"));
  if (call.integers("kernel_shape", taps) != taps) {
    fail(Code::Format, "kernel_shape is not that of the weight ", weight.shape());
  }
  return taps;
}

Window window_of(const Call& call, const Ints& taps) {
  const size_t axes = taps.size();
  if (axes < 1 || axes > max_spatial_axes) {
    fail(Code::Unsupported, "a window has 1 to ", max_spatial_axes, " axes, not ", axes);
  }
  const Ints strides = per_axis(call, "strides", axes, 1);
  const Ints dilations = per_axis(call, "dilations", axes, 1);
  const AutoPad padding = auto_pad(call);
  const Ints pads =
      padding == AutoPad::Explicit ? per_axis(call, "pads", 2 * axes, 0) : Ints(2 * axes, 0);
  const bool ceil_mode = call.flag("ceil_mode") && padding < AutoPad::SameUpper;
  Window window;
  for (size_t i = 0; i < axes; ++i) {
    window.push_back({in_range(taps[i], 1, "a kernel size"), strides[i], dilations[i], pads[i],
                      pads[axes + i], ceil_mode});
  }
  return window;
}

Sliding sliding_over(const Call& call, Node x, const Ints& taps, std::optional<Scalar> fill) {
  Window window = window_of(call, taps);
  const AutoPad padding = auto_pad(call);
  if (padding < AutoPad::SameUpper) return {x, window};
  for (int axis = leading_axes; WindowAxis & along : window) {
    const Sym length = along.extent(ceil_div(x.dim(axis), Sym(along.stride)));
    const Sym total = tg::max(length - x.dim(axis), 0);
    const Sym before = (padding == AutoPad::SameUpper ? total : total + 1) / 2;
    if (fill && !total.is_constant()) {
      x = prim::pad(x, axis, before, length, *fill);
      check_shape(x.shape());
    } else {
      along.before = fixed_size(before, "the padding of auto_pad");
      along.after = fixed_size(total - before, "the padding of auto_pad");
    }
    ++axis;
  }
  return {x, window};
}

Node convolution(const Call& call, const Node& x, const Node& weight, const Node& bias) {
  const Sliding sliding =
      sliding_over(call, x, weight_taps(call, x, weight), Scalar::from_int(x.dtype(), 0));
  return convolve(sliding.x, weight, bias, {count(call, "group", 1), sliding.window});
}

}  // namespace tg::onnx
