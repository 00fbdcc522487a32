// Linear algebra.
#include "ops/algebra.h"

#include "api/boundary.h"

using namespace tg;
using namespace tg::api;

namespace {

using Factor = Node (*)(const Node&, bool);
using Unpack = Nodes (*)(const Node&, const Node&);

tg_error* factorize(const char* name, Factor factor, Unpack unpack, tg_tensor* x, bool full,
                    std::initializer_list<tg_tensor**> results) {
  return attempt(name, [&] {
    hand_out_each(results, [&] {
      Node input;
      const TensorPtr packed = tg::apply({get(x)}, [&](std::span<const Node> nodes) {
        input = nodes[0];
        return factor(input, full);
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
  return factorize("qr", ops::packed_qr, ops::unpack_qr, x, full, {q, r});
}

tg_error* tg_svd(tg_tensor* x, bool full, tg_tensor** u, tg_tensor** s, tg_tensor** vh) {
  return factorize("svd", ops::packed_svd, ops::unpack_svd, x, full, {u, s, vh});
}

tg_tensor* tg_newton_schulz(tg_tensor* x, int64_t steps, const double* coefficients, size_t count,
                            double eps) {
  return make<tg_tensor>("newton_schulz", [&] {
    Tensors operands = operands_of({x, eps});
    const Device device = operands[0]->device();
    ops::check_newton_schulz(steps, count);
    for (const double coefficient : array_of(coefficients, count, "coefficients")) {
      operands.push_back(Tensor::make(device.context, weak_float(coefficient, device.index)));
    }
    return tg::apply(operands, [&](std::span<const Node> nodes) {
      return ops::newton_schulz(nodes[0], steps, nodes.subspan(2), nodes[1]);
    });
  });
}
