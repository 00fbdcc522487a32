// Optimizers.
#include "api/boundary.h"
#include "train/clipping.h"
#include "train/update_rules.h"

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

tg_optimizer* tg_adamw(tg_tensor* const* parameters, size_t count, double learning_rate,
                       const char* options) {
  return optimizer_by("adamw", adamw_rule, parameters, count, learning_rate, options);
}

tg_optimizer* tg_lamb(tg_tensor* const* parameters, size_t count, double learning_rate,
                      const char* options) {
  return optimizer_by("lamb", lamb_rule, parameters, count, learning_rate, options);
}

tg_optimizer* tg_lars(tg_tensor* const* parameters, size_t count, double learning_rate,
                      const char* options) {
  return optimizer_by("lars", lars_rule, parameters, count, learning_rate, options);
}

tg_optimizer* tg_muon(tg_tensor* const* parameters, size_t count, double learning_rate,
                      const char* options) {
  return optimizer_by("muon", muon_rule, parameters, count, learning_rate, options);
}

tg_optimizer* tg_optimizer_group(tg_optimizer* const* optimizers, size_t count) {
  return make<tg_optimizer>("optimizer_group", [&] {
    std::vector<std::shared_ptr<Optimizer>> members;
    for (tg_optimizer* member : array_of(optimizers, count, "optimizers")) {
      members.push_back(get(member));
    }
    return std::make_shared<Optimizer>(members);
  });
}

tg_tensor* tg_clip_grad_norm(tg_tensor* const* parameters, size_t count, double max_norm) {
  return make<tg_tensor>("clip_grad_norm", [&] {
    return clip_gradient_norm(tensors_of(parameters, count), max_norm);
  });
}

tg_error* tg_clip_grad_value(tg_tensor* const* parameters, size_t count, double limit) {
  return attempt("clip_grad_value",
                 [&] { clip_gradient_values(tensors_of(parameters, count), limit); });
}

tg_error* tg_optimizer_zero_grad(tg_optimizer* optimizer) {
  return attempt("optimizer_zero_grad", [&] { get(optimizer)->zero_grad(); });
}

tg_error* tg_optimizer_step(tg_optimizer* optimizer) {
  return attempt("optimizer_step", [&] { get(optimizer)->step(); });
}

tg_dict* tg_optimizer_schedule_step(tg_optimizer* optimizer) {
  return make<tg_dict>("optimizer_schedule_step",
                       [&] { return dict_of(get(optimizer)->schedule_step()); });
}

tg_tensor* tg_optimizer_learning_rate(tg_optimizer* optimizer) {
  return make<tg_tensor>("optimizer_learning_rate",
                         [&] { return get(optimizer)->learning_rate(); });
}

tg_dict* tg_optimizer_state(tg_optimizer* optimizer) {
  return make<tg_dict>("optimizer_state", [&] { return dict_of(get(optimizer)->state()); });
}
