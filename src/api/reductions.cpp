// Reductions.
#include "api/boundary.h"
#include "ops/ops.h"

using namespace tg;
using namespace tg::api;

namespace {

using Reduction = Node (*)(const Node&, const ops::Axes&, bool);
using Moments = Nodes (*)(const Node&, const ops::Axes&, bool, const Node&);

tg_tensor* reduce(const char* name, Reduction reduction, tg_tensor* x, const int64_t* axes,
                  size_t count, bool keepdim) {
  return operation(
      name, [&](const Node& node) { return reduction(node, axes_of(axes, count), keepdim); }, x);
}

// Both results, as a function of the tensor and the correction.
auto with_mean(Moments moments, const int64_t* axes, size_t count, bool keepdim) {
  return [=](const Node& x, const Node& correction) {
    return moments(x, axes_of(axes, count), keepdim, correction);
  };
}

auto without_mean(Moments moments, const int64_t* axes, size_t count, bool keepdim) {
  return [both = with_mean(moments, axes, count, keepdim)](const Node& x, const Node& correction) {
    return both(x, correction)[0];
  };
}

}  // namespace

tg_tensor* tg_sum(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim) {
  return reduce("sum", ops::sum, x, axes, count, keepdim);
}

tg_tensor* tg_prod(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim) {
  return reduce("prod", ops::prod, x, axes, count, keepdim);
}

tg_tensor* tg_mean(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim) {
  return reduce("mean", ops::mean, x, axes, count, keepdim);
}

tg_tensor* tg_any(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim) {
  return reduce("any", ops::any, x, axes, count, keepdim);
}

tg_tensor* tg_all(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim) {
  return reduce("all", ops::all, x, axes, count, keepdim);
}

tg_tensor* tg_logsumexp(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim) {
  return reduce("logsumexp", ops::logsumexp, x, axes, count, keepdim);
}

tg_tensor* tg_max(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim) {
  return reduce("max", ops::max, x, axes, count, keepdim);
}

tg_tensor* tg_min(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim) {
  return reduce("min", ops::min, x, axes, count, keepdim);
}

tg_tensor* tg_var(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim,
                  double correction) {
  return operation("var", without_mean(ops::var_mean, axes, count, keepdim), x, correction);
}

tg_error* tg_var_mean(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim,
                      double correction, tg_tensor** variance, tg_tensor** mean) {
  return operation("var_mean", {variance, mean}, with_mean(ops::var_mean, axes, count, keepdim), x,
                   correction);
}

tg_tensor* tg_std(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim,
                  double correction) {
  return operation("std", without_mean(ops::std_mean, axes, count, keepdim), x, correction);
}

tg_error* tg_std_mean(tg_tensor* x, const int64_t* axes, size_t count, bool keepdim,
                      double correction, tg_tensor** deviation, tg_tensor** mean) {
  return operation("std_mean", {deviation, mean}, with_mean(ops::std_mean, axes, count, keepdim), x,
                   correction);
}

tg_tensor* tg_argmax(tg_tensor* x, int axis, bool keepdim) {
  return operation("argmax", [&](const Node& node) { return ops::argmax(node, axis, keepdim); }, x);
}

tg_tensor* tg_argmin(tg_tensor* x, int axis, bool keepdim) {
  return operation("argmin", [&](const Node& node) { return ops::argmin(node, axis, keepdim); }, x);
}

tg_tensor* tg_softmax(tg_tensor* x, int axis) {
  return operation("softmax", [&](const Node& node) { return ops::softmax(node, axis); }, x);
}

tg_tensor* tg_log_softmax(tg_tensor* x, int axis) {
  return operation(
      "log_softmax", [&](const Node& node) { return ops::log_softmax(node, axis); }, x);
}

tg_tensor* tg_softmin(tg_tensor* x, int axis) {
  return operation("softmin", [&](const Node& node) { return ops::softmin(node, axis); }, x);
}

tg_tensor* tg_normalize(tg_tensor* x, double p, int axis, double eps) {
  const auto build = [&](const Node& node, const Node& exponent, const Node& least) {
    return ops::normalize(node, p, exponent, axis, least);
  };
  return operation("normalize", build, x, p, eps);
}
