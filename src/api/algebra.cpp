// Linear algebra.
#include "ops/algebra.h"

#include "api/boundary.h"
#include "train/networks.h"

using namespace tg;
using namespace tg::api;

namespace {

// `factor` packs all factors into one tensor. `unpack` takes it and the input's node.
template <class Factor, class Unpack>
tg_error* factorize(const char* name, const Factor& factor, const Unpack& unpack, tg_tensor* x,
                    std::initializer_list<tg_tensor**> results) {
  return attempt(name, [&] {
    hand_out_each(results, [&] {
      Node input;
      const TensorPtr packed = tg::apply({get(x)}, [&](std::span<const Node> nodes) {
        input = nodes[0];
        return factor(input);
      });
      return apply_many({packed},
                        [&](std::span<const Node> nodes) { return unpack(nodes[0], input); });
    });
  });
}

}  // namespace

tg_tensor* tg_matmul(tg_tensor* a, tg_tensor* b) { return operation("matmul", ops::matmul, a, b); }

tg_tensor* tg_dot(tg_tensor* a, tg_tensor* b) { return operation("dot", ops::matmul, a, b); }

tg_tensor* tg_linear(tg_tensor* x, tg_tensor* weight, tg_tensor* bias) {
  return operation("linear", ops::linear, x, weight, maybe(bias));
}

tg_tensor* tg_einsum(const char* formula, tg_tensor* const* operands, size_t count) {
  return make<tg_tensor>("einsum", [&] {
    return tg::apply(tensors_of(operands, count), [&](std::span<const Node> nodes) {
      return ops::einsum(not_null(formula, "formula"), nodes);
    });
  });
}

tg_error* tg_qr(tg_tensor* x, bool full, tg_tensor** q, tg_tensor** r) {
  const auto factor = [&](const Node& input) { return ops::packed_qr(input, full); };
  return factorize("qr", factor, ops::unpack_qr, x, {q, r});
}

tg_error* tg_svd(tg_tensor* x, bool full, tg_tensor** u, tg_tensor** s, tg_tensor** vh) {
  const auto unpack = [&](const auto&... in) { return ops::unpack_svd(in..., full); };
  return factorize("svd", ops::packed_svd, unpack, x, {u, s, vh});
}

tg_tensor* tg_newton_schulz(tg_tensor* x, int64_t steps, const double* coefficients, size_t count,
                            double eps) {
  return make<tg_tensor>("newton_schulz", [&] {
    Tensors operands = operands_of({x, eps});

    ops::check_newton_schulz(steps, count);
    for (const double coefficient : array_of(coefficients, count, "coefficients")) {
      operands.push_back(number_beside(operands[0], coefficient));
    }
    return tg::apply(operands, [&](std::span<const Node> nodes) {
      return ops::newton_schulz(nodes[0], steps, nodes.subspan(2), nodes[1]);
    });
  });
}
