#include "ops/attention.h"

#include <algorithm>
#include <cmath>

#include "base/checked.h"
#include "base/error.h"
#include "ops/composite.h"
#include "ops/gradient_rules.h"
#include "ops/matrices.h"
#include "ops/primitives.h"
#include "ops/promotion.h"

namespace tg::ops {

namespace {

// The inputs of the composites, in order.
enum Input : uint8_t { Query, Key, Value, Scale, Mask };
constexpr std::string_view causal_name = "causal_attention";
constexpr int head_axis = -3;

Shape batch_of(const Shape& shape) { return {shape.begin(), shape.end() - 2}; }

Shape matrices(Shape batch, const Sym& rows, const Sym& columns) {
  batch.insert(batch.end(), {rows, columns});
  return batch;
}

// From here on the operands are aligned: of one rank and one dtype, with any groups on an axis of
// their own.
Node similarities(const Attention& a) { return matmul(a.query, transposed(a.key)); }

Node weights_of(const Attention& a) {
  Node scores = similarities(a) * a.scale;
  const auto shares = [&](const Node& x) { return a.safe ? safe_softmax(x) : softmax(x, -1); };
  if (a.mask && is_float(a.mask.dtype())) return shares(scores + a.mask);
  Node seen = a.mask;
  if (a.causal) {
    const Shape pairs = {height(a.query), height(a.key)};
    seen = le(prim::iota(pairs, 1), prim::iota(pairs, 0));
  }
  return shares(seen ? where(seen, scores, number(-INFINITY)) : scores);
}

Attention operands_of(const Node& y) {
  const std::span<const Node> in = std::span(y.sources()).subspan(1);
  return {in[Query], in[Key],
          in[Value], in.size() > Mask ? in[Mask] : Node(),
          in[Scale], y.name() == causal_name};
}

// Of one factor of a product that matmul made. It sums over the axes that were broadcast within
// one contraction, so the heads that share a key get no copy each.
Node factor_gradient(const Node& product, const Node& dy, size_t factor, const Shape& shape) {
  return prim::reshape(source_gradient(product, dy, factor), shape);
}

Node attention_gradient(const Node& y, const Node& dy, size_t input) {
  const Attention a = operands_of(y);
  const Node weights = weights_of(a);
  const Node mixed = matmul(weights, a.value);
  if (input == Value) return factor_gradient(mixed, dy, 1, a.value.shape());

  // Softmax's gradient needs each row's sum of weights * their gradients, which is that of y * dy.
  Shape row = weights.shape();
  row.back() = 1;
  const Node d_scores =
      weights * (factor_gradient(mixed, dy, 0, weights.shape()) - prim::sum_to(dy * y, row));
  if (input == Mask) return prim::sum_to(d_scores, a.mask.shape());
  const Node product = similarities(a);
  const Node d_product = prim::sum_to(d_scores, product.shape());
  if (input == Scale) return sum(d_product * product, std::nullopt, false);
  if (input == Query) return factor_gradient(product, d_product, 0, a.query.shape()) * a.scale;
  const Shape turned = transposed(a.key).shape();
  return transposed(factor_gradient(product, d_product, 1, turned)) * a.scale;
}

bool attention_fits(const Node& y) {
  const size_t inputs = y.sources().size() - 1;
  const size_t most_inputs = y.name() == causal_name ? Mask : Mask + 1;
  if (inputs < Mask || inputs > most_inputs || y.rank() < 2 || !y.args().empty()) return false;
  const Attention a = operands_of(y);
  const auto aligned = [&](const Node& x) {
    return x.rank() == y.rank() && x.dtype() == y.dtype() &&
           broadcasts_to(batch_of(x.shape()), batch_of(y.shape()));
  };
  if (!aligned(a.query) || !aligned(a.key) || !aligned(a.value) || a.scale.rank() != 0 ||
      a.scale.dtype() != y.dtype() || a.query.shape().back() != a.key.shape().back() ||
      height(a.key) != height(a.value)) {
    return false;
  }
  Shape batch = broadcast_shapes(batch_of(a.query.shape()), batch_of(a.key.shape()));
  batch = broadcast_shapes(batch, batch_of(a.value.shape()));
  return y.shape() == matrices(batch, height(y), a.value.shape().back()) &&
         height(a.query) == height(y) &&
         (!a.mask || (a.mask.rank() == y.rank() &&
                      (a.mask.dtype() == DType::Bool || a.mask.dtype() == y.dtype()) &&
                      broadcasts_to(a.mask.shape(), matrices(batch, height(y), height(a.key)))));
}
const Composite attention_composite("attention", attention_gradient, attention_fits);
const Composite causal_composite(causal_name, attention_gradient, attention_fits);

template <class... Parts>
[[noreturn]] void refuse(const Attention& a, const Parts&... reason) {
  fail(Code::Shape, "the query ", a.query.shape(), ", the key ", a.key.shape(), " and the value ",
       a.value.shape(), " do not fit: ", reason...);
}

const Sym& heads_of(const Node& x) { return x.dim(x.rank() + head_axis); }

void check_operands(const Attention& a) {
  const int least_rank = a.grouped ? 3 : 2;
  if (std::min({a.query.rank(), a.key.rank(), a.value.rank()}) < least_rank) {
    refuse(a, "each needs at least ", least_rank, " axes");
  }
  if (a.query.shape().back() != a.key.shape().back()) {
    refuse(a, "queries and keys differ in size");
  }
  if (height(a.key) != height(a.value)) refuse(a, "keys and values differ in number");
  if (a.grouped) {
    const Sym& heads = heads_of(a.key);
    if (heads != heads_of(a.value) || !always_le(1, heads) || heads_of(a.query) % heads != 0) {
      refuse(a, "key and value need one number of heads, which divides the query's");
    }
  }
  if (!a.mask) return;
  if (a.causal) fail(Code::Argument, "causal=on is a mask already: give only one");
  if (is_integer(a.mask.dtype())) {
    fail(Code::DType, "the mask must hold bools or floats, not ", a.mask.dtype());
  }
}

// The axes of the result but for its last two.
Shape result_batch(const Attention& a) {
  Shape batch = batch_of(a.query.shape());
  for (const Node& x : {a.key, a.value}) {
    Shape own = batch_of(x.shape());
    if (a.grouped) own.back() = heads_of(a.query);
    batch = broadcast_shapes(batch, own);
  }
  return batch;
}

DType dtype_of(const Attention& a) {
  return floating(promote(promote(a.query.dtype(), a.key.dtype()), a.value.dtype()));
}

Attention aligned(Attention a) {
  check_operands(a);
  const Shape scores = matrices(result_batch(a), height(a.query), height(a.key));
  if (a.mask) require_broadcast(a.mask.shape(), "the mask", scores, "the scores");
  const DType dtype = promote(dtype_of(a), DType::Float32);
  const Sym groups = a.grouped ? heads_of(a.key) : 1;
  const auto align = [&](const Node& x, DType to) {
    Shape shape = x.shape();
    shape.insert(shape.begin(), scores.size() - shape.size(), 1);
    if (a.grouped) {
      // Keys and values get an axis of size 1, along which a group's queries share them.
      const auto heads = shape.end() + head_axis;
      const Sym outer = *heads == 1 ? 1 : groups;
      *heads = *heads / outer;
      shape.insert(heads, outer);
      check_shape(shape);
    }
    return prim::reshape(prim::cast(x, to), shape);
  };
  for (Node* x : {&a.query, &a.key, &a.value}) *x = align(*x, dtype);
  if (a.mask) a.mask = align(a.mask, is_float(a.mask.dtype()) ? dtype : DType::Bool);
  const Node size = prim::cast(size_value(tg::max(a.query.shape().back(), 1)), DType::Float64);
  a.scale = prim::cast(a.scale ? a.scale : number(1) / sqrt(size), dtype);
  return a;
}

Node whole(const Attention& a) {
  Nodes inputs = {a.query, a.key, a.value, a.scale};
  if (a.mask) inputs.push_back(a.mask);
  const Composite& composite = a.causal ? causal_composite : attention_composite;
  return composite(matmul(weights_of(a), a.value), std::move(inputs));
}

// Each band takes kernels of its own, which only much work pays for.
int64_t bands_for(const Attention& a) {
  constexpr int64_t least_rows = 96;
  constexpr int64_t least_scores = 1 << 18;
  constexpr int64_t most_bands = 4;
  const Sym queries = numel(a.query.shape()) / tg::max(a.query.shape().back(), 1);
  if (!queries.is_constant() || !height(a.key).is_constant()) return 1;
  const int64_t scores = saturating_mul(queries.constant(), height(a.key).constant());
  return std::min({height(a.query).max() / least_rows, scores / least_scores, most_bands});
}

// A band of causal queries skips the keys that none of them sees.
Node in_bands(const Attention& a, int64_t bands) {
  const int axis = a.query.rank() - 2;
  const int64_t queries = height(a.query).constant();
  const int64_t rows = ceil_div(queries, bands);
  Nodes results;
  for (int64_t first = 0; first < queries; first += rows) {
    const int64_t count = std::min(rows, queries - first);
    const Sym keys = min(height(a.key), first + count);
    const Shape pairs = matrices(Shape(axis, 1), count, keys);
    Attention band = a;
    band.query = prim::slice(a.query, axis, first, count);
    band.key = prim::slice(a.key, axis, 0, keys);
    band.value = prim::slice(a.value, axis, 0, keys);
    band.mask = le(prim::iota(pairs, axis + 1), prim::iota(pairs, axis) + size_value(first));
    band.causal = false;
    results.push_back(whole(band));
  }
  return cat(results, axis);
}

Node as_result(const Node& y, const Attention& operands) {
  return prim::cast(operands.grouped ? flatten(y, head_axis - 1, head_axis) : y,
                    dtype_of(operands));
}

}  // namespace

Node attention(const Attention& operands) {
  const Attention a = aligned(operands);
  const int64_t bands = a.causal ? bands_for(a) : 1;
  return as_result(bands > 1 ? in_bands(a, bands) : whole(a), operands);
}

Node attention_weights(const Attention& operands) { return weights_of(aligned(operands)); }

Node attend(const Node& weights, const Attention& operands) {
  return as_result(matmul(weights, aligned(operands).value), operands);
}

}  // namespace tg::ops
