#include "train/layer.h"

#include <algorithm>
#include <cfloat>
#include <cmath>

#include "base/checked.h"
#include "base/error.h"
#include "ops/convolution.h"
#include "ops/embedding.h"
#include "ops/lstm.h"
#include "ops/normalization.h"
#include "ops/shapes.h"
#include "runtime/distributions.h"
#include "runtime/unmarked.h"
#include "train/networks.h"

namespace tg {
namespace {

using Inputs = std::span<const Node>;

constexpr double default_rms_eps = 1e-6;

DType float_dtype(const Options& options) {
  options.choice("dtype", {"float32", "float16", "bfloat16", "float64"});
  return dtype_named(options.text("dtype", "")).value_or(DType::Float32);
}

TensorPtr marked(TensorPtr tensor) {
  tensor->mark(true);
  return tensor;
}

// For state that is measured and not trained, which even tg_backward_all passes over.
TensorPtr untrained(TensorPtr tensor) {
  decline_gradient(*tensor);
  return tensor;
}

// Makes the parameters that a layer's options ask for, and null for those that they leave out.
class Parameters {
 public:
  Parameters(Device device, const Options& options)
      : device_(std::move(device)),
        dtype_(float_dtype(options)),
        bias_(options.flag("bias", true)),
        affine_(options.flag("affine", true)) {}

  DType dtype() const { return dtype_; }

  // For results that each sum `fan` products.
  TensorPtr weight(const Shape& shape, int64_t fan) const {
    const double bound = fan > 0 ? 1 / std::sqrt(fan) : 0;
    return marked(uniform(device_, dtype_, shape, -bound, bound));
  }
  TensorPtr bias(int64_t size, int64_t fan) const { return bias_ ? weight({size}, fan) : nullptr; }

  // Those of a normalisation.
  TensorPtr scale(const Shape& shape) const { return filled(shape, 1); }
  TensorPtr shift(const Shape& shape) const { return filled(shape, 0); }

 private:
  TensorPtr filled(const Shape& shape, double value) const {
    ops::check_shape(shape);
    return affine_ ? marked(full(device_, dtype_, shape, value)) : nullptr;
  }

  Device device_;
  DType dtype_;
  bool bias_;
  bool affine_;
};

// `build` gets x, the weight and the bias.
Layer weighted(const TensorPtr& weight, const TensorPtr& bias, Builder build) {
  return Layer({{"weight", "bias"}, {weight, bias}},
               [weight, bias, build = std::move(build)](const TensorPtr& x) {
                 return tg::apply({x, weight, bias}, build);
               });
}

// `build` gets x, the weight, the bias and eps.
Layer normalizing(const TensorPtr& weight, const TensorPtr& bias, double eps, Builder build) {
  return Layer({{"weight", "bias"}, {weight, bias}},
               [weight, bias, eps, build = std::move(build)](const TensorPtr& x) {
                 return tg::apply({x, weight, bias, number_beside(x, eps)}, build);
               });
}

Layer shifting_norm(const Device& device, const Shape& shape, const char* options, Builder build) {
  const Options parsed(options, {"eps", "affine", "dtype"});
  const Parameters parameters(device, parsed);
  const TensorPtr weight = parameters.scale(shape);
  return normalizing(weight, parameters.shift(shape), parsed.number("eps", default_eps, 0, DBL_MAX),
                     std::move(build));
}

// A layer without parameters would otherwise take any input.
void check_sizes(const Node& x, int first_axis, const Shape& sizes) {
  if (first_axis >= 0 && first_axis + std::ssize(sizes) <= x.rank() &&
      std::equal(sizes.begin(), sizes.end(), x.shape().begin() + first_axis)) {
    return;
  }
  fail(Code::Shape, "the layer normalises axes of sizes ", sizes, ", but the input is ", x.shape());
}

void check_groups(int64_t channels, int64_t groups) {
  if (groups < 1) fail(Code::Argument, "the number of groups must be positive, not ", groups);
  if (channels % groups != 0) {
    fail(Code::Shape, channels, " channels do not divide into ", groups, " groups");
  }
}

// The odd element goes after, as in PyTorch.
void pad_to_same_size(ops::Window& window, const Options& options) {
  if (options.has("padding")) fail(Code::Argument, "same=on chooses the padding: give only one");
  for (ops::WindowAxis& along : window) {
    if (along.stride != 1) fail(Code::Argument, "same=on needs a stride of 1, not ", along.stride);
    along.before = (along.span() - 1) / 2;
    along.after = along.span() - 1 - along.before;
  }
}

// The weight is (whole, split / groups, kernel...).
Layer convolving(const Device& device, int64_t whole, int64_t split, int64_t outputs,
                 const Shape& kernel, const Options& options, decltype(ops::convolve)* convolve) {
  ops::Convolution how = ops::parse_convolution(options, kernel);
  if (options.flag("same", false)) pad_to_same_size(how.window, options);
  check_groups(whole, how.groups);
  check_groups(split, how.groups);
  Shape shape = kernel;
  shape.insert(shape.begin(), {whole, split / how.groups});
  ops::check_shape(shape);
  const int64_t fan = numel(ops::without_axes(shape, {0})).constant();
  const Parameters parameters(device, options);
  const TensorPtr weight = parameters.weight(shape, fan);
  return weighted(weight, parameters.bias(outputs, fan),
                  [how, convolve](Inputs in) { return convolve(in[0], in[1], in[2], how); });
}

}  // namespace

Layer::Layer(const NamedTensors& state, Call call, Step step)
    : call_(std::move(call)), step_(std::move(step)) {
  for (size_t i = 0; i < state.names.size(); ++i) {
    if (!state.tensors[i]) continue;
    state_.names.push_back(state.names[i]);
    state_.tensors.push_back(state.tensors[i]);
  }
}

TensorPtr Layer::call(const TensorPtr& x) const {
  if (!call_) fail(Code::Argument, "an LSTM cell has two results: use tg_layer_step");
  return call_(x);
}

Tensors Layer::step(const TensorPtr& x, const TensorPtr& h, const TensorPtr& c) const {
  if (!step_) fail(Code::Argument, "the layer is no LSTM cell: use tg_layer_call");
  return step_(x, h, c);
}

Layer linear_layer(const Device& device, int64_t inputs, int64_t outputs, const char* options) {
  const Parameters parameters(device, Options(options, {"bias", "dtype"}));
  const TensorPtr weight = parameters.weight({outputs, inputs}, inputs);
  return weighted(weight, parameters.bias(outputs, inputs),
                  [](Inputs in) { return ops::linear(in[0], ops::transpose(in[1], 0, 1), in[2]); });
}

Layer conv_layer(const Device& device, int64_t inputs, int64_t outputs, const Shape& kernel,
                 const char* options) {
  const Options parsed(options,
                       {"groups", "stride", "dilation", "padding", "same", "bias", "dtype"});
  return convolving(device, outputs, inputs, outputs, kernel, parsed, ops::convolve);
}

Layer conv_transpose_layer(const Device& device, int64_t inputs, int64_t outputs,
                           const Shape& kernel, const char* options) {
  const Options parsed(
      options, {"groups", "stride", "dilation", "padding", "output_padding", "bias", "dtype"});
  return convolving(device, inputs, outputs, outputs, kernel, parsed, ops::convolve_transposed);
}

Layer layernorm_layer(const Device& device, const Shape& shape, const char* options) {
  if (shape.empty()) fail(Code::Shape, "the shape to normalise over has no axes");
  return shifting_norm(device, shape, options, [shape](Inputs in) {
    const int first = in[0].rank() - static_cast<int>(shape.size());
    check_sizes(in[0], first, shape);
    return ops::layernorm(in[0], ops::axis_range(first, in[0].rank()), in[1], in[2], in[3]);
  });
}

Layer layernorm2d_layer(const Device& device, int64_t channels, const char* options) {
  return shifting_norm(device, {channels}, options, [channels](Inputs in) {
    check_sizes(in[0], 1, {channels});
    return ops::layernorm(in[0], Ints{1}, ops::per_channel(in[1], in[0], "the weight"),
                          ops::per_channel(in[2], in[0], "the bias"), in[3]);
  });
}

Layer groupnorm_layer(const Device& device, int64_t groups, int64_t channels, const char* options) {
  ops::check_shape({channels});
  check_groups(channels, groups);
  return shifting_norm(device, {channels}, options, [groups, channels](Inputs in) {
    check_sizes(in[0], 1, {channels});
    return ops::groupnorm(in[0], groups, in[1], in[2], in[3]);
  });
}

Layer batchnorm_layer(const Device& device, int64_t channels, const char* options) {
  const Options parsed(options, {"eps", "affine", "dtype", "momentum", "track_running_stats"});
  const Parameters parameters(device, parsed);
  const bool tracks = parsed.flag("track_running_stats", true);
  const BatchNorm norm = {
      .weight = parameters.scale({channels}),
      .bias = parameters.shift({channels}),
      .mean = tracks ? untrained(zeros(device, parameters.dtype(), {channels})) : nullptr,
      .variance = tracks ? untrained(full(device, parameters.dtype(), {channels}, 1)) : nullptr,
      .batches = tracks ? zeros(device, DType::Int64, {}) : nullptr,
      .eps = parsed.number("eps", default_eps, 0, DBL_MAX),
      .momentum = parsed.number("momentum", default_momentum, 0, 1)};
  return Layer({{"weight", "bias", "running_mean", "running_var", "num_batches_tracked"},
                {norm.weight, norm.bias, norm.mean, norm.variance, norm.batches}},
               [norm](const TensorPtr& x) { return batchnorm_running(x, norm); });
}

Layer rmsnorm_layer(const Device& device, int64_t size, const char* options) {
  const Options parsed(options, {"eps", "affine", "dtype"});
  return normalizing(Parameters(device, parsed).scale({size}), nullptr,
                     parsed.number("eps", default_rms_eps, 0, DBL_MAX), [size](Inputs in) {
                       check_sizes(in[0], in[0].rank() - 1, {size});
                       return ops::rmsnorm(in[0], in[1], in[3]);
                     });
}

Layer embedding_layer(const Device& device, int64_t rows, int64_t size, const char* options) {
  const DType dtype = float_dtype(Options(options, {"dtype"}));
  ops::check_shape({rows, size});
  return weighted(marked(glorot_uniform(device, dtype, {rows, size})), nullptr,
                  [](Inputs in) { return ops::embedding(in[0], in[1]); });
}

Layer lstm_cell_layer(const Device& device, int64_t inputs, int64_t hidden, const char* options) {
  const Parameters parameters(device, Options(options, {"bias", "dtype"}));
  const int64_t rows = checked_mul(hidden, ops::lstm_gate_count);
  ops::check_shape({rows, hidden});
  const LstmWeights weights = {parameters.weight({rows, inputs}, hidden),
                               parameters.weight({rows, hidden}, hidden),
                               parameters.bias(rows, hidden), parameters.bias(rows, hidden)};
  return Layer({{"weight_ih", "weight_hh", "bias_ih", "bias_hh"},
                {weights.weight_ih, weights.weight_hh, weights.bias_ih, weights.bias_hh}},
               nullptr, [weights](const TensorPtr& x, const TensorPtr& h, const TensorPtr& c) {
                 return lstm_cell(x, h, c, weights);
               });
}

}  // namespace tg
