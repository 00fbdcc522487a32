// Operations that copy elements to other places. `Size` is int64_t, or a tensor for the _sym twins.
#include <cmath>

#include "api/boundary.h"
#include "ops/ops.h"
#include "runtime/create.h"

using namespace tg;
using namespace tg::api;

namespace {

// `build` gets x and the value. Zero, by far the commonest, is compiled in; any other is an
// argument.
template <class Build>
TensorPtr filled(const TensorPtr& x, double value, const Build& build) {
  const bool zero = value == 0 && !std::signbit(value);
  const TensorPtr filler = zero ? nullptr : number_beside(x, value);
  return tg::apply({x, filler}, [&](std::span<const Node> nodes) {
    return build(nodes[0], zero ? ops::number(0) : nodes[1]);
  });
}

template <class Size>
tg_tensor* pad(tg_tensor* x, const Size* padding, size_t count, double value, const char* options) {
  return make<tg_tensor>("pad", [&] {
    return filled(get(x), value, [&](const Node& node, const Node& filler) {
      const Shape amounts = sizes_of(padding, count, "padding");
      const size_t mode = Options(options, {"mode"})
                              .choice("mode", {"constant", "reflect", "replicate", "circular"});
      return mode == 0 ? ops::pad(node, amounts, filler)
                       : ops::pad_edges(node, amounts, static_cast<ops::Edge>(mode - 1));
    });
  });
}

tg_tensor* joined(const char* name, Node (*join)(std::span<const Node>, int),
                  tg_tensor* const* tensors, size_t count, int axis) {
  return make<tg_tensor>(name, [&] {
    return tg::apply(tensors_of(tensors, count),
                     [&](std::span<const Node> nodes) { return join(nodes, axis); });
  });
}

template <class Size>
tg_tensor* triangle(const char* name, Node (*keep)(const Node&, const Sym&), tg_tensor* x,
                    Size diagonal) {
  return operation(
      name, [&](const Node& node) { return keep(node, sizes_of(&diagonal, 1)[0]); }, x);
}

}  // namespace

tg_tensor* tg_pad(tg_tensor* x, const int64_t* padding, size_t count, double value,
                  const char* options) {
  return pad(x, padding, count, value, options);
}

tg_tensor* tg_pad_sym(tg_tensor* x, tg_tensor* const* padding, size_t count, double value,
                      const char* options) {
  return pad(x, padding, count, value, options);
}

tg_tensor* tg_pad_to(tg_tensor* x, const int64_t* shape, size_t ndim, double value) {
  return make<tg_tensor>("pad_to", [&] {
    return filled(get(x), value, [&](const Node& node, const Node& filler) {
      return ops::pad_to(node, sizes_of(shape, ndim), filler);
    });
  });
}

tg_tensor* tg_cat(tg_tensor* const* tensors, size_t count, int axis) {
  return joined("cat", ops::cat, tensors, count, axis);
}

tg_tensor* tg_stack(tg_tensor* const* tensors, size_t count, int axis) {
  return joined("stack", ops::stack, tensors, count, axis);
}

tg_tensor* tg_roll(tg_tensor* x, int64_t shift, int axis) {
  return operation("roll", [&](const Node& node) { return ops::roll(node, shift, axis); }, x);
}

tg_tensor* tg_repeat(tg_tensor* x, const int64_t* repeats, size_t count) {
  const auto build = [&](const Node& node) {
    return ops::repeat(node, integers_of(repeats, count, "list of repeats"));
  };
  return operation("repeat", build, x);
}

tg_tensor* tg_repeat_interleave(tg_tensor* x, int64_t repeats, int axis) {
  const auto build = [&](const Node& node) { return ops::repeat_interleave(node, repeats, axis); };
  return operation("repeat_interleave", build, x);
}

tg_tensor* tg_diag(tg_tensor* x) { return operation("diag", ops::diag, x); }

tg_tensor* tg_tril(tg_tensor* x, int64_t diagonal) {
  return triangle("tril", ops::tril, x, diagonal);
}

tg_tensor* tg_tril_sym(tg_tensor* x, tg_tensor* diagonal) {
  return triangle("tril", ops::tril, x, diagonal);
}

tg_tensor* tg_triu(tg_tensor* x, int64_t diagonal) {
  return triangle("triu", ops::triu, x, diagonal);
}

tg_tensor* tg_triu_sym(tg_tensor* x, tg_tensor* diagonal) {
  return triangle("triu", ops::triu, x, diagonal);
}

tg_tensor* tg_gather(tg_tensor* x, int axis, tg_tensor* index) {
  const auto build = [&](const Node& from, const Node& at) { return ops::gather(from, axis, at); };
  return operation("gather", build, x, index);
}

tg_tensor* tg_masked_fill(tg_tensor* x, tg_tensor* mask, tg_tensor* value) {
  return operation("masked_fill", ops::masked_fill, x, mask, value);
}

tg_tensor* tg_one_hot(tg_tensor* x, int64_t classes) {
  return operation("one_hot", [&](const Node& node) { return ops::one_hot(node, classes); }, x);
}

tg_tensor* tg_contiguous_backward(tg_tensor* x) {
  return operation("contiguous_backward", ops::contiguous_backward, x);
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
