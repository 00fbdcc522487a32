#include "ops/normalization.h"

#include "base/error.h"
#include "ops/composite.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

constexpr int channel_axis = 1;

Node centered(const Node& x, const Ints& axes) { return x - mean(x, axes, true); }

Node mean_square(const Node& x, const Ints& axes) { return mean(x * x, axes, true); }

// Of y = z / sqrt(mean(z^2) + eps), where `dz` is dy with any centering undone.
Node scaling_gradient(const Node& y, const Node& dy, size_t input, const Node& z, const Node& dz) {
  const Node scale = rsqrt(mean_square(z, y.args()) + y.source(2));
  if (input == 1) return sum(dy * y * (scale * scale), std::nullopt, false) * number(-0.5);
  return (dz - y * mean(dy * y, y.args(), true)) * scale;
}

// The inputs of both are x and eps, and the attributes are the axes.
bool scaling_fits(const Node& y) {
  if (y.sources().size() != 3) return false;
  const Node& x = y.source(1);
  const Node& eps = y.source(2);
  return x.shape() == y.shape() && x.dtype() == y.dtype() && eps.rank() == 0 &&
         eps.dtype() == y.dtype();
}

Node standardize_gradient(const Node& y, const Node& dy, size_t input) {
  return scaling_gradient(y, dy, input, centered(y.source(1), y.args()), centered(dy, y.args()));
}
const Composite standardize_composite("standardize", standardize_gradient, scaling_fits);

Node rms_scale_gradient(const Node& y, const Node& dy, size_t input) {
  return scaling_gradient(y, dy, input, y.source(1), dy);
}
const Composite rms_scale_composite("rms_scale", rms_scale_gradient, scaling_fits);

// Centering first keeps a large mean from cancelling the variance.
Node standardize(const Node& x, const Ints& axes, const Node& eps) {
  const Node small = prim::cast(eps, x.dtype());
  const Node z = centered(x, axes);
  return standardize_composite(z * rsqrt(mean_square(z, axes) + small), {x, small}, axes);
}

// y * weight + bias, as the result for the input x.
Node affine(Node y, const Node& weight, const Node& bias, const Node& x) {
  const auto fitted = [&](const Node& operand, const char* role) {
    require_broadcast(operand.shape(), role, x.shape(), "the input");
    return prim::cast(operand, y.dtype());
  };
  if (weight) y = y * fitted(weight, "the weight");
  if (bias) y = y + fitted(bias, "the bias");
  return prim::cast(y, floating(x.dtype()));
}

// `values` have the sizes of these axes of x, perhaps among sizes of 1.
Node along_axes(const Node& values, const Node& x, const Ints& axes, const char* role) {
  if (!values) return values;
  Shape spread(x.rank(), 1);
  Shape sizes;
  for (const int64_t axis : axes) sizes.push_back(spread[axis] = x.dim(axis));
  const auto without_ones = [](Shape shape) {
    std::erase(shape, Sym(1));
    return shape;
  };
  if (without_ones(values.shape()) != without_ones(sizes)) {
    fail(Code::Shape, role, " has shape ", values.shape(), ", but the input ", x.shape(), " needs ",
         sizes);
  }
  return prim::reshape(values, spread);
}

void check_channels(const Node& x) {
  if (x.rank() > channel_axis) return;
  fail(Code::Shape, "the input must be (batch, channels, ...), not ", x.shape());
}

Ints all_but_channels(const Node& x) {
  Ints axes = axis_range(0, x.rank());
  axes.erase(axes.begin() + channel_axis);
  return axes;
}

Sym values_per_channel(const Node& x) { return numel(without_axes(x.shape(), {channel_axis})); }

}  // namespace

Node per_channel(const Node& values, const Node& x, const char* role) {
  check_channels(x);
  return along_axes(values, x, {channel_axis}, role);
}

Node layernorm(const Node& x, const Axes& axes, const Node& weight, const Node& bias,
               const Node& eps) {
  return affine(standardize(widened(x), resolve_axes(x, axes), eps), weight, bias, x);
}

Node rmsnorm(const Node& x, const Node& weight, const Node& eps) {
  const Ints axes = distinct_axes({-1}, x.rank());
  const Node wide = widened(x);
  const Node small = prim::cast(eps, wide.dtype());
  const Node scaled = wide * rsqrt(mean_square(wide, axes) + small);
  return affine(rms_scale_composite(scaled, {wide, small}, axes), weight, {}, x);
}

Node groupnorm(const Node& x, int64_t groups, const Node& weight, const Node& bias,
               const Node& eps) {
  check_channels(x);
  if (groups < 1) fail(Code::Argument, "the number of groups must be positive, not ", groups);
  const Sym& channels = x.dim(channel_axis);
  if (channels % groups != 0) {
    fail(Code::Shape, "the ", channels, " channels of ", x.shape(), " do not divide into ", groups,
         " groups");
  }
  Shape grouped = x.shape();
  grouped[channel_axis] = channels / groups;
  grouped.insert(grouped.begin() + channel_axis, groups);
  check_shape(grouped);
  const Node y = standardize(prim::reshape(widened(x), grouped),
                             axis_range(channel_axis + 1, std::ssize(grouped)), eps);
  return affine(prim::reshape(y, x.shape()), per_channel(weight, x, "the weight"),
                per_channel(bias, x, "the bias"), x);
}

Node batchnorm(const Node& x, const Node& weight, const Node& bias, const Node& mean,
               const Node& invstd, const Ints& axes) {
  const Ints resolved = distinct_axes(axes, x.rank());
  const Node wide = widened(x);
  const auto spread = [&](const Node& values, const char* role) {
    return values ? prim::cast(along_axes(values, x, resolved, role), wide.dtype()) : values;
  };
  Node scale = spread(invstd, "invstd");
  if (weight) scale = scale * spread(weight, "the weight");
  return affine(wide - spread(mean, "the mean"), scale, spread(bias, "the bias"), x);
}

Node batchnorm_by(const Node& x, const Node& weight, const Node& bias, const Node& mean,
                  const Node& variance, const Node& eps) {
  check_channels(x);
  if (mean) {
    const Node spread = prim::cast(per_channel(variance, x, "the variance"), widened(x).dtype());
    return batchnorm(x, weight, bias, mean, rsqrt(spread + eps), {channel_axis});
  }
  if (values_per_channel(x) == 1) {
    fail(Code::Shape, "the batch's statistics need more than one value for each channel, but the ",
         "input is ", x.shape());
  }
  return affine(standardize(widened(x), all_but_channels(x), eps),
                per_channel(weight, x, "the weight"), per_channel(bias, x, "the bias"), x);
}

Nodes moved_statistics(const Node& x, const Node& mean, const Node& variance,
                       const Node& momentum) {
  check_channels(x);
  const Node wide = widened(x);
  const Ints axes = all_but_channels(x);
  const Sym count = values_per_channel(x);
  const auto moved = [&](const Node& running, const Node& batch, const char* role) {
    require_float(running.dtype(), role);
    const Node old = widened(per_channel(running, x, role));
    const Node blend = old * (number(1) - momentum) + batch * momentum;
    // An empty batch has no statistics.
    const Node next = where(gt(size_value(count), integer(0)), blend, old);
    return detach(prim::reshape(prim::cast(next, running.dtype()), running.shape()));
  };
  const Node unbiased = size_value(count) / size_value(tg::max(count - 1, 1));
  return {moved(mean, ops::mean(wide, axes, true), "the mean"),
          moved(variance, mean_square(centered(wide, axes), axes) * unbiased, "the variance")};
}

}  // namespace tg::ops
