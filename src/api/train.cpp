// Gradients and optimizers.
#include "api/boundary.h"
#include "runtime/autograd.h"

using namespace tg;
using namespace tg::api;

namespace {

tg_optimizer* optimizer_by(const char* name, UpdateRule (*rule)(const char*),
                           tg_tensor* const* parameters, size_t count, double learning_rate,
                           const char* options) {
  return make<tg_optimizer>(name, [&] {
    const Tensors tensors = tensors_of(parameters, count);
    return std::make_shared<Optimizer>(tensors, learning_rate, rule(options));
  });
}

}  // namespace

tg_error* tg_set_requires_grad(tg_tensor* x, bool on) {
  return attempt("set_requires_grad", [&] { get(x)->mark(on); });
}

bool tg_requires_grad(tg_tensor* x) {
  return ask(false, [&] { return get(x)->marked(); });
}

tg_error* tg_gradient(tg_tensor* y, tg_tensor* const* wrt, size_t count, tg_tensor** grads) {
  return attempt("gradient", [&] {
    const std::span results = array_of(grads, count, "gradients");
    hand_out(results, [&] {
      const TensorPtr result = get(y);
      return gradients(result, tensors_of(wrt, count));
    });
  });
}

tg_error* tg_backward(tg_tensor* y) {
  return attempt("backward", [&] { backward(get(y)); });
}

bool tg_has_grad(tg_tensor* x) {
  return ask(false, [&] { return has_gradient(get(x)); });
}

tg_tensor* tg_grad(tg_tensor* x) {
  return make<tg_tensor>("grad", [&] { return stored_gradient(get(x)); });
}

tg_error* tg_set_grad(tg_tensor* x, tg_tensor* gradient) {
  return attempt("set_grad", [&] {
    const TensorPtr tensor = get(x);
    store_gradient(tensor, get_optional(gradient));
  });
}

tg_optimizer* tg_sgd(tg_tensor* const* parameters, size_t count, double learning_rate,
                     const char* options) {
  return optimizer_by("sgd", sgd_rule, parameters, count, learning_rate, options);
}

tg_optimizer* tg_adam(tg_tensor* const* parameters, size_t count, double learning_rate,
                      const char* options) {
  return optimizer_by("adam", adam_rule, parameters, count, learning_rate, options);
}

tg_error* tg_optimizer_zero_grad(tg_optimizer* optimizer) {
  return attempt("optimizer_zero_grad", [&] { get(optimizer)->zero_grad(); });
}

tg_error* tg_optimizer_step(tg_optimizer* optimizer) {
  return attempt("optimizer_step", [&] { get(optimizer)->step(); });
}

tg_tensor* tg_optimizer_learning_rate(tg_optimizer* optimizer) {
  return make<tg_tensor>("optimizer_learning_rate",
                         [&] { return get(optimizer)->learning_rate(); });
}

tg_dict* tg_optimizer_state(tg_optimizer* optimizer) {
  return make<tg_dict>("optimizer_state", [&] { return dict_of(get(optimizer)->state()); });
}
