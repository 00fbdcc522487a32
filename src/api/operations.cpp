// Elementwise operations, reductions and the operations of networks.
#include "api/boundary.h"
#include "ops/ops.h"

using namespace tg;
using namespace tg::api;

namespace {

using Reduction = Node (*)(const Node&, const ops::Axes&, bool);

tg_tensor* reduce(const char* name, Reduction reduction, tg_tensor* x, const int64_t* axes,
                  size_t count, bool keepdim) {
  const auto build = [&](const Node& node) {
    if (axes == nullptr) return reduction(node, std::nullopt, keepdim);
    return reduction(node, integers_of(axes, count, "list of axes"), keepdim);
  };
  return operation(name, build, x);
}

}  // namespace

tg_tensor* tg_add(tg_tensor* a, tg_tensor* b) { return operation("add", ops::add, a, b); }
tg_tensor* tg_sub(tg_tensor* a, tg_tensor* b) { return operation("sub", ops::sub, a, b); }
tg_tensor* tg_mul(tg_tensor* a, tg_tensor* b) { return operation("mul", ops::mul, a, b); }
tg_tensor* tg_div(tg_tensor* a, tg_tensor* b) { return operation("div", ops::div, a, b); }
tg_tensor* tg_floor_div(tg_tensor* a, tg_tensor* b) {
  return operation("floor_div", ops::floor_div, a, b);
}
tg_tensor* tg_maximum(tg_tensor* a, tg_tensor* b) {
  return operation("maximum", ops::maximum, a, b);
}
tg_tensor* tg_minimum(tg_tensor* a, tg_tensor* b) {
  return operation("minimum", ops::minimum, a, b);
}
tg_tensor* tg_eq(tg_tensor* a, tg_tensor* b) { return operation("eq", ops::eq, a, b); }
tg_tensor* tg_ne(tg_tensor* a, tg_tensor* b) { return operation("ne", ops::ne, a, b); }
tg_tensor* tg_lt(tg_tensor* a, tg_tensor* b) { return operation("lt", ops::lt, a, b); }
tg_tensor* tg_le(tg_tensor* a, tg_tensor* b) { return operation("le", ops::le, a, b); }
tg_tensor* tg_gt(tg_tensor* a, tg_tensor* b) { return operation("gt", ops::gt, a, b); }
tg_tensor* tg_ge(tg_tensor* a, tg_tensor* b) { return operation("ge", ops::ge, a, b); }
tg_tensor* tg_matmul(tg_tensor* a, tg_tensor* b) { return operation("matmul", ops::matmul, a, b); }

tg_tensor* tg_neg(tg_tensor* x) { return operation("neg", ops::neg, x); }
tg_tensor* tg_exp(tg_tensor* x) { return operation("exp", ops::exp, x); }
tg_tensor* tg_log(tg_tensor* x) { return operation("log", ops::log, x); }
tg_tensor* tg_sqrt(tg_tensor* x) { return operation("sqrt", ops::sqrt, x); }
tg_tensor* tg_relu(tg_tensor* x) { return operation("relu", ops::relu, x); }
tg_tensor* tg_detach(tg_tensor* x) { return operation("detach", ops::detach, x); }

tg_tensor* tg_where(tg_tensor* condition, tg_tensor* a, tg_tensor* b) {
  return operation("where", ops::where, condition, a, b);
}

tg_tensor* tg_cast(tg_tensor* x, tg_dtype dtype) {
  return operation("cast", [&](const Node& node) { return ops::cast(node, dtype_of(dtype)); }, x);
}

tg_tensor* tg_sum(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim) {
  return reduce("sum", ops::sum, x, axes, count, keepdim);
}

tg_tensor* tg_mean(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim) {
  return reduce("mean", ops::mean, x, axes, count, keepdim);
}

tg_tensor* tg_max(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim) {
  return reduce("max", ops::max, x, axes, count, keepdim);
}

tg_tensor* tg_min(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim) {
  return reduce("min", ops::min, x, axes, count, keepdim);
}

tg_tensor* tg_softmax(tg_tensor* x, int axis) {
  return operation("softmax", [&](const Node& node) { return ops::softmax(node, axis); }, x);
}

tg_tensor* tg_log_softmax(tg_tensor* x, int axis) {
  return operation(
      "log_softmax", [&](const Node& node) { return ops::log_softmax(node, axis); }, x);
}

tg_tensor* tg_argmax(tg_tensor* x, int axis, bool keepdim) {
  return operation("argmax", [&](const Node& node) { return ops::argmax(node, axis, keepdim); }, x);
}

tg_tensor* tg_linear(tg_tensor* x, tg_tensor* weight, tg_tensor* bias) {
  return make<tg_tensor>("linear", [&] {
    return tg::apply({get(x), get(weight), get_optional(bias)},
                     [](std::span<const Node> in) { return ops::linear(in[0], in[1], in[2]); });
  });
}

tg_tensor* tg_conv2d(tg_tensor* x, tg_tensor* weight, tg_tensor* bias, const char* options) {
  return make<tg_tensor>("conv2d", [&] {
    return tg::apply({get(x), get(weight), get_optional(bias)}, [&](std::span<const Node> in) {
      return ops::conv2d(in[0], in[1], in[2], options);
    });
  });
}

tg_tensor* tg_max_pool2d(tg_tensor* x, const int64_t* window, size_t count, const char* options) {
  const auto build = [&](const Node& node) {
    return ops::max_pool2d(node, integers_of(window, count, "window"), options);
  };
  return operation("max_pool2d", build, x);
}

tg_tensor* tg_cross_entropy(tg_tensor* logits, tg_tensor* target, const char* options) {
  const auto build = [&](const Node& a, const Node& b) {
    return ops::cross_entropy(a, b, options);
  };
  return operation("cross_entropy", build, logits, target);
}
