#include "ops/attention.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "ops/composite.h"
#include "ops/functions.h"
#include "ops/gradient_rules.h"
#include "ops/primitives.h"
#include "ops/promotion.h"
#include "ops/shapes.h"

namespace tg::ops {

namespace {

// The inputs of the composites, in order.
enum Input : uint8_t { Query, Key, Value, Scale, Mask };
constexpr std::string_view causal_name = "causal_attention";
constexpr int head_axis = -3;

const Sym& rows_of(const Node& x) { return x.dim(x.rank() - 2); }
Shape batch_of(const Shape& shape) { return {shape.begin(), shape.end() - 2}; }

Shape matrices(Shape batch, const Sym& rows, const Sym& columns) {
  batch.insert(batch.end(), {rows, columns});
  return batch;
}

// Undoes a broadcast that kept the rank.
Node sum_to(const Node& x, const Shape& shape) {
  Ints repeated;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (x.dim(axis) != shape[axis]) repeated.push_back(axis);
  }
  return prim::reduce(Op::Add, x, repeated);
}

Node safe_softmax_gradient(const Node& y, const Node& dy, size_t) {
  return y * (dy - prim::reduce(Op::Add, dy * y, y.args()));
}
const Composite safe_softmax_composite("safe_softmax", safe_softmax_gradient);

// Softmax over the last axis, but zeros for a row of -infinity.
Node safe_softmax(const Node& x) {
  const Ints axes = {x.rank() - 1};
  const Node largest = prim::reduce(Op::Max, x, axes);
  const Node powers = exp(x - where(isneginf(largest), number(0), largest));
  // The largest element adds 1, so only a total of 0 is raised.
  const Node total = maximum(prim::reduce(Op::Add, powers, axes), number(1));
  return safe_softmax_composite(powers / total, {x}, axes);
}

// From here on the operands are aligned: of one rank and one dtype, with any groups on an axis of
// their own.
Node similarities(const Attention& a) { return matmul(a.query, transpose(a.key, -2, -1)); }

Node weights_of(const Attention& a) {
  Node scores = similarities(a) * a.scale;
  if (a.mask && is_float(a.mask.dtype())) return safe_softmax(scores + a.mask);
  Node seen = a.mask;
  if (a.causal) {
    const Shape pairs = {rows_of(a.query), rows_of(a.key)};
    seen = le(prim::iota(pairs, 1), prim::iota(pairs, 0));
  }
  return safe_softmax(seen ? where(seen, scores, number(-INFINITY)) : scores);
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
      weights * (factor_gradient(mixed, dy, 0, weights.shape()) - sum_to(dy * y, row));
  if (input == Mask) return sum_to(d_scores, a.mask.shape());
  const Node product = similarities(a);
  const Node d_product = sum_to(d_scores, product.shape());
  if (input == Scale) return sum(d_product * product, std::nullopt, false);
  if (input == Query) return factor_gradient(product, d_product, 0, a.query.shape()) * a.scale;
  const Shape turned = transpose(a.key, -2, -1).shape();
  return transpose(factor_gradient(product, d_product, 1, turned), -2, -1) * a.scale;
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
      rows_of(a.key) != rows_of(a.value)) {
    return false;
  }
  Shape batch = broadcast_shapes(batch_of(a.query.shape()), batch_of(a.key.shape()));
  batch = broadcast_shapes(batch, batch_of(a.value.shape()));
  return y.shape() == matrices(batch, rows_of(y), a.value.shape().back()) &&
         rows_of(a.query) == rows_of(y) &&
         (!a.mask || (a.mask.rank() == y.rank() &&
                      (a.mask.dtype() == DType::Bool || a.mask.dtype() == y.dtype()) &&
                      broadcasts_to(a.mask.shape(), matrices(batch, rows_of(y), rows_of(a.key)))));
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
  if (rows_of(a.key) != rows_of(a.value)) refuse(a, "keys and values differ in number");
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
  const Shape scores = matrices(result_batch(a), rows_of(a.query), rows_of(a.key));
  if (a.mask && !broadcasts_to(a.mask.shape(), scores)) {
    fail(Code::Shape, "cannot broadcast the mask ", a.mask.shape(), " to the scores ", scores);
  }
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

Node as_result(const Node& y, const Attention& operands) {
  return prim::cast(operands.grouped ? flatten(y, head_axis - 1, head_axis) : y,
                    dtype_of(operands));
}

}  // namespace

Node attention(const Attention& operands) {
  const Attention a = aligned(operands);
  Nodes inputs = {a.query, a.key, a.value, a.scale};
  if (a.mask) inputs.push_back(a.mask);
  const Composite& composite = a.causal ? causal_composite : attention_composite;
  return as_result(composite(matmul(weights_of(a), a.value), std::move(inputs)), operands);
}

Node attention_weights(const Attention& operands) { return weights_of(aligned(operands)); }

Node attend(const Node& weights, const Attention& operands) {
  return as_result(matmul(weights, aligned(operands).value), operands);
}

}  // namespace tg::ops
