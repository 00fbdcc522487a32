// Optimizers.
#include "api/boundary.h"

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
