#include "runtime/compound.h"

#include "base/error.h"
#include "ops/algebra.h"
#include "ops/quantize.h"

namespace tg {
namespace {

using Inputs = std::span<const Node>;

}  // namespace

Tensors parts_between(const TensorPtr& x, int axis, const Shape& bounds) {
  Tensors parts;
  for (size_t i = 1; i < bounds.size(); ++i) {
    parts.push_back(apply_view(
        x, [&](Inputs in) { return ops::slice(in[0], axis, bounds[i - 1], bounds[i], 1); }));
  }
  return parts;
}

Tensors meshgrid(const Tensors& vectors, bool swap_first_two) {
  common_device(vectors);
  const auto axis_of = [&](size_t i) {
    return swap_first_two && vectors.size() > 1 && i < 2 ? 1 - i : i;
  };
  Shape shape(vectors.size());
  for (size_t i = 0; i < vectors.size(); ++i) {
    const Shape own = vectors[i]->type().shape;
    if (own.size() > 1) fail(Code::Shape, "needs vectors or scalars, but one has the shape ", own);
    shape[axis_of(i)] = numel(own);
  }
  ops::check_shape(shape);
  Tensors grids;
  for (size_t i = 0; i < vectors.size(); ++i) {
    grids.push_back(apply_view(vectors[i], [&](Inputs in) {
      return ops::spread_along(in[0], static_cast<int>(axis_of(i)), shape);
    }));
  }
  return grids;
}

Tensors qr(const TensorPtr& x, bool full) {
  const TensorPtr packed = apply({x}, [&](Inputs in) { return ops::packed_qr(in[0], full); });
  return apply_many({packed},
                    [&](Inputs in) { return ops::unpack_qr(in[0], x->type().seen_as(0)); });
}

Tensors svd(const TensorPtr& x, bool full) {
  const TensorPtr packed = apply({x}, [](Inputs in) { return ops::packed_svd(in[0]); });
  return apply_many({packed},
                    [&](Inputs in) { return ops::unpack_svd(in[0], x->type().seen_as(0), full); });
}

Tensors quantize(const TensorPtr& x, int axis) {
  const TensorPtr scales = apply({x}, [&](Inputs in) { return ops::channel_scales(in[0], axis); });
  return {apply({x, scales}, [](Inputs in) { return ops::quantize(in[0], in[1]); }), scales};
}

}  // namespace tg
