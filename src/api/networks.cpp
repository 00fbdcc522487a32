// The operations of networks.
#include "ops/networks.h"
#include "api/boundary.h"

using namespace tg;
using namespace tg::api;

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
