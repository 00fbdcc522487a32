// The operations of networks.
#include "ops/networks.h"

#include <cfloat>
#include <cmath>

#include "api/boundary.h"
#include "ops/normalization.h"
#include "train/networks.h"

using namespace tg;
using namespace tg::api;

namespace {

void check_eps(double eps) {
  if (!std::isfinite(eps) || eps < 0) {
    fail(Code::Argument, "eps must be finite and not negative, not ", eps);
  }
}

}  // namespace

tg_tensor* tg_dropout(tg_tensor* x, double p) {
  return make<tg_tensor>("dropout", [&] { return dropout(get(x), p); });
}

tg_tensor* tg_conv2d(tg_tensor* x, tg_tensor* weight, tg_tensor* bias, const char* options) {
  const auto build = [&](const auto&... in) { return ops::conv2d(in..., options); };
  return operation("conv2d", build, x, weight, maybe(bias));
}

tg_tensor* tg_conv_transpose2d(tg_tensor* x, tg_tensor* weight, tg_tensor* bias,
                               const char* options) {
  const auto build = [&](const auto&... in) { return ops::conv_transpose2d(in..., options); };
  return operation("conv_transpose2d", build, x, weight, maybe(bias));
}

tg_tensor* tg_max_pool2d(tg_tensor* x, const int64_t* window, size_t count, const char* options) {
  const auto build = [&](const Node& node) {
    return ops::max_pool2d(node, integers_of(window, count, "window"), options);
  };
  return operation("max_pool2d", build, x);
}

tg_tensor* tg_layernorm(tg_tensor* x, const int64_t* axes, size_t count, tg_tensor* weight,
                        tg_tensor* bias, double eps) {
  const auto build = [&](const Node& input, const auto&... rest) {
    check_eps(eps);
    return ops::layernorm(input, axes_of(axes, count), rest...);
  };
  return operation("layernorm", build, x, maybe(weight), maybe(bias), eps);
}

tg_tensor* tg_rmsnorm(tg_tensor* x, tg_tensor* weight, double eps) {
  const auto build = [&](const auto&... in) {
    check_eps(eps);
    return ops::rmsnorm(in...);
  };
  return operation("rmsnorm", build, x, maybe(weight), eps);
}

tg_tensor* tg_groupnorm(tg_tensor* x, int64_t groups, tg_tensor* weight, tg_tensor* bias,
                        double eps) {
  const auto build = [&](const Node& input, const auto&... rest) {
    check_eps(eps);
    return ops::groupnorm(input, groups, rest...);
  };
  return operation("groupnorm", build, x, maybe(weight), maybe(bias), eps);
}

tg_tensor* tg_batchnorm(tg_tensor* x, tg_tensor* weight, tg_tensor* bias, tg_tensor* mean,
                        tg_tensor* invstd, const int64_t* axes, size_t count) {
  const auto build = [&](const auto&... in) {
    return ops::batchnorm(in..., integers_of(axes, count, "list of axes"));
  };
  return operation("batchnorm", build, x, maybe(weight), maybe(bias), mean, invstd);
}

tg_tensor* tg_batchnorm_running(tg_tensor* x, tg_tensor* weight, tg_tensor* bias, tg_tensor* mean,
                                tg_tensor* variance, tg_tensor* batches, const char* options) {
  return make<tg_tensor>("batchnorm_running", [&] {
    const TensorPtr input = get(x);
    const Options parsed(options, {"eps", "momentum"});
    return batchnorm_running(input, {get_optional(weight), get_optional(bias), get_optional(mean),
                                     get_optional(variance), get_optional(batches),
                                     parsed.number("eps", default_eps, 0, DBL_MAX),
                                     parsed.number("momentum", default_momentum, 0, 1)});
  });
}

tg_tensor* tg_cross_entropy(tg_tensor* logits, tg_tensor* target, const char* options) {
  const auto build = [&](const Node& a, const Node& b) {
    return ops::cross_entropy(a, b, options);
  };
  return operation("cross_entropy", build, logits, target);
}
