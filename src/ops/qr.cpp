// The QR factorization. Packed, it is q' and r side by side.
#include "ops/algebra.h"
#include "ops/composite.h"
#include "ops/factorization.h"
#include "ops/ops.h"

namespace tg::ops {

namespace {

// Each column takes a few passes over the matrix, which makes about half a minute at this size.
constexpr int64_t longest_side = 2048;

// A pivot below this is the trace of a reflection that was left out.
constexpr double least_pivot = 1e-10;

QR split(const Node& packed, const Node& x) {
  return {transposed(columns_of(packed, 0, height(x))), columns_of(packed, height(x), width(x))};
}

// From the inverses of the blocks on the diagonal, those of blocks twice as large.
Node triangular_inverse(const Node& r) {
  const Node on_diagonal = eq(row_index(r), column_index(r));
  Node inverse = prim::keep_where(on_diagonal, reciprocal(where(on_diagonal, r, number(1))));
  // Its highest bit is the size of the largest blocks that part an element's row from its column.
  const Node parting = bitwise_xor(row_index(r), column_index(r));
  for (int64_t block = 1; block < width(r).constant(); block *= 2) {
    const Node joins = bitwise_and(ge(parting, integer(block)), lt(parting, integer(2 * block)));
    inverse = inverse - matmul(inverse, matmul(prim::keep_where(joins, r), inverse));
  }
  return inverse;
}

// For a square r.
Node tall_gradient(const QR& y, const QR& dy) {
  const Node mixed = matmul(y.r, transposed(dy.r)) - matmul(transposed(dy.q), y.q);
  const Node symmetric = tril(mixed, 0) + transposed(tril(mixed, -1));
  return matmul(dy.q + matmul(y.q, symmetric), transposed(triangular_inverse(y.r)));
}

// For a matrix whose elements are near 1. It stays finite if the matrix is singular.
Node guarded_inverse(const Node& x) {
  const auto [q, r] = split(packed_qr(x, false), x);
  const Node vanishes =
      bitwise_and(eq(row_index(r), column_index(r)), lt(abs(r), number(least_pivot)));
  return matmul(triangular_inverse(where(vanishes, number(1), r)), transposed(q));
}

// The gradient of the first k columns of a square q, given that of all. The extra ones follow from
// them: k reflections make q = I + u a'^-1 u', where u is the first k columns of q - I, and a is
// the first k rows of u.
Node leading_gradient(const Node& q, const Node& dq, const Sym& k) {
  const Sym rest = width(q) - k;
  if (rest == 0) return dq;
  const Node first = columns_of(q, 0, k);
  const Node extra = columns_of(q, k, rest);
  const Node d_extra = columns_of(dq, k, rest);
  // The extra columns tilt to stay orthogonal to the first, and they spin among themselves. Only
  // the spin needs an inverse, so a singular a does no harm to a loss that ignores it.
  const Node tilt = matmul(extra, matmul(transposed(d_extra), first));
  const Node spin = matmul(extra, skew(matmul(transposed(extra), d_extra))) * number(0.5);
  const Node u = first - eye(height(q), k, q.dtype());
  const Node inverse = transposed(guarded_inverse(rows_of(u, 0, k)));
  const Node weights = matmul(inverse, transposed(rows_of(u, k, rest)));
  const Node below = matmul(matmul(transposed(spin), u), inverse);
  return columns_of(dq, 0, k) - tilt + matmul(spin, transposed(weights)) +
         cat(Nodes{neg(matmul(weights, below)), below}, -2);
}

Node qr_gradient(const Node& packed, const Node& packed_gradient, size_t) {
  const Node& x = packed.source(1);
  const auto [q, r] = split(packed, x);
  const auto [dq, dr] = split(packed_gradient, x);
  const Sym k = tg::min(height(x), width(x));
  const auto corner = [&](const Node& matrix) { return columns_of(rows_of(matrix, 0, k), 0, k); };
  if (k == width(x)) {
    return tall_gradient({columns_of(q, 0, k), corner(r)},
                         {leading_gradient(q, dq, k), corner(dr)});
  }
  // The first columns of a wide matrix decide q, and the rest of r is q' times the others.
  const Node d_rest = columns_of(dr, k, width(x) - k);
  const Node through_rest = matmul(columns_of(x, k, width(x) - k), transposed(d_rest));
  return cat(
      Nodes{tall_gradient({q, corner(r)}, {dq + through_rest, corner(dr)}), matmul(q, d_rest)}, -1);
}

bool qr_fits(const Node& y) { return packs_factors(y, 0, true); }
const Composite qr_composite("qr", qr_gradient, qr_fits);

}  // namespace

Node packed_qr(const Node& x, bool full) {
  const int64_t shorter = shorter_side(x, longest_side);
  const Sym columns = full ? height(x) : shorter;
  check_shape(matrices_like(x, columns, height(x) + width(x)));
  const Node wide = prim::cast(x, DType::Float64);
  const Node scale = scale_of(wide);
  const auto [q, r] = householder(wide / scale, columns);
  return qr_composite(cat(Nodes{transposed(q), r * scale}, -1), {wide});
}

Nodes unpack_qr(const Node& packed, const Node& x) {
  const auto [q, r] = split(packed, x);
  return {prim::cast(q, x.dtype()), prim::cast(r, x.dtype())};
}

}  // namespace tg::ops
