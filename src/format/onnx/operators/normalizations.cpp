// Normalisations.
#include <cfloat>

#include "format/onnx/operators/operands.h"
#include "ops/normalization.h"
#include "ops/ops.h"
#include "ops/pooling.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::onnx {

namespace {

using namespace ops;

Node epsilon(const Call& call, double fallback = 1e-5) {
  return coefficient(call, "epsilon", fallback);
}

// The variance without a correction, and the mean, in the widened dtype.
Nodes moments(const Node& x, const Ints& axes, bool keepdim) {
  return var_mean(widened(x), axes, keepdim, number(0));
}

Nodes batch_norm_in_training(const Call& call, const Node& old_mean, const Node& old_variance) {
  const Node& x = call.input(0);
  const Node weight = per_channel(call.input(1), x, "the scale");
  const Node bias = per_channel(call.input(2), x, "the bias");
  Ints axes = axis_range(0, x.rank());
  axes.erase(axes.begin() + 1);
  const Nodes batch = moments(x, axes, false);
  const auto moved = [&](const Node& old, const Node& now, const char* role) {
    require_shape(old, now.shape(), role);
    return detach(cast(lerp(now, widened(old), coefficient(call, "momentum", 0.9)), old.dtype()));
  };
  return {layernorm(x, axes, weight, bias, epsilon(call)), moved(old_mean, batch[1], "the mean"),
          moved(old_variance, batch[0], "the variance")};
}

Results batch_norm(const Call& call) {
  const Node& x = call.input(0);
  const Node& mean = call.input(3);
  const Node& variance = call.input(4);
  if (call.flag("training_mode")) return batch_norm_in_training(call, mean, variance);
  for (size_t output = 1; output < call.output_count(); ++output) {
    if (!call.wants_output(output)) continue;
    fail(Code::Unsupported, "the statistics are outputs only with training_mode, from opset 14");
  }
  if (call.flag("spatial", true)) {
    return batchnorm_by(x, call.input(1), call.input(2), mean, variance, epsilon(call));
  }
  return batchnorm(x, call.input(1), call.input(2), mean, rsqrt(widened(variance) + epsilon(call)),
                   axis_range(1, x.rank()));
}

Results layer_norm(const Call& call) {
  const Node& x = call.input(0);
  const Ints axes = axis_range(call.axis("axis", -1, x.rank()), x.rank());
  const Node y = layernorm(x, axes, call.input(1), call.optional_input(2), epsilon(call));
  if (call.output_count() == 1) return y;
  const DType stash = call.dtype("stash_type", DType::Float32);
  const Nodes both = moments(x, axes, true);
  return Nodes{y, cast(both[1], stash), cast(rsqrt(both[0] + epsilon(call)), stash)};
}

Results rms_norm(const Call& call) {
  const Node& x = call.input(0);
  const Node& scale = call.input(1);
  const int axis = call.axis("axis", -1, x.rank());
  if (axis == x.rank() - 1) return cast(rmsnorm(x, scale, epsilon(call)), scale.dtype());
  require_broadcast(scale.shape(), "the scale", x.shape(), "the input");
  const Node rows = rmsnorm(flatten(widened(x), axis, -1), {}, epsilon(call));
  return cast(prim::reshape(rows, x.shape()) * scale, scale.dtype());
}

// Normalises the sum of an input, a skipped tensor and perhaps a bias, and gives that sum too.
Results after_skip(const Call& call, bool centered) {
  const Node bias = call.optional_input(centered ? 4 : 3);
  const Node both = call.input(0) + call.input(1);
  const Node x = bias ? both + bias : both;
  const Node eps = epsilon(call, 1e-12);
  if (call.wants_output(1) || call.wants_output(2)) {
    fail(Code::Unsupported, "the mean and the inverse deviation are not supported as outputs");
  }
  const Node y = centered ? layernorm(x, Ints{-1}, call.input(2), call.optional_input(3), eps)
                          : rmsnorm(x, call.input(2), eps);
  return Nodes{y, {}, {}, x};
}

Results skip_layer_norm(const Call& call) { return after_skip(call, true); }
Results skip_rms_norm(const Call& call) { return after_skip(call, false); }

Results group_norm(const Call& call) {
  const Node& x = call.input(0);
  require_rank(x, leading_axes, max_rank, "the input");
  const int64_t groups = count(call, "num_groups");
  // Before opset 21 the channels of a group share a scale and a bias.
  const int64_t sharing = call.opset() >= 21 ? 1 : fixed_size(x.dim(1), "the channels") / groups;
  return groupnorm(x, groups, repeat_interleave(call.input(1), sharing, 0),
                   repeat_interleave(call.input(2), sharing, 0), epsilon(call));
}

Results instance_norm(const Call& call) {
  const Node& x = call.input(0);
  const Node weight = per_channel(call.input(1), x, "the scale");
  const Node bias = per_channel(call.input(2), x, "the bias");
  return layernorm(x, axis_range(leading_axes, x.rank()), weight, bias, epsilon(call));
}

Results lp_norm(const Call& call) {
  const Node& x = call.input(0);
  const auto p = static_cast<double>(call.integer("p", 2));
  if (p != 1 && p != 2) fail(Code::Format, "p must be 1 or 2, not ", p);
  // The least norm keeps zeros from becoming NaN, and changes nothing else.
  const Node least = number(x.dtype() == DType::Float64 ? DBL_MIN : FLT_MIN);
  return normalize(x, p, number(p), call.axis("axis", -1, x.rank()), least);
}

Results mean_variance_norm(const Call& call) {
  constexpr double added_to_deviation = 1e-9;  // by the operator's definition
  const Node x = widened(call.input(0));
  const Nodes both = std_mean(x, call.integers("axes", Ints{0, 2, 3}), true, number(0));
  return cast((x - both[1]) / (both[0] + number(added_to_deviation)), call.input(0).dtype());
}

Results local_response_norm(const Call& call) {
  require_rank(call.input(0), leading_axes, max_rank - 1, "the input");
  const Node x = widened(call.input(0));
  const int64_t size = count(call, "size");
  const Window neighbours = {{size, 1, 1, (size - 1) / 2, size / 2, false}};
  const Node squares = transpose(sum_pool(transpose(square(x), 1, -1), neighbours), 1, -1);
  const Node share = coefficient(call, "alpha", 1e-4) / integer(size);
  const Node base = coefficient(call, "bias", 1) + share * squares;
  return cast(x / pow(base, coefficient(call, "beta", 0.75)), call.input(0).dtype());
}

// ONNX Runtime's optimiser writes LayerNormalization and SimplifiedLayerNormalization into the
// standard domain at any opset.
constexpr Operator operators[] = {
    {"BatchNormalization", 7, batch_norm, known(), newest_opset, untrained(3, 4)},
    {"GroupNormalization", 18, group_norm},
    {"InstanceNormalization", 6, instance_norm},
    {"LRN", 1, local_response_norm},
    {"LayerNormalization", 1, layer_norm},
    {"LpNormalization", 1, lp_norm},
    {"MeanVarianceNormalization", 9, mean_variance_norm},
    {"RMSNormalization", 23, rms_norm},
    {"SimplifiedLayerNormalization", 1, rms_norm},
    {"com.microsoft.SkipLayerNormalization", 1, skip_layer_norm},
    {"com.microsoft.SkipSimplifiedLayerNormalization", 1, skip_rms_norm},
};
const OperatorTable table(operators);

}  // namespace

}  // namespace tg::onnx
