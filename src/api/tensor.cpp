// Asking, reading and writing tensors.
#include "api/boundary.h"
#include "ir/variable.h"
#include "ops/ops.h"
#include "runtime/access.h"
#include "runtime/assign.h"

using namespace tg;
using namespace tg::api;

namespace {

constexpr int64_t changing_size = -2;

int64_t size_now(const TensorPtr& tensor, const Sym& size) {
  if (size.is_constant()) return size.constant();
  return tensor->value()->traced ? changing_size : known_value(size).value_or(changing_size);
}

Sym dim_of(const TensorPtr& tensor, int axis) {
  const Shape shape = tensor->type().shape;
  if (shape.empty()) fail(Code::Shape, "a tensor of shape () has no axis ", axis);
  return shape[ops::resolve_axis(axis, static_cast<int>(shape.size()))];
}

TensorPtr size_tensor(const TensorPtr& like, const Sym& size) {
  return Tensor::make(like->context(), weak_integer(size, like->device_index()));
}

}  // namespace

int tg_ndim(tg_tensor* x) {
  return ask(-1, [&] { return static_cast<int>(get(x)->type().shape.size()); });
}

int64_t tg_dim(tg_tensor* x, int axis) {
  return ask<int64_t>(-1, [&] { return size_now(get(x), dim_of(get(x), axis)); });
}

int64_t tg_numel(tg_tensor* x) {
  return ask<int64_t>(-1, [&] { return size_now(get(x), numel(get(x)->type().shape)); });
}

tg_tensor* tg_dim_sym(tg_tensor* x, int axis) {
  return make<tg_tensor>("dim_sym", [&] { return size_tensor(get(x), dim_of(get(x), axis)); });
}

tg_dict* tg_variables(tg_tensor* x) {
  return make<tg_dict>("variables", [&] {
    const TensorPtr tensor = get(x);
    const ValuePtr value = tensor->value();
    NamedTensors found;
    for (const Node& variable :
         variables_of(value->size ? Shape{*value->size} : value->type.shape)) {
      found.names.push_back(variable.name());
      found.tensors.push_back(size_tensor(tensor, Sym(variable)));
    }
    return dict_of(found);
  });
}

tg_dtype tg_dtype_of(tg_tensor* x) {
  return ask(TG_NO_DTYPE, [&] { return static_cast<tg_dtype>(get(x)->type().visible_dtype()); });
}

size_t tg_dtype_size(tg_dtype dtype) {
  return ask<size_t>(0, [&] { return size_of(dtype_of(dtype)); });
}

bool tg_is_realized(tg_tensor* x) {
  return ask(false, [&] { return is_realized(get(x)); });
}

bool tg_is_view(tg_tensor* x) {
  return ask(false, [&] { return get(x)->is_view(); });
}

bool tg_is_contiguous(tg_tensor* x) {
  return ask(false, [&] { return get(x)->layout().is_contiguous(); });
}

tg_error* tg_data_pointer(tg_tensor* x, void** pointer) {
  if (pointer != nullptr) *pointer = nullptr;
  return attempt("data_pointer", [&] {
    const TensorPtr tensor = get(x);
    void** result = not_null(pointer, "place for the pointer");
    *result = data_pointer(tensor);
  });
}

tg_error* tg_mark_changed(tg_tensor* x) {
  return attempt("mark_changed", [&] { mark_changed(get(x)); });
}

tg_error* tg_realize(tg_tensor* const* tensors, size_t count) {
  return tg_realize_cancellable(tensors, count, nullptr);
}

tg_error* tg_realize_cancellable(tg_tensor* const* tensors, size_t count, tg_token* token) {
  return attempt("realize", [&] {
    const Tensors all = tensors_of(tensors, count);
    realize(all, get_optional(token).get());
  });
}

tg_error* tg_read(tg_tensor* x, void* out, size_t nbytes) {
  return attempt("read", [&] { read(get(x), static_cast<std::byte*>(out), nbytes); });
}

tg_error* tg_item(tg_tensor* x, double* value) {
  return attempt("item", [&] {
    const TensorPtr tensor = get(x);
    double* result = not_null(value, "place for the value");
    *result = item(tensor);
  });
}

tg_error* tg_assign(tg_tensor* target, tg_tensor* value) {
  return attempt("assign", [&] {
    const Tensors both = {get(target), get(value)};
    common_device(both);
    assign(both[0], both[1]->value());
  });
}
