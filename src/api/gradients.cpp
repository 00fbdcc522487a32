// Gradients.
#include "api/boundary.h"
#include "runtime/autograd.h"
#include "runtime/unmarked.h"

using namespace tg;
using namespace tg::api;

tg_error* tg_set_requires_grad(tg_tensor* x, bool on) {
  return attempt("set_requires_grad", [&] {
    const TensorPtr tensor = get(x);
    tensor->mark(on);
    if (!on) decline_gradient(*tensor);
  });
}

bool tg_requires_grad(tg_tensor* x) {
  return ask(false, [&] { return get(x)->marked(); });
}

tg_error* tg_gradient(tg_tensor* y, tg_tensor* const* wrt, size_t count, tg_tensor** grads) {
  return attempt("gradient", [&] {
    const std::span results = array_of(grads, count, "gradients");
    hand_out(results, [&] {
      const TensorPtr result = get(y);
      return gradients(result, nullptr, tensors_of(wrt, count));
    });
  });
}

tg_error* tg_gradient_with(tg_tensor* y, tg_tensor* dy, tg_tensor* const* wrt, size_t count,
                           tg_tensor** grads) {
  return attempt("gradient", [&] {
    const std::span results = array_of(grads, count, "gradients");
    hand_out(results, [&] {
      const Tensors both = {get(y), get(dy)};
      return gradients(both[0], both[1], tensors_of(wrt, count));
    });
  });
}

tg_error* tg_backward(tg_tensor* y) {
  return attempt("backward", [&] { backward(get(y), nullptr, Reach::Marked); });
}

tg_error* tg_backward_with(tg_tensor* y, tg_tensor* dy) {
  return attempt("backward", [&] {
    const TensorPtr result = get(y);
    backward(result, get(dy), Reach::Marked);
  });
}

tg_error* tg_backward_all(tg_tensor* y, tg_tensor* dy) {
  return attempt("backward", [&] {
    const TensorPtr result = get(y);
    backward(result, get_optional(dy), Reach::All);
  });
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
