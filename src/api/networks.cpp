// The operations of networks.

#include <cfloat>
#include <cmath>

#include "api/boundary.h"
#include "ops/convolution.h"
#include "ops/interpolate.h"
#include "ops/normalization.h"
#include "ops/pooling.h"
#include "train/networks.h"

using namespace tg;
using namespace tg::api;

namespace {

void check_eps(double eps) {
  if (!std::isfinite(eps) || eps < 0) {
    fail(Code::Argument, "eps must be finite and not negative, not ", eps);
  }
}

// For an operation of x, a list of sizes and options.
tg_tensor* with_sizes(const char* name, Node (*build)(const Node&, const Ints&, const char*),
                      tg_tensor* x, const int64_t* sizes, size_t count, const char* options) {
  const auto checked = [&](const Node& node) {
    return build(node, integers_of(sizes, count, "list of sizes"), options);
  };
  return operation(name, checked, x);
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
  return with_sizes("max_pool2d", ops::max_pool2d, x, window, count, options);
}

tg_tensor* tg_max_pool2d_indices(tg_tensor* x, const int64_t* window, size_t count,
                                 const char* options) {
  return with_sizes("max_pool2d_indices", ops::max_pool2d_indices, x, window, count, options);
}

tg_tensor* tg_avg_pool2d(tg_tensor* x, const int64_t* window, size_t count, const char* options) {
  return with_sizes("avg_pool2d", ops::avg_pool2d, x, window, count, options);
}

tg_tensor* tg_interpolate(tg_tensor* x, const int64_t* sizes, size_t count, const char* options) {
  return with_sizes("interpolate", ops::interpolate, x, sizes, count, options);
}

tg_tensor* tg_max_unpool2d(tg_tensor* x, tg_tensor* indices, const int64_t* window, size_t count,
                           const char* options) {
  const auto build = [&](const auto&... in) {
    return ops::max_unpool2d(in..., integers_of(window, count, "window"), options);
  };
  return operation("max_unpool2d", build, x, indices);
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

tg_tensor* tg_scaled_dot_product_attention(tg_tensor* query, tg_tensor* key, tg_tensor* value,
                                           tg_tensor* mask, const char* options) {
  return make<tg_tensor>("scaled_dot_product_attention", [&] {
    const Tensors in = operands_of({query, key, value, maybe(mask)});
    return attention(in[0], in[1], in[2], in[3], options);
  });
}

tg_error* tg_lstm_cell(tg_tensor* x, tg_tensor* h, tg_tensor* c, tg_tensor* weight_ih,
                       tg_tensor* weight_hh, tg_tensor* bias_ih, tg_tensor* bias_hh,
                       tg_tensor** next_h, tg_tensor** next_c) {
  return attempt("lstm_cell", [&] {
    hand_out_each({next_h, next_c}, [&] {
      const Tensors in = operands_of(
          {x, maybe(h), maybe(c), weight_ih, weight_hh, maybe(bias_ih), maybe(bias_hh)});
      return lstm_cell(in[0], in[1], in[2], {in[3], in[4], in[5], in[6]});
    });
  });
}
