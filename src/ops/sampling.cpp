#include "ops/ops.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "base/error.h"
#include "ir/check.h"
#include "ops/primitives.h"
#include "ops/promotion.h"
#include "ops/scan.h"
#include "ops/sort.h"

namespace tg::ops {

namespace {

// For each target, how many of its row's ascending `totals` are at most that: a binary search.
Node count_at_most(const Node& totals, const Node& targets) {
  const int axis = totals.rank() - 1;
  const Sym& size = totals.dim(axis);
  const Node last = (size - 1).node();
  Node count = prim::zeros(targets.shape(), DType::Int64);
  for (auto leap = std::bit_floor<uint64_t>(size.max() - 1); leap > 0; leap /= 2) {
    const Node further = count + integer(static_cast<int64_t>(leap));
    const Node total = prim::gather(totals, axis, minimum(further - integer(1), last));
    count = where(le(total, targets), further, count);
  }
  return count;
}

// The weights become integers, whose sums are exact: a weight of 0 then never wins by rounding.
Node with_replacement(const Draw& draw, const Node& weights, const Shape& shape) {
  constexpr int sum_bits = 62;
  const int axis = weights.rank() - 1;
  const int count_bits = static_cast<int>(std::bit_width<uint64_t>(weights.dim(axis).max()));
  const Node relative = weights / prim::reduce(Op::Max, weights, {axis});
  const Node shares = cast(relative * number(std::ldexp(1, sum_bits - count_bits)), DType::Int64);
  const Node totals = cumsum(shares, axis);
  const Node whole = prim::slice(totals, axis, weights.dim(axis) - 1, 1);
  return count_at_most(totals, randint(draw, shape, DType::Int64, integer(0), whole));
}

// The first to arrive, of exponential waits whose rates are the weights. Logarithms keep the
// quotients of extreme weights finite.
Node without_replacement(const Draw& draw, const Node& weights, int64_t samples) {
  const Node wait = neg(log(number(1) - rand(draw, weights.shape(), DType::Float64)));
  const Node speed = where(gt(weights, number(0)), log(weights) - log(wait), number(-INFINITY));
  return topk(speed, samples, -1, true)[1];
}

// For each row, whether its weights are finite and not negative, and `needed` of them positive.
Node can_draw(const Node& weights, int64_t needed) {
  const auto count = [&](const Node& holds) { return sum(holds, Ints{-1}, true); };
  const Node proper = ge(weights, number(0)) * lt(weights, number(INFINITY));
  return eq(count(proper), weights.shape().back().node()) *
         ge(count(gt(weights, number(0))), integer(needed));
}

}  // namespace

Node randperm(const Draw& draw, int64_t count, DType dtype) {
  if (count < 0) fail(Code::Argument, "the count, ", count, ", is negative");
  if (count > 0) check_randint(dtype, 0, count);
  // With 53 bits, ties, which would keep their order, are too rare to tell.
  return prim::cast(argsort(rand(draw, {count}, DType::Float64), 0, false), dtype);
}

Node multinomial(const Draw& draw, const Node& weights, int64_t samples, bool replacement) {
  if (weights.rank() != 1 && weights.rank() != 2) {
    fail(Code::Shape, "the weights must be a vector or a matrix, not ", weights.shape());
  }
  if (samples < 1) fail(Code::Argument, "needs at least one sample, not ", samples);
  const Sym& size = weights.shape().back();
  const int64_t needed = replacement ? 1 : samples;
  if (!always_le(needed, size)) {
    fail(Code::Argument, "cannot draw ", samples, " samples from ", size, " weights",
         replacement ? "" : " without replacement");
  }
  Shape shape = weights.shape();
  shape.back() = samples;
  check_shape(shape);
  const Node wide = prim::cast(weights, DType::Float64);
  const Node chosen =
      replacement ? with_replacement(draw, wide, shape) : without_replacement(draw, wide, samples);
  return checked(prim::cast(chosen, index_dtype(size)),
                 prim::broadcast(can_draw(wide, needed), shape), Check::Weights);
}

}  // namespace tg::ops
