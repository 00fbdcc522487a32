// Views, and operations that move elements. `Size` is int64_t, or a tensor for the _sym twins.
#include <cmath>

#include "api/boundary.h"
#include "ops/ops.h"
#include "runtime/create.h"

using namespace tg;
using namespace tg::api;

namespace {

template <class Build>
tg_tensor* view(const char* name, tg_tensor* x, const Build& build) {
  return make<tg_tensor>(name, [&] {
    return apply_view(get(x), [&](std::span<const Node> nodes) { return build(nodes[0]); });
  });
}

template <class Size>
tg_tensor* reshape(tg_tensor* x, const Size* shape, size_t ndim) {
  return view("reshape", x,
              [&](const Node& node) { return ops::reshape(node, sizes_of(shape, ndim)); });
}

template <class Size>
tg_tensor* expand(tg_tensor* x, const Size* shape, size_t ndim) {
  return view("expand", x,
              [&](const Node& node) { return ops::expand(node, sizes_of(shape, ndim)); });
}

template <class Size>
tg_tensor* slice(tg_tensor* x, int axis, Size start, Size stop, int64_t step) {
  return view("slice", x, [&](const Node& node) {
    const Size ends[] = {start, stop};
    const Shape bounds = sizes_of(ends, 2);
    return ops::slice(node, axis, bounds[0], bounds[1], step);
  });
}

template <class Size>
tg_tensor* pad(tg_tensor* x, const Size* padding, size_t count, double value, const char* options) {
  return make<tg_tensor>("pad", [&] {
    const TensorPtr tensor = get(x);
    const Shape amounts = sizes_of(padding, count, "padding");
    const Options none(options, {});
    // Zero, by far the commonest, is compiled in. Any other value is an argument.
    const bool zero = value == 0 && !std::signbit(value);
    const TensorPtr filler =
        zero ? nullptr : Tensor::make(tensor->context(), weak_float(value, tensor->device_index()));
    return tg::apply({tensor, filler}, [&](std::span<const Node> nodes) {
      return ops::pad(nodes[0], amounts, zero ? ops::number(0) : nodes[1]);
    });
  });
}

}  // namespace

tg_tensor* tg_reshape(tg_tensor* x, const int64_t* shape, size_t ndim) {
  return reshape(x, shape, ndim);
}

tg_tensor* tg_reshape_sym(tg_tensor* x, tg_tensor* const* shape, size_t ndim) {
  return reshape(x, shape, ndim);
}

tg_tensor* tg_flatten(tg_tensor* x, int first, int last) {
  return view("flatten", x, [&](const Node& node) { return ops::flatten(node, first, last); });
}

tg_tensor* tg_permute(tg_tensor* x, const int64_t* order, size_t ndim) {
  return view("permute", x, [&](const Node& node) {
    return ops::permute(node, integers_of(order, ndim, "order"));
  });
}

tg_tensor* tg_transpose(tg_tensor* x, int a, int b) {
  return view("transpose", x, [&](const Node& node) { return ops::transpose(node, a, b); });
}

tg_tensor* tg_expand(tg_tensor* x, const int64_t* shape, size_t ndim) {
  return expand(x, shape, ndim);
}

tg_tensor* tg_expand_sym(tg_tensor* x, tg_tensor* const* shape, size_t ndim) {
  return expand(x, shape, ndim);
}

tg_tensor* tg_slice(tg_tensor* x, int axis, int64_t start, int64_t stop, int64_t step) {
  return slice(x, axis, start, stop, step);
}

tg_tensor* tg_slice_sym(tg_tensor* x, int axis, tg_tensor* start, tg_tensor* stop, int64_t step) {
  return slice(x, axis, start, stop, step);
}

tg_tensor* tg_pad(tg_tensor* x, const int64_t* padding, size_t count, double value,
                  const char* options) {
  return pad(x, padding, count, value, options);
}

tg_tensor* tg_pad_sym(tg_tensor* x, tg_tensor* const* padding, size_t count, double value,
                      const char* options) {
  return pad(x, padding, count, value, options);
}

tg_tensor* tg_cat(tg_tensor* const* tensors, size_t count, int axis) {
  return make<tg_tensor>("cat", [&] {
    return tg::apply(tensors_of(tensors, count),
                     [&](std::span<const Node> nodes) { return ops::cat(nodes, axis); });
  });
}

tg_tensor* tg_gather(tg_tensor* x, int axis, tg_tensor* index) {
  const auto build = [&](const Node& from, const Node& at) { return ops::gather(from, axis, at); };
  return operation("gather", build, x, index);
}

tg_tensor* tg_contiguous(tg_tensor* x) { return operation("contiguous", ops::contiguous, x); }

tg_tensor* tg_clone(tg_tensor* x) {
  return make<tg_tensor>("clone", [&] {
    const TensorPtr tensor = get(x);
    return copy_to(tensor, tensor->device());
  });
}

tg_tensor* tg_to(tg_tensor* x, tg_device* device) {
  return make<tg_tensor>("to", [&] {
    const TensorPtr tensor = get(x);
    return copy_to(tensor, get(device)->device);
  });
}
