// Activations, softmax and dropout.
#include "format/onnx/operators/operands.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::onnx {

namespace {

using namespace ops;

Results leaky(const Call& call) {
  return leaky_relu(call.input(0), coefficient(call, "alpha", 0.01));
}

Node parametric_relu(const Node& x, const Node& slope) {
  require_broadcast(slope.shape(), "the slope", x.shape(), "the input");
  return where(gt(x, integer(0)), x, x * slope);
}

Results thresholded(const Call& call) {
  const Node& x = call.input(0);
  return prim::keep_where(gt(x, coefficient(call, "alpha", 1)), x);
}

template <Node (*Build)(const Node&, const Node&)>
Results with_alpha(const Call& call) {
  return Build(call.input(0), coefficient(call, "alpha", 1));
}

Results scaled_elu(const Call& call) {
  return selu(call.input(0), coefficient(call, "alpha", 1.67326319217681884765625),
              coefficient(call, "gamma", 1.05070102214813232421875));
}

Results gaussian(const Call& call) {
  return (call.choice("approximate", {"none", "tanh"}) == 0 ? gelu : tanh_gelu)(call.input(0));
}

Results hard_sigmoid(const Call& call) {
  return hardsigmoid(call.input(0), coefficient(call, "alpha", 0.2),
                     coefficient(call, "beta", 0.5));
}

Node swish(const Node& x, const Node& alpha) {
  return alpha == number(1) ? silu(x) : x * sigmoid(x * alpha);
}

Results quick_gaussian(const Call& call) {
  return swish(call.input(0), coefficient(call, "alpha", 1.702));
}

template <Node (*Activate)(const Node&)>
Results after_bias(const Call& call) {
  return Activate(call.has_input(1) ? call.input(0) + call.input(1) : call.input(0));
}

Results shrunk(const Call& call) {
  const Node& x = call.input(0);
  const Node bias = coefficient(call, "bias", 0);
  const Node reach = coefficient(call, "lambd", 0.5);
  return cast(where(lt(x, neg(reach)), x + bias, where(gt(x, reach), x - bias, number(0))),
              x.dtype());
}

Node hardmax(const Node& x, int axis) {
  if (numel(x.shape()) == 0) return x;
  return cast(eq(counting(x.dim(axis), axis, x.rank()), argmax(x, axis, true)), x.dtype());
}

// Before opset 13 these take the axis and all that follow it as one.
Node over_rows(const Call& call, Node (*build)(const Node&, int)) {
  const Node& x = call.input(0);
  if (call.opset() >= 13) return build(x, call.axis("axis", -1, x.rank()));
  const int axis = call.axis("axis", 1, x.rank());
  return prim::reshape(build(flatten(x, axis, -1), axis), x.shape());
}

template <Node (*Build)(const Node&, int)>
Results row_function(const Call& call) {
  return over_rows(call, Build);
}

Results dropout(const Call& call) {
  const Node& x = call.input(0);
  const bool training = call.has_input(2) && call.known_int(2) != 0;
  if (training && (!call.has_input(1) || call.known_float(1) != 0)) {
    fail(Code::Unsupported,
         "training_mode is not supported, since a graph draws no random numbers");
  }
  return Nodes{x, cast(prim::trues(x.shape()), call.opset() >= 10 ? DType::Bool : x.dtype())};
}

constexpr Operator operators[] = {
    {"Celu", 12, with_alpha<celu>},
    {"Dropout", 7, dropout, known(1, 2)},
    {"Elu", 6, with_alpha<elu>},
    {"Gelu", 20, gaussian},
    {"HardSigmoid", 6, hard_sigmoid},
    {"HardSwish", 14, unary<hardswish>},
    {"Hardmax", 1, row_function<hardmax>},
    {"LeakyRelu", 6, leaky},
    {"LogSoftmax", 1, row_function<log_softmax>},
    {"Mish", 18, unary<mish>},
    {"PRelu", 7, binary<parametric_relu>},
    {"Relu", 6, unary<relu>},
    {"Selu", 6, scaled_elu},
    {"Shrink", 9, shrunk},
    {"Sigmoid", 6, unary<sigmoid>},
    {"Softmax", 1, row_function<softmax>},
    {"Softplus", 1, unary<unit_softplus>},
    {"Softsign", 1, unary<softsign>},
    {"Swish", 24, with_alpha<swish>},
    {"ThresholdedRelu", 10, thresholded},
    {"com.microsoft.BiasGelu", 1, after_bias<gelu>},
    {"com.microsoft.FastGelu", 1, after_bias<tanh_gelu>},
    {"com.microsoft.Gelu", 1, unary<gelu>},
    {"com.microsoft.QuickGelu", 1, quick_gaussian},
};
const OperatorTable table(operators);

}  // namespace

}  // namespace tg::onnx
