// The singular value decomposition of a tall matrix, and of a wide one through its transpose.
// Packed, it is u', s as a column, and vh side by side.
#include <algorithm>
#include <bit>

#include "ir/check.h"
#include "ops/algebra.h"
#include "ops/composite.h"
#include "ops/factorization.h"
#include "ops/ops.h"

namespace tg::ops {

namespace {

// The graph has a step for each row in each sweep, and takes over a minute at this size.
constexpr int64_t longest_side = 512;
// Rows with a smaller product than this are orthogonal enough, and its square would underflow.
constexpr double negligible_product = 1e-140;

// What may be left off the diagonal, beside the largest singular value. Rounding leaves 1e-15.
constexpr double largest_remainder = 1e-11;

// A graph can't stop on convergence. The slowest in trials were singular values that close in on
// one number geometrically, which took three more sweeps for twice the rows.
int64_t sweeps_for(int64_t rows) {
  return 3 * static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(rows) / 2)) + 3;
}

struct Factors {
  Node u;
  Node s;  // a column
  Node vh;
};

bool is_wide(const Node& x) { return tg::min(height(x), width(x)) != width(x); }

Factors split(const Node& packed, const Node& tall) {
  const Sym& m = height(tall);
  return {transposed(columns_of(packed, 0, m)), columns_of(packed, m, 1),
          columns_of(packed, m + 1, width(tall))};
}

// One step of Jacobi's method. Each row i and its partner, (round - i) mod n, are rotated so that
// their first n elements are orthogonal. The longer goes first, which sorts the rows and makes
// clusters converge far sooner. Both rows work out the same angle, with opposite signs.
Node rotated(const Node& x, const Node& round) {
  const Sym& n = height(x);
  const Node row = prim::iota(matrices_like(x, n, 1), x.rank() - 2);
  const Node partner = where(le(row, round), round - row, round - row + size_value(n));
  const Node other = prim::gather(x, x.rank() - 2, prim::broadcast(partner, x.shape()));
  const Node ours = columns_of(x, 0, n);
  const Node theirs = columns_of(other, 0, n);
  const Node product = sum(ours * theirs, Ints{-1}, true);
  const Node excess = sum((theirs - ours) * (theirs + ours), Ints{-1}, true);

  const Node is_first = lt(row, partner);
  const Node shorter = where(eq(excess, number(0)), gt(row, partner), gt(excess, number(0)));
  const Node idle = bitwise_or(eq(row, partner), lt(abs(product), number(negligible_product)));
  const Node twice = number(2) * where(shorter, product, neg(product));
  const Node tangent =
      where(idle, number(0), twice / (abs(excess) + sqrt(square(excess) + square(twice))));
  const Node cosine = rsqrt(number(1) + square(tangent));
  const Node sine = cosine * tangent;
  const Node swaps = bitwise_and(ne(row, partner), eq(is_first, shorter));
  return contiguous(where(swaps, sine, cosine) * x + where(swaps, cosine, neg(sine)) * other);
}

// Gives j' r, whose rows are orthogonal and descend in length, and the orthogonal j', side by side.
Node jacobi(const Node& r) {
  const int64_t n = height(r).constant();
  Node both = contiguous(cat(Nodes{r, prim::broadcast(eye(n, n, r.dtype()), r.shape())}, -1));
  Nodes rounds = step_numbers(n);
  for (int64_t sweep = 0; sweep < sweeps_for(n); ++sweep) {
    for (const Node& round : rounds) both = rotated(both, round);
    // One order is slow for values that cluster at the top, and its reverse for those at the
    // bottom.
    if (sweep % 2 == 1) std::ranges::reverse(rounds);
  }
  return both;
}

// Rather an error than factors that do not give x. A matrix that holds NaN passes, and gives NaN.
Node if_diagonal(const Node& factor, const Node& lengths) {
  const Node strays = gt(abs(triu(lengths, 1)), scale_of(lengths) * number(largest_remainder));
  const Node converged = logical_not(any(strays, Ints{-2, -1}, true));
  return checked(factor, prim::broadcast(converged, factor.shape()), Check::Converged);
}

// With x = q r and j' r = diag(s) vh, u is q j.
Factors decompose(const Node& x) {
  const Sym& n = width(x);
  const auto [q, r] = householder(x, n);
  const Node both = jacobi(r);
  // Dividing rows by their lengths would give no direction for those of length 0.
  const auto [v, lengths] = householder(transposed(columns_of(both, 0, n)), n);
  const Node signed_s = unsqueeze(diagonal(lengths, 0, -2, -1), -2);
  // Rounding may leave equal values out of order, so each is the largest from there on.
  const Node onwards = triu(prim::broadcast(abs(signed_s), v.shape()), 0);
  return {if_diagonal(matmul(q, transposed(columns_of(both, n, n))), lengths),
          if_diagonal(prim::reduce(Op::Max, onwards, {x.rank() - 1}), lengths),
          if_diagonal(transposed(where(lt(signed_s, number(0)), neg(v), v)), lengths)};
}

// The orthonormal columns, and more that make the matrix square.
Node completed(const Node& u) {
  const Sym rest = height(u) - width(u);
  if (rest == 0) return u;
  const Node q = unpack_qr(packed_qr(u, true), u)[0];
  return cat(Nodes{u, columns_of(q, width(u), rest)}, -1);
}

// Where no gradient comes from u or vh, it does not matter that singular values are equal or 0.
Node quotient(const Node& a, const Node& b) {
  return a / where(bitwise_and(eq(a, number(0)), eq(b, number(0))), number(1), b);
}

Node svd_gradient(const Node& packed, const Node& packed_gradient, size_t) {
  const Node& x = packed.source(1);
  const auto [u, s, vh] = split(packed, x);
  const auto [du, ds, dvh] = split(packed_gradient, x);
  const Node across = transposed(s);
  const Node within = matmul(transposed(u), du);
  const Node turns = skew(within) * across + s * skew(matmul(vh, transposed(dvh)));
  const Node core =
      where(eq(row_index(vh), column_index(vh)), ds, quotient(turns, (across - s) * (across + s)));
  Node left = matmul(u, core);
  if (height(x) != width(x)) left = left + quotient(du - matmul(u, within), across);
  return matmul(left, vh);
}

bool svd_fits(const Node& y) { return packs_factors(y, 1, false) && !is_wide(y.source(1)); }
const Composite svd_composite("svd", svd_gradient, svd_fits);

}  // namespace

Node packed_svd(const Node& x) {
  const int64_t shorter = shorter_side(x, longest_side);
  const Node tall = prim::cast(is_wide(x) ? transposed(x) : x, DType::Float64);
  check_shape(matrices_like(tall, shorter, height(tall) + 1 + shorter));
  const Node scale = scale_of(tall);
  const auto [u, s, vh] = decompose(tall / scale);
  return svd_composite(cat(Nodes{transposed(u), s * scale, vh}, -1), {tall});
}

Nodes unpack_svd(const Node& packed, const Node& x, bool full) {
  const auto [thin, s, vh] = split(packed, is_wide(x) ? transposed(x) : x);
  const Node u = full ? completed(thin) : thin;
  const Node values = squeeze(s, Ints{-1});
  Nodes factors = is_wide(x) ? Nodes{transposed(vh), values, transposed(u)} : Nodes{u, values, vh};
  for (Node& factor : factors) factor = prim::cast(factor, x.dtype());
  return factors;
}

}  // namespace tg::ops
