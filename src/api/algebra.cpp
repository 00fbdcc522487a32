// Linear algebra.
#include "api/boundary.h"
#include "ops/ops.h"

using namespace tg;
using namespace tg::api;

tg_tensor* tg_matmul(tg_tensor* a, tg_tensor* b) { return operation("matmul", ops::matmul, a, b); }

tg_tensor* tg_linear(tg_tensor* x, tg_tensor* weight, tg_tensor* bias) {
  return make<tg_tensor>("linear", [&] {
    return tg::apply({get(x), get(weight), get_optional(bias)},
                     [](std::span<const Node> in) { return ops::linear(in[0], in[1], in[2]); });
  });
}
