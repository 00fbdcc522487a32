// Functions of one element, and activations.
#include "api/boundary.h"
#include "ops/ops.h"

using namespace tg;
using namespace tg::api;

tg_tensor* tg_abs(tg_tensor* x) { return operation("abs", ops::abs, x); }
tg_tensor* tg_sign(tg_tensor* x) { return operation("sign", ops::sign, x); }
tg_tensor* tg_square(tg_tensor* x) { return operation("square", ops::square, x); }
tg_tensor* tg_sqrt(tg_tensor* x) { return operation("sqrt", ops::sqrt, x); }
tg_tensor* tg_rsqrt(tg_tensor* x) { return operation("rsqrt", ops::rsqrt, x); }
tg_tensor* tg_reciprocal(tg_tensor* x) { return operation("reciprocal", ops::reciprocal, x); }
tg_tensor* tg_exp(tg_tensor* x) { return operation("exp", ops::exp, x); }
tg_tensor* tg_exp2(tg_tensor* x) { return operation("exp2", ops::exp2, x); }
tg_tensor* tg_expm1(tg_tensor* x) { return operation("expm1", ops::expm1, x); }
tg_tensor* tg_log(tg_tensor* x) { return operation("log", ops::log, x); }
tg_tensor* tg_log2(tg_tensor* x) { return operation("log2", ops::log2, x); }
tg_tensor* tg_log10(tg_tensor* x) { return operation("log10", ops::log10, x); }
tg_tensor* tg_log1p(tg_tensor* x) { return operation("log1p", ops::log1p, x); }
tg_tensor* tg_sin(tg_tensor* x) { return operation("sin", ops::sin, x); }
tg_tensor* tg_cos(tg_tensor* x) { return operation("cos", ops::cos, x); }
tg_tensor* tg_tan(tg_tensor* x) { return operation("tan", ops::tan, x); }
tg_tensor* tg_asin(tg_tensor* x) { return operation("asin", ops::asin, x); }
tg_tensor* tg_acos(tg_tensor* x) { return operation("acos", ops::acos, x); }
tg_tensor* tg_atan(tg_tensor* x) { return operation("atan", ops::atan, x); }
tg_tensor* tg_sinh(tg_tensor* x) { return operation("sinh", ops::sinh, x); }
tg_tensor* tg_cosh(tg_tensor* x) { return operation("cosh", ops::cosh, x); }
tg_tensor* tg_tanh(tg_tensor* x) { return operation("tanh", ops::tanh, x); }
tg_tensor* tg_asinh(tg_tensor* x) { return operation("asinh", ops::asinh, x); }
tg_tensor* tg_acosh(tg_tensor* x) { return operation("acosh", ops::acosh, x); }
tg_tensor* tg_atanh(tg_tensor* x) { return operation("atanh", ops::atanh, x); }
tg_tensor* tg_erf(tg_tensor* x) { return operation("erf", ops::erf, x); }
tg_tensor* tg_floor(tg_tensor* x) { return operation("floor", ops::floor, x); }
tg_tensor* tg_ceil(tg_tensor* x) { return operation("ceil", ops::ceil, x); }
tg_tensor* tg_round(tg_tensor* x) { return operation("round", ops::round, x); }
tg_tensor* tg_trunc(tg_tensor* x) { return operation("trunc", ops::trunc, x); }
tg_tensor* tg_isnan(tg_tensor* x) { return operation("isnan", ops::isnan, x); }
tg_tensor* tg_isinf(tg_tensor* x) { return operation("isinf", ops::isinf, x); }
tg_tensor* tg_isposinf(tg_tensor* x) { return operation("isposinf", ops::isposinf, x); }
tg_tensor* tg_isneginf(tg_tensor* x) { return operation("isneginf", ops::isneginf, x); }
tg_tensor* tg_isfinite(tg_tensor* x) { return operation("isfinite", ops::isfinite, x); }

tg_tensor* tg_relu(tg_tensor* x) { return operation("relu", ops::relu, x); }
tg_tensor* tg_relu6(tg_tensor* x) { return operation("relu6", ops::relu6, x); }
tg_tensor* tg_quick_gelu(tg_tensor* x) { return operation("quick_gelu", ops::quick_gelu, x); }
tg_tensor* tg_sigmoid(tg_tensor* x) { return operation("sigmoid", ops::sigmoid, x); }
tg_tensor* tg_logsigmoid(tg_tensor* x) { return operation("logsigmoid", ops::logsigmoid, x); }
tg_tensor* tg_silu(tg_tensor* x) { return operation("silu", ops::silu, x); }
tg_tensor* tg_hardswish(tg_tensor* x) { return operation("hardswish", ops::hardswish, x); }
tg_tensor* tg_mish(tg_tensor* x) { return operation("mish", ops::mish, x); }
tg_tensor* tg_softsign(tg_tensor* x) { return operation("softsign", ops::softsign, x); }

tg_tensor* tg_leaky_relu(tg_tensor* x, double slope) {
  return operation("leaky_relu", ops::leaky_relu, x, slope);
}

tg_tensor* tg_elu(tg_tensor* x, double alpha) { return operation("elu", ops::elu, x, alpha); }

tg_tensor* tg_celu(tg_tensor* x, double alpha) {
  const auto build = [&](const Node& input, const Node& scale) {
    if (alpha == 0) fail(Code::Argument, "alpha must not be 0");
    return ops::celu(input, scale);
  };
  return operation("celu", build, x, alpha);
}

tg_tensor* tg_selu(tg_tensor* x, double alpha, double gamma) {
  return operation("selu", ops::selu, x, alpha, gamma);
}

tg_tensor* tg_gelu(tg_tensor* x, const char* options) {
  const auto build = [&](const Node& input) {
    const bool exact =
        Options(options, {"approximate"}).choice("approximate", {"none", "tanh"}) == 0;
    return exact ? ops::gelu(input) : ops::tanh_gelu(input);
  };
  return operation("gelu", build, x);
}

tg_tensor* tg_hardsigmoid(tg_tensor* x, double alpha, double beta) {
  return operation("hardsigmoid", ops::hardsigmoid, x, alpha, beta);
}

tg_tensor* tg_hardtanh(tg_tensor* x, double low, double high) {
  const auto build = [&](const Node& input, const Node& least, const Node& most) {
    if (!(low <= high)) {
      fail(Code::Argument, "the bounds ", low, " and ", high, " are out of order");
    }
    return ops::hardtanh(input, least, most);
  };
  return operation("hardtanh", build, x, low, high);
}

tg_tensor* tg_softplus(tg_tensor* x, double beta) {
  const auto build = [&](const Node& input, const Node& sharpness) {
    if (beta == 0) fail(Code::Argument, "beta must not be 0");
    return ops::softplus(input, sharpness);
  };
  return operation("softplus", build, x, beta);
}
