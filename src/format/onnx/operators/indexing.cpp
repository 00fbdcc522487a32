// Reading and writing elements by their indices.
#include <algorithm>

#include "format/onnx/operators/operands.h"
#include "ops/embedding.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"
#include "ops/scatter.h"

namespace tg::onnx {

namespace {

using namespace ops;

Results gather_elements(const Call& call) {
  const Node& x = call.input(0);
  const int axis = call.axis("axis", 0, x.rank());
  return gather(x, axis, from_either_end(call.input(1), x.dim(axis)));
}

Node written(const Call& call, const Node& x, int axis, const Node& index, const Node& values) {
  constexpr const char* options[] = {"reduce=sum", "reduce=prod", "reduce=amax", "reduce=amin"};
  const size_t reduction = call.choice("reduction", {"none", "add", "mul", "max", "min"});
  if (reduction == 0) return scatter(x, axis, index, values);
  return scatter_reduce(x, axis, index, values, options[reduction - 1]);
}

Results scatter_elements(const Call& call) {
  const Node& x = call.input(0);
  const int axis = call.axis("axis", 0, x.rank());
  require_shape(call.input(2), call.input(1).shape(), "the updates");
  return written(call, x, axis, from_either_end(call.input(1), x.dim(axis)), call.input(2));
}

// x with the axes that tuples index made into one, and each tuple's place on that.
struct Rows {
  Node x;
  Node places;
};

// The tuples lie along the last axis. They share their first `batch` axes with x.
Rows rows_at(const Node& x, const Node& tuples, int64_t batch) {
  require_rank(tuples, 1, max_rank, "the indices");
  const int64_t length = fixed_size(tuples.shape().back(), "the length of an index");
  if (batch < 0 || batch >= tuples.rank() || length < 1 || length > x.rank() - batch ||
      !std::equal(x.shape().begin(), x.shape().begin() + batch, tuples.shape().begin())) {
    fail(Code::Shape, "the indices ", tuples.shape(), " do not fit ", x.shape(), " with ", batch,
         " batch axes");
  }
  const Shape shape(tuples.shape().begin(), tuples.shape().end() - 1);
  Shape strides = row_major_strides({shape.begin(), shape.begin() + batch});
  strides.resize(shape.size(), 0);
  Node places = prim::positions(shape, 0, strides);
  Node valid = prim::trues(shape);
  for (int64_t i = 0; i < length; ++i) {
    const Sym& size = x.dim(batch + i);
    const Node index =
        from_either_end(prim::reshape(prim::slice(tuples, tuples.rank() - 1, i, 1), shape), size);
    valid = bitwise_and(valid, bitwise_and(ge(index, integer(0)), lt(index, size_value(size))));
    places = places * size_value(size) + index;
  }
  // An index past its own axis must not pass for one in the next row.
  return {flatten(x, 0, static_cast<int>(batch + length - 1)), where(valid, places, integer(-1))};
}

Results gather_tuples(const Call& call) {
  const Rows rows = rows_at(call.input(0), call.input(1), call.integer("batch_dims", 0));
  return take(rows.x, 0, rows.places);
}

Results scatter_tuples(const Call& call) {
  const Rows rows = rows_at(call.input(0), call.input(1), 0);
  require_shape(call.input(2), take(rows.x, 0, rows.places).shape(), "the updates");
  Shape shape = rows.x.shape();
  shape[0] = numel(rows.places.shape());
  const Node index = spread_along(rows.places, 0, shape);
  return prim::reshape(written(call, rows.x, 0, index, prim::reshape(call.input(2), shape)),
                       call.input(0).shape());
}

// A number for each sample of the batch, shaped to broadcast with x.
Node per_sample(const Node& numbers, const Node& x, int batch_axis, const char* role) {
  require_integer(numbers.dtype(), role);
  require_shape(numbers, {x.dim(batch_axis)}, role);
  return line_along(cast(numbers, DType::Int64), batch_axis, x.rank());
}

Results write_cache(const Call& call) {
  const Node& cache = call.input(0);
  const Node& fresh = call.input(1);
  const int axis = call.axis("axis", -2, cache.rank());
  if (axis == 0) fail(Code::Format, "the axis must not be that of the batch");
  require_rank(fresh, cache.rank(), cache.rank(), "the update");
  Shape shape = cache.shape();
  shape[axis] = fresh.dim(axis);
  require_shape(fresh, shape, "the update");
  Node index = counting(shape[axis], axis, cache.rank());
  if (call.has_input(2)) index = index + per_sample(call.input(2), cache, 0, "write_indices");
  if (call.choice("mode", {"linear", "circular"}) == 1) {
    index = mod(index, size_value(cache.dim(axis)));
  }
  return scatter(cache, axis, prim::expand(index, shape), fresh);
}

Results reverse_sequences(const Call& call) {
  const Node& x = call.input(0);
  const int time = call.axis("time_axis", 0, x.rank());
  const int batch = call.axis("batch_axis", 1, x.rank());
  if (time + batch != 1) fail(Code::Format, "time_axis and batch_axis must be 0 and 1");
  const Node lengths = per_sample(call.input(1), x, batch, "sequence_lens");
  const Node step = counting(x.dim(time), time, x.rank());
  const Node index = where(lt(step, lengths), lengths - integer(1) - step, step);
  return gather(x, time, prim::expand(index, x.shape()));
}

// Unlike one_hot, it gives no class to an index out of range.
Results mark_classes(const Call& call) {
  const Node& labels = call.input(0);
  const Node& values = call.input(2);
  require_shape(values, {2}, "the values");
  const Sym depth = is_float(call.input(1).dtype())
                        ? Scalar::from_double(DType::Int64, call.known_float(1)).bits
                        : call.known_size(1);
  const int axis = call.axis("axis", -1, labels.rank() + 1);
  const Node classes = counting(depth, axis, labels.rank() + 1);
  const Node index = from_either_end(unsqueeze(cast(labels, DType::Int64), axis), depth);
  return where(eq(index, classes), prim::slice(values, 0, 1, 1), prim::slice(values, 0, 0, 1));
}

Results triangle(const Call& call) {
  const Sym diagonal = call.has_input(1) ? call.known_size(1) : 0;
  return (call.flag("upper", true) ? triu : tril)(call.input(0), diagonal);
}

constexpr Operator operators[] = {
    {"GatherElements", 11, gather_elements},
    {"GatherND", 11, gather_tuples},
    {"OneHot", 9, mark_classes, known(1), newest_opset, untrained(2)},
    {"ReverseSequence", 10, reverse_sequences},
    {"Scatter", 9, scatter_elements},
    {"ScatterElements", 11, scatter_elements},
    {"ScatterND", 11, scatter_tuples},
    {"TensorScatter", 24, write_cache},
    {"Trilu", 14, triangle, known(1)},
};
const OperatorTable table(operators);

}  // namespace

}  // namespace tg::onnx
