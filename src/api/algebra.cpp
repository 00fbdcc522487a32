// Linear algebra.
#include "ops/algebra.h"

#include "api/boundary.h"
#include "runtime/compound.h"
#include "runtime/create.h"

using namespace tg;
using namespace tg::api;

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
  return attempt("qr", [&] { hand_out_each({q, r}, [&] { return qr(get(x), full); }); });
}

tg_error* tg_svd(tg_tensor* x, bool full, tg_tensor** u, tg_tensor** s, tg_tensor** vh) {
  return attempt("svd", [&] { hand_out_each({u, s, vh}, [&] { return svd(get(x), full); }); });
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
