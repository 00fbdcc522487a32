// Every dtype is sorted as unsigned keys in the same order.
#include "ops/sort.h"

#include "base/error.h"
#include "ops/primitives.h"
#include "ops/promotion.h"
#include "ops/scan.h"

namespace tg::ops {

namespace {

Node keys_of(const Node& x, bool descending) {
  const DType dtype = unsigned_like(x.dtype());
  const auto mask = [&](int64_t bits) {
    return constant(Scalar::from_int(dtype, bits), x.shape());
  };
  const Node all = mask(-1);
  const Node top = mask(static_cast<int64_t>(uint64_t{1} << (8 * size_of(dtype) - 1)));
  Node keys = is_float(x.dtype()) ? convert(Op::Bitcast, x, dtype) : prim::cast(x, dtype);
  if (is_signed(x.dtype())) keys = prim::binary(Op::Xor, keys, top);
  if (is_float(x.dtype())) {
    // A sign and a magnitude become an offset from the middle, where both zeros lie.
    const Node ordered = prim::where(prim::binary(Op::Lt, keys, top),
                                     prim::binary(Op::Or, keys, top), prim::unary(Op::Neg, keys));
    keys = prim::where(prim::binary(Op::Eq, x, x), ordered, all);
  }
  return descending ? prim::binary(Op::Xor, keys, all) : keys;
}

Nodes first_in_order(const Node& x, int axis, bool descending, const std::optional<Sym>& count) {
  return along_axis(x, axis, [&](const Node& rows, int resolved) {
    const Sym& size = rows.dim(resolved);
    if (count && (count->min() < 0 || !always_le(*count, size))) {
      fail(Code::Shape, "cannot take ", *count, " of the ", size, " elements on axis ", resolved);
    }
    const Node places = prim::sort(keys_of(rows, descending), resolved, count.value_or(size));
    return Nodes{prim::gather(rows, resolved, places), prim::cast(places, index_dtype(size))};
  });
}

}  // namespace

Node argsort(const Node& x, int axis, bool descending) { return sort(x, axis, descending)[1]; }

Nodes sort(const Node& x, int axis, bool descending) {
  return first_in_order(x, axis, descending, std::nullopt);
}

Nodes topk(const Node& x, const Sym& k, int axis, bool largest) {
  return first_in_order(x, axis, largest, k);
}

}  // namespace tg::ops
