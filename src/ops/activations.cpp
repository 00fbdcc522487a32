// Activations.
#include <numbers>

#include "ops/ops.h"
#include "ops/pointwise.h"

namespace tg::ops {

namespace {

// Past this, softplus(x) is x and its tanh is 1, even in float64. exp(2x) still fits in float32.
constexpr double softplus_linear_from = 40;

// The tanh form of GELU is x * sigmoid(x * (linear + cubic * x^2)).
constexpr double gelu_linear = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
constexpr double gelu_cubic = 0.044715 * gelu_linear;
// Past this that sigmoid is 0 or 1, even in float64.
constexpr double gelu_flat_from = 25;

// Reading the result instead of the input lets the input be fused away.
Node relu_gradient(const Node& y, const Node& dy, size_t) {
  const Node zero = prim::like(y, 0);
  return prim::where(prim::binary(Op::Le, y, zero), zero, dy);
}
const Composite relu_composite("relu", relu_gradient);

// factor * sigmoid(x)
Node gated(const Node& factor, const Node& x) { return factor / (number(1) + exp(neg(x))); }

// The derivative of x * sigmoid(gate). `reach` is x times the derivative of the gate.
Node gated_slope(const Node& gate, const Node& reach) {
  const Node s = sigmoid(gate);
  return s * (number(1) + reach * (number(1) - s));
}

Node sigmoid_gradient(const Node& y, const Node& dy, size_t) { return dy * (number(1) - y) * y; }
const Composite sigmoid_composite("sigmoid", sigmoid_gradient);

Node silu_gradient(const Node& y, const Node& dy, size_t) {
  return dy * gated_slope(y.source(1), y.source(1));
}
const Composite silu_composite("silu", silu_gradient);

Node logsigmoid_gradient(const Node& y, const Node& dy, size_t) {
  return dy * sigmoid(neg(y.source(1)));
}
const Composite logsigmoid_composite("logsigmoid", logsigmoid_gradient);

Node normal_probability(const Node& x) {
  const Node half = number(0.5);
  return erf(x * number(std::numbers::sqrt2 / 2)) * half + half;
}

Node gelu_gradient(const Node& y, const Node& dy, size_t) {
  const Node& x = y.source(1);
  const Node peak = number(std::numbers::inv_sqrtpi / std::numbers::sqrt2);
  return dy * (normal_probability(x) + x * (exp(x * x * number(-0.5)) * peak));
}
const Composite gelu_composite("gelu", gelu_gradient);

Node odd_cubic(const Node& x, double linear, double cubic) {
  return x * (number(linear) + number(cubic) * (x * x));
}

Node tanh_gelu_gradient(const Node& y, const Node& dy, size_t) {
  // The cube would overflow, and meet a factor of 0.
  const Node x = hardtanh(y.source(1), number(-gelu_flat_from), number(gelu_flat_from));
  return dy * gated_slope(odd_cubic(x, gelu_linear, gelu_cubic),
                          odd_cubic(x, gelu_linear, 3 * gelu_cubic));
}
const Composite tanh_gelu_composite("tanh_gelu", tanh_gelu_gradient);

// With e = exp(x), this is ((1 + e)^2 - 1) / ((1 + e)^2 + 1).
Node tanh_of_softplus(const Node& x) {
  const Node e = exp(minimum(x, number(softplus_linear_from)));
  const Node n = e * (e + number(2));
  return n / (n + number(2));
}

Node mish_gradient(const Node& y, const Node& dy, size_t) {
  const Node& x = y.source(1);
  const Node t = tanh_of_softplus(x);
  return dy * (t + x * sigmoid(x) * (number(1) - t * t));
}
const Composite mish_composite("mish", mish_gradient);

// x where it is positive, else `curve` of it. The curve never sees a positive number, at which it
// could overflow and leak NaN into the gradient.
template <class Curve>
Node linear_above_zero(const Node& x, const Curve& curve) {
  const Node positive = gt(x, number(0));
  return where(positive, x, curve(where(positive, number(0), x)));
}

}  // namespace

Node relu(const Node& x) {
  refuse_bool(x.dtype());
  return relu_composite(prim::binary(Op::Max, x, prim::like(x, 0)), {x});
}

Node relu6(const Node& x) { return hardtanh(x, number(0), number(6)); }

Node hardtanh(const Node& x, const Node& low, const Node& high) {
  refuse_bool(x.dtype());
  const Node least = cast(low, x.dtype());
  const Node most = cast(high, x.dtype());
  return where(le(x, least), least, where(ge(x, most), most, x));
}

Node hardsigmoid(const Node& x, const Node& alpha, const Node& beta) {
  return float_function(
      x, [&](const Node& v) { return hardtanh(v * alpha + beta, number(0), number(1)); });
}

Node hardswish(const Node& x) {
  return float_function(x,
                        [](const Node& v) { return v * (relu6(v + number(3)) * number(1.0 / 6)); });
}

Node leaky_relu(const Node& x, const Node& slope) {
  return float_function(x, [&](const Node& v) { return where(gt(v, number(0)), v, v * slope); });
}

Node elu(const Node& x, const Node& alpha) {
  const auto curve = [&](const Node& v) { return alpha * expm1(v); };
  return float_function(x, [&](const Node& v) { return linear_above_zero(v, curve); });
}

Node celu(const Node& x, const Node& alpha) {
  const auto curve = [&](const Node& v) { return alpha * expm1(v / alpha); };
  return float_function(x, [&](const Node& v) { return linear_above_zero(v, curve); });
}

Node selu(const Node& x, const Node& alpha, const Node& gamma) {
  return float_function(x, [&](const Node& v) { return gamma * elu(v, alpha); });
}

Node sigmoid(const Node& x) {
  return float_function(x,
                        [](const Node& v) { return sigmoid_composite(gated(number(1), v), {v}); });
}

Node silu(const Node& x) {
  return float_function(x, [](const Node& v) { return silu_composite(gated(v, v), {v}); });
}

Node logsigmoid(const Node& x) {
  return float_function(x, [](const Node& v) {
    return logsigmoid_composite(minimum(v, number(0)) - log1p(exp(neg(abs(v)))), {v});
  });
}

Node softplus(const Node& x, const Node& beta) {
  return float_function(x, [&](const Node& v) {
    const Node scaled = v * beta;
    const Node curve = (number(0) - logsigmoid(neg(scaled))) / beta;
    // The product may overflow where the result does not.
    return where(gt(scaled, number(softplus_linear_from)), v, curve);
  });
}

Node gelu(const Node& x) {
  return float_function(
      x, [](const Node& v) { return gelu_composite(v * normal_probability(v), {v}); });
}

Node tanh_gelu(const Node& x) {
  return float_function(x, [](const Node& v) {
    return tanh_gelu_composite(gated(v, odd_cubic(v, gelu_linear, gelu_cubic)), {v});
  });
}

Node quick_gelu(const Node& x) {
  return float_function(x, [](const Node& v) { return v * sigmoid(v * number(1.702)); });
}

Node unit_softplus(const Node& x) { return softplus(x, number(1)); }

Node mish(const Node& x) {
  return float_function(x,
                        [](const Node& v) { return mish_composite(v * tanh_of_softplus(v), {v}); });
}

Node softsign(const Node& x) {
  return float_function(x, [](const Node& v) { return v / (number(1) + abs(v)); });
}

}  // namespace tg::ops
