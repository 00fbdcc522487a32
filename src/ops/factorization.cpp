#include "ops/factorization.h"

#include <ranges>

#include "ops/ops.h"

namespace tg::ops {

namespace {

// A sum of squares below this may have lost digits to underflow, and is nothing beside 1.
constexpr double negligible_square = 1e-280;

// The column w for which I - w w' clears what is under the diagonal in one column of x. As in
// LAPACK, the diagonal element changes sign, unless there is nothing to clear.
Node reflector(const Node& x, const Node& step) {
  const Shape shape = matrices_like(x, height(x), 1);
  const Node column = prim::gather(x, x.rank() - 1, prim::broadcast(step, shape));
  const Node on_diagonal = eq(row_index(column), step);
  const Node below = prim::keep_where(gt(row_index(column), step), column);
  const Node head = sum(prim::keep_where(on_diagonal, column), Ints{-2}, true);
  const Node tail = sum(square(below), Ints{-2}, true);
  const Node length = sqrt(square(head) + tail);
  const Node direction = where(on_diagonal, head + copysign(length, head), below);
  const Node normal = direction / sqrt(length * (length + abs(head)));
  return contiguous(where(lt(tail, number(negligible_square)), number(0), normal));
}

Node reflected(const Node& x, const Node& w) {
  return contiguous(x - w * sum(w * x, Ints{-2}, true));
}

}  // namespace

int64_t shorter_side(const Node& x, int64_t limit) {
  require_float_matrices(x);
  const Sym shorter = tg::min(height(x), width(x));
  if (!shorter.is_constant()) {
    fail(Code::Shape, "the shorter side of the matrices in ", x.shape(), " must be a fixed size");
  }
  if (shorter.constant() > limit) {
    fail(Code::Unsupported, "the shorter side of the matrices in ", x.shape(), " is past the ",
         "limit of ", limit);
  }
  return shorter.constant();
}

Nodes step_numbers(int64_t count) {
  Nodes numbers;
  while (std::ssize(numbers) < count) {
    numbers.push_back(
        contiguous(numbers.empty() ? prim::zeros({}, DType::Int64) : numbers.back() + integer(1)));
  }
  return numbers;
}

Node scale_of(const Node& x) {
  const Node peak = prim::reduce(Op::Max, abs(x), {x.rank() - 2, x.rank() - 1});
  return where(le(peak, number(0)), number(1), peak);
}

QR householder(const Node& x, const Sym& columns) {
  Node r = contiguous(x);
  Nodes reflectors;
  for (const Node& step : step_numbers(tg::min(height(x), width(x)).constant())) {
    reflectors.push_back(reflector(r, step));
    r = reflected(r, reflectors.back());
  }
  // From the last to the first, which needs only the columns that are wanted.
  Node q = contiguous(
      prim::broadcast(eye(height(x), columns, x.dtype()), matrices_like(x, height(x), columns)));
  for (const Node& w : std::views::reverse(reflectors)) q = reflected(q, w);
  return {q, triu(rows_of(r, 0, columns), 0)};
}

bool packs_factors(const Node& y, int64_t extra, bool may_be_full) {
  const Node& x = y.source(1);
  if (y.sources().size() != 2 || x.dtype() != y.dtype() || x.rank() < 2) return false;
  const Sym shorter = tg::min(height(x), width(x));
  const Sym length = height(x) + width(x) + extra;
  return shorter.is_constant() &&
         (y.shape() == matrices_like(x, shorter, length) ||
          (may_be_full && y.shape() == matrices_like(x, height(x), length)));
}

}  // namespace tg::ops
