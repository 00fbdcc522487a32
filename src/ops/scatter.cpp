#include "ops/scatter.h"

#include "base/error.h"
#include "ops/gradient_rules.h"
#include "ops/primitives.h"
#include "ops/promotion.h"
#include "ops/scan.h"

namespace tg::ops {

namespace {

// Where values go.
struct Places {
  int axis;
  Node index;

  Node read(const Node& x) const { return prim::gather(x, axis, index); }
  Node write(Op combination, const Node& x, const Node& values) const {
    return prim::scatter(combination, x, axis, index, prim::broadcast(values, index.shape()));
  }
  Node fill(const Node& x, Scalar value) const { return write(Op::Copy, x, constant(value)); }
  // For each element, at how many of it and its values a test holds.
  Node count(const Node& own, const Node& values) const {
    const DType dtype = index_dtype(index.dim(axis) + 1);
    return write(Op::Add, prim::cast(own, dtype), prim::cast(values, dtype));
  }
};

// The part of `values` that has the index's shape.
Node values_for(const Node& index, const Node& values, DType dtype) {
  if (!is_weak(values) && values.dtype() != dtype) {
    fail(Code::DType, "the values must be ", dtype, ", not ", values.dtype());
  }
  if (values.rank() == 0) return conform(values, dtype, index.shape());
  Node part = values;
  for (int axis = 0; axis < values.rank(); ++axis) {
    if (values.rank() != index.rank() || !always_le(index.dim(axis), values.dim(axis))) {
      fail(Code::Shape, "the values ", values.shape(), " do not cover the index ", index.shape());
    }
    part = prim::slice(part, axis, 0, index.dim(axis));
  }
  return part;
}

template <class Build>
Node scattered(const Node& x, int axis, const Node& index, const Node& values, const Build& build) {
  const Node read = gather(x, axis, index);  // which refuses what a scatter must
  const Node part = values_for(read, values, x.dtype());
  return along_axis(x, axis, [&](const Node& rows, int resolved) {
    const Shape shape = x.rank() == 0 ? rows.shape() : index.shape();
    const Places places = {resolved, prim::reshape(prim::cast(index, DType::Int64), shape)};
    return Nodes{build(rows, places, prim::reshape(part, shape))};
  })[0];
}

Node mean_of(const Node& x, const Places& places, const Node& values, bool include_self) {
  refuse_bool(x.dtype());
  const Node own = constant({DType::Bool, include_self ? 1 : 0}, x.shape());
  const Node count = maximum(places.count(own, constant({DType::Bool, 1})), integer(1));
  if (!is_float(x.dtype())) {
    return prim::cast(floor_div(places.write(Op::Add, x, values), count), x.dtype());
  }
  return prim::cast(places.write(Op::Add, widened(x), widened(values)) / count, x.dtype());
}

Node replacement_gradient(const Places& places, const Node& dy, size_t source) {
  if (source == 0) return places.fill(dy, {dy.dtype(), 0});
  const Node turn = prim::iota(places.index.shape(), places.axis);
  const Node last = places.write(Op::Copy, prim::zeros(dy.shape(), DType::Int64), turn);
  return prim::keep_where(eq(places.read(last), turn), places.read(dy));
}

// Ties share the gradient.
Node extreme_gradient(const Places& places, const Node& y, const Node& dy, size_t source) {
  const Node own = prim::attains(y.source(0), y);
  const Node given = prim::attains(y.source(2), places.read(y));
  const Node share = dy / places.count(own, given);
  return source == 0 ? prim::keep_where(own, share) : prim::keep_where(given, places.read(share));
}

// The product of the others: that of the factors which are not 0, times any that is. A lone zero
// stays in the formula, for the second derivative.
Node product_gradient(const Places& places, const Node& y, const Node& dy, size_t source) {
  const auto is_zero = [](const Node& x) { return eq(x, integer(0)); };
  const auto unless_zero = [&](const Node& x) { return where(is_zero(x), integer(1), x); };
  const auto if_zero = [&](const Node& x) { return prim::keep_where(is_zero(x), x); };
  const auto seen = [&](const Node& total) { return source == 0 ? total : places.read(total); };
  const Node& x = y.source(0);
  const Node& values = y.source(2);
  const Node& own = y.source(source);
  const Node rest =
      seen(places.write(Op::Mul, unless_zero(x), unless_zero(values))) / unless_zero(own);
  const Node zeros =
      seen(places.count(is_zero(x), is_zero(values))) - cast(is_zero(own), DType::Int32);
  const Node lone = seen(places.write(Op::Add, if_zero(x), if_zero(values))) - if_zero(own);
  return seen(dy) * rest *
         where(is_zero(zeros), integer(1), prim::keep_where(eq(zeros, integer(1)), lone));
}

}  // namespace

Node scatter(const Node& x, int axis, const Node& index, const Node& values) {
  return scattered(x, axis, index, values,
                   [](const Node& rows, const Places& places, const Node& part) {
                     return places.write(Op::Copy, rows, part);
                   });
}

Node scatter_reduce(const Node& x, int axis, const Node& index, const Node& values,
                    const char* options) {
  const Options parsed(options, {"reduce", "include_self"});
  constexpr Op combinations[] = {Op::Add, Op::Mul, Op::Add, Op::Max, Op::Min};
  const Op combination =
      combinations[parsed.choice("reduce", {"sum", "prod", "mean", "amax", "amin"})];
  const bool include_self = parsed.flag("include_self", true);
  return scattered(
      x, axis, index, values, [&](const Node& rows, const Places& places, const Node& part) {
        const Node start =
            include_self ? rows : places.fill(rows, identity_of(combination, x.dtype()));
        if (parsed.text("reduce", "") == "mean") return mean_of(start, places, part, include_self);
        return places.write(combination, start, part);
      });
}

Node scatter_gradient(const Node& y, const Node& dy, size_t source) {
  const Places places = {static_cast<int>(y.arg(0)), y.source(1)};
  switch (static_cast<Op>(y.arg(1))) {
    case Op::Add: return source == 0 ? dy : places.read(dy);
    case Op::Mul: return product_gradient(places, y, dy, source);
    case Op::Copy: return replacement_gradient(places, dy, source);
    default: return extreme_gradient(places, y, dy, source);
  }
}

}  // namespace tg::ops
