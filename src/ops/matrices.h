// Short ways to speak of the matrices in a tensor's last two axes.
#pragma once

#include "base/error.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

inline void require_float_matrices(const Node& x) {
  require_float(x.dtype(), "the input");
  if (x.rank() < 2) fail(Code::Shape, "needs matrices, but the shape is ", x.shape());
}

inline const Sym& height(const Node& x) { return x.dim(x.rank() - 2); }
inline const Sym& width(const Node& x) { return x.dim(x.rank() - 1); }
inline Node transposed(const Node& x) { return transpose(x, -2, -1); }

inline Node skew(const Node& x) { return x - transposed(x); }

// The shape of as many matrices as x has, of another size.
inline Shape matrices_like(const Node& x, const Sym& rows, const Sym& columns) {
  Shape shape(x.shape().begin(), x.shape().end() - 2);
  shape.insert(shape.end(), {rows, columns});
  return shape;
}

inline Node rows_of(const Node& x, const Sym& first, const Sym& count) {
  return prim::slice(x, x.rank() - 2, first, count);
}

inline Node columns_of(const Node& x, const Sym& first, const Sym& count) {
  return prim::slice(x, x.rank() - 1, first, count);
}

// Each element's row, and its column.
inline Node row_index(const Node& x) { return prim::iota(x.shape(), x.rank() - 2); }
inline Node column_index(const Node& x) { return prim::iota(x.shape(), x.rank() - 1); }

}  // namespace tg::ops
