// The singular value decomposition of a tall matrix, and of a wide one through its transpose.
// Packed, it is u', s as a column, and vh side by side, with zeros under the last two.
#include <bit>

#include "ops/algebra.h"
#include "ops/arrange.h"
#include "ops/composite.h"
#include "ops/factorization.h"
#include "ops/functions.h"

namespace tg::ops {

namespace {

// The graph has a step for each row in each sweep, and takes about a minute at this size.
constexpr int64_t longest_side = 512;
// Rows with a smaller product than this are orthogonal enough, and its square would underflow.
constexpr double negligible_product = 1e-140;

// A graph can't stop on convergence. Tight clusters of singular values are the slowest, and in
// trials reached the precision of float64 with three sweeps or more to spare.
int64_t sweeps_for(int64_t rows) {
  return 2 * static_cast<int64_t>(std::bit_width(static_cast<uint64_t>(rows) / 2)) + 4;
}

struct Factors {
  Node u;
  Node s;  // a column
  Node vh;
};

bool is_wide(const Node& x) { return tg::min(height(x), width(x)) != width(x); }

Factors split(const Node& packed, const Node& tall) {
  const Node top = rows_of(packed, 0, width(tall));
  return {transposed(columns_of(packed, 0, height(tall))), columns_of(top, height(tall), 1),
          columns_of(top, height(tall) + 1, width(tall))};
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
  const Nodes rounds = step_numbers(n);
  for (int64_t sweep = 0; sweep < sweeps_for(n); ++sweep) {
    for (const Node& round : rounds) both = rotated(both, round);
  }
  return both;
}

// With x = q r and j' r = diag(s) vh, u is q j.
Factors decompose(const Node& x, const Sym& columns) {
  const Sym& n = width(x);
  const auto [q, r] = householder(x, columns);
  const Node both = jacobi(rows_of(r, 0, n));
  // Dividing rows by their lengths would give no direction for those of length 0.
  const auto [v, lengths] = householder(transposed(columns_of(both, 0, n)), n);
  const Node signed_s = unsqueeze(diagonal(lengths, 0, -2, -1), -2);
  // Rounding may leave equal values out of order, so each is the largest from there on.
  const Node onwards = triu(prim::broadcast(abs(signed_s), v.shape()), 0);
  const Node leading = matmul(columns_of(q, 0, n), transposed(columns_of(both, n, n)));
  return {cat(Nodes{leading, columns_of(q, n, columns - n)}, -1),
          prim::reduce(Op::Max, onwards, {x.rank() - 1}),
          transposed(where(lt(signed_s, number(0)), neg(v), v))};
}

// Where no gradient comes from u or vh, it does not matter that singular values are equal or 0.
Node quotient(const Node& a, const Node& b) {
  return a / where(bitwise_and(eq(a, number(0)), eq(b, number(0))), number(1), b);
}

Node skew(const Node& x) { return x - transposed(x); }

Node svd_gradient(const Node& packed, const Node& packed_gradient, size_t) {
  const Node& x = packed.source(1);
  const auto [all_u, s, vh] = split(packed, x);
  const auto [all_du, ds, dvh] = split(packed_gradient, x);
  const Node u = columns_of(all_u, 0, width(x));
  const Node du = leading_gradient(all_u, all_du, width(x));
  const Node across = transposed(s);
  const Node within = matmul(transposed(u), du);
  const Node turns = skew(within) * across + s * skew(matmul(vh, transposed(dvh)));
  const Node core =
      where(eq(row_index(vh), column_index(vh)), ds, quotient(turns, (across - s) * (across + s)));
  Node left = matmul(u, core);
  if (height(x) != width(x)) left = left + quotient(du - matmul(u, within), across);
  return matmul(left, vh);
}

bool svd_fits(const Node& y) { return packs_factors(y, 1) && !is_wide(y.source(1)); }
const Composite svd_composite("svd", svd_gradient, svd_fits);

}  // namespace

Node packed_svd(const Node& x, bool full) {
  const int64_t shorter = shorter_side(x, longest_side);
  const Node tall = prim::cast(is_wide(x) ? transposed(x) : x, DType::Float64);
  const Sym columns = full ? height(tall) : shorter;
  check_shape(matrices_like(tall, columns, height(tall) + 1 + shorter));
  const Node scale = scale_of(tall);
  const auto [u, s, vh] = decompose(tall / scale, columns);
  const Node rest = prim::pad(cat(Nodes{s * scale, vh}, -1), x.rank() - 2, 0, columns,
                              Scalar::from_int(DType::Float64, 0));
  return svd_composite(cat(Nodes{transposed(u), rest}, -1), {tall});
}

Nodes unpack_svd(const Node& packed, const Node& x) {
  const auto [u, s, vh] = split(prim::cast(packed, x.dtype()), is_wide(x) ? transposed(x) : x);
  const Node values = squeeze(s, Ints{-1});
  return is_wide(x) ? Nodes{transposed(vh), values, transposed(u)} : Nodes{u, values, vh};
}

}  // namespace tg::ops
