// Views. `Size` is int64_t, or a tensor for the _sym twins.
#include "api/boundary.h"
#include "ops/ops.h"
#include "runtime/compound.h"

using namespace tg;
using namespace tg::api;

namespace {

template <class Build>
tg_tensor* view(const char* name, tg_tensor* x, const Build& build) {
  return make<tg_tensor>(name, [&] { return apply_view(get(x), spread<1>(build)); });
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
tg_tensor* shrink(tg_tensor* x, const Size* bounds, size_t count) {
  return view("shrink", x, [&](const Node& node) {
    return ops::shrink(node, sizes_of(bounds, count, "bounds"));
  });
}

// `cut` gets the size of the axis, and gives the bounds of the parts. Any further parts are NULL.
template <class Cut>
tg_error* parts_of(const char* name, tg_tensor* x, int axis, size_t count, tg_tensor** parts,
                   const Cut& cut) {
  return attempt(name, [&] {
    const std::span places = array_of(parts, count, "parts");
    std::ranges::fill(places, nullptr);
    const TensorPtr whole = get(x);
    const Shape shape = whole->type().shape;
    const Shape bounds = cut(shape[ops::resolve_axis(axis, static_cast<int>(shape.size()))]);
    Tensors views = parts_between(whole, axis, bounds);
    hand_out(places.first(views.size()), [&] { return views; });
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

tg_tensor* tg_unflatten(tg_tensor* x, int axis, const int64_t* sizes, size_t count) {
  return view("unflatten", x, [&](const Node& node) {
    return ops::unflatten(node, axis, sizes_of(sizes, count, "list of sizes"));
  });
}

tg_tensor* tg_squeeze(tg_tensor* x, const int64_t* axes, size_t count) {
  return view("squeeze", x,
              [&](const Node& node) { return ops::squeeze(node, axes_of(axes, count)); });
}

tg_tensor* tg_unsqueeze(tg_tensor* x, int axis) {
  return view("unsqueeze", x, [&](const Node& node) { return ops::unsqueeze(node, axis); });
}

tg_tensor* tg_flip(tg_tensor* x, const int64_t* axes, size_t count) {
  return view("flip", x, [&](const Node& node) {
    return ops::flip(node, integers_of(axes, count, "list of axes"));
  });
}

tg_tensor* tg_shrink(tg_tensor* x, const int64_t* bounds, size_t count) {
  return shrink(x, bounds, count);
}

tg_tensor* tg_shrink_sym(tg_tensor* x, tg_tensor* const* bounds, size_t count) {
  return shrink(x, bounds, count);
}

tg_tensor* tg_shrink_to(tg_tensor* x, const int64_t* shape, size_t ndim) {
  return view("shrink_to", x,
              [&](const Node& node) { return ops::shrink_to(node, sizes_of(shape, ndim)); });
}

tg_error* tg_split(tg_tensor* x, int axis, const int64_t* sizes, size_t count, tg_tensor** parts) {
  return parts_of("split", x, axis, count, parts, [&](const Sym& size) {
    return ops::split_bounds(size, array_of(sizes, count, "sizes"));
  });
}

tg_error* tg_chunk(tg_tensor* x, int axis, size_t count, tg_tensor** parts) {
  return parts_of("chunk", x, axis, count, parts, [&](const Sym& size) {
    return ops::chunk_bounds(size, static_cast<int64_t>(count));
  });
}

tg_tensor* tg_unfold(tg_tensor* x, int axis, int64_t size, int64_t step) {
  return view("unfold", x, [&](const Node& node) { return ops::unfold(node, axis, size, step); });
}

tg_tensor* tg_diagonal(tg_tensor* x, int64_t offset, int axis1, int axis2) {
  return view("diagonal", x,
              [&](const Node& node) { return ops::diagonal(node, offset, axis1, axis2); });
}

tg_tensor* tg_rearrange(tg_tensor* x, const char* formula, const char* sizes) {
  return view("rearrange", x, [&](const Node& node) {
    return ops::rearrange(node, not_null(formula, "formula"), sizes != nullptr ? sizes : "");
  });
}

tg_error* tg_meshgrid(tg_tensor* const* vectors, size_t count, const char* options,
                      tg_tensor** grids) {
  return attempt("meshgrid", [&] {
    hand_out(array_of(grids, count, "grids"), [&] {
      const Tensors all = tensors_of(vectors, count);
      return meshgrid(all, Options(options, {"indexing"}).choice("indexing", {"ij", "xy"}) == 1);
    });
  });
}
