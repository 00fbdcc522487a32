// A running count gives each chosen element its place.
#include "ops/masks.h"

#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

Node flat(const Node& x) { return prim::reshape(x, {numel(x.shape())}); }

// As true_positions, with -1 past the count.
Node packed_positions(const Node& mask, const Sym& size) {
  check_shape({size});
  const Node chosen = flat(mask);
  const Node counts = prim::scan(Op::Add, prim::cast(chosen, DType::Int64), 0);
  // Everything else lands in one more element, which is then cut off.
  const Node spare = size_value(size);
  const Node places = where(chosen, minimum(counts - integer(1), spare), spare);
  const Node none = constant({DType::Int64, -1}, {size + 1});
  return prim::slice(prim::scatter(Op::Copy, none, 0, places, prim::iota(chosen.shape(), 0)), 0, 0,
                     size);
}

}  // namespace

Node true_positions(const Node& mask, const Sym& size) {
  return maximum(packed_positions(mask, size), integer(0));
}

Node mask_over(const Node& x, const Node& mask) {
  require_bool(mask.dtype(), "the mask");
  return prim::broadcast(mask, broadcast_shapes(x.shape(), mask.shape()));
}

Node masked_select(const Node& x, const Node& mask, const Sym& size, const Node& fill) {
  const Node whole = mask_over(x, mask);
  const Node values = flat(prim::broadcast(cast(x, x.dtype()), whole.shape()));
  // The fill goes in front, where position -1 reads it.
  const Node parts[] = {full({1}, fill, x.dtype()), values};
  return prim::gather(cat(parts, 0), 0, packed_positions(whole, size) + integer(1));
}

Node nonzero(const Node& x, const Sym& size, const Node& fill) {
  const Node positions = prim::reshape(packed_positions(cast(x, DType::Bool), size), {size, 1});
  if (x.rank() == 0) return prim::zeros({size, 0}, DType::Int32);
  Nodes columns(x.rank());
  Node rest = positions;
  Sym longest = 0;
  for (int axis = x.rank(); axis-- > 0;) {
    const Node extent = prim::broadcast(max(x.dim(axis), 1).node(), rest.shape());
    columns[axis] = axis == 0 ? rest : prim::binary(Op::Mod, rest, extent);
    rest = prim::binary(Op::FloorDiv, rest, extent);
    longest = max(longest, x.dim(axis));
  }
  const DType dtype = index_dtype(longest);
  return where(lt(positions, integer(0)), cast(fill, dtype), cast(cat(columns, 1), dtype));
}

}  // namespace tg::ops
