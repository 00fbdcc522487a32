// Reductions, running sums and products, and the positions of extremes.
#include "format/onnx/operators/operands.h"
#include "ops/ops.h"
#include "ops/primitives.h"
#include "ops/promotion.h"
#include "ops/scan.h"
#include "ops/sort.h"

namespace tg::onnx {

namespace {

using namespace ops;

using Reducer = Node (*)(const Node& x, const Axes& axes, bool keepdim);

Node reduced(const Call& call, Reducer reduce) {
  const Node& x = call.input(0);
  Axes axes = call.ints_from(1, "axes");
  if (!axes || axes->empty()) axes = call.flag("noop_with_empty_axes") ? Axes(Ints{}) : Axes();
  return cast(reduce(x, axes, call.flag("keepdims", true)), x.dtype());
}

template <Reducer Reduce>
Results reduction(const Call& call) {
  return reduced(call, Reduce);
}

// Unlike max and min, it has an answer for no elements: the dtype's far end.
template <Op Extreme>
Node extreme(const Node& x, const Axes& axes, bool keepdim) {
  const Ints resolved = resolve_axes(x, axes);
  const Node wide = cast(x, working_dtype(x.dtype()));
  return drop_unless_kept(prim::reduce(Extreme, wide, resolved), resolved, keepdim);
}

// float32 does not hold every 32-bit integer.
Node as_real(const Node& x) { return is_float(x.dtype()) ? widened(x) : cast(x, DType::Float64); }

Node average(const Node& x, const Axes& axes, bool keepdim) {
  return mean(as_real(x), axes, keepdim);
}

Node sum_of_sizes(const Node& x, const Axes& axes, bool keepdim) {
  return sum(abs(x), axes, keepdim);
}

Node sum_of_squares(const Node& x, const Axes& axes, bool keepdim) {
  return sum(square(cast(x, working_dtype(x.dtype()))), axes, keepdim);
}

Node length(const Node& x, const Axes& axes, bool keepdim) {
  return euclidean_norm(as_real(x), axes, keepdim);
}

Node log_of_sum(const Node& x, const Axes& axes, bool keepdim) {
  return log(sum(as_real(x), axes, keepdim));
}

Node log_of_exponentials(const Node& x, const Axes& axes, bool keepdim) {
  return logsumexp(as_real(x), axes, keepdim);
}

Node position_of(const Call& call, Node (*find)(const Node&, int, bool)) {
  const Node& x = call.input(0);
  const int axis = call.axis("axis", 0, x.rank());
  const bool last = call.flag("select_last_index");
  const Node found =
      cast(find(last ? flip(x, {axis}) : x, axis, call.flag("keepdims", true)), DType::Int64);
  return last ? size_value(x.dim(axis) - 1) - found : found;
}

Results arg_max(const Call& call) { return position_of(call, argmax); }
Results arg_min(const Call& call) { return position_of(call, argmin); }

Node running(const Call& call, Node (*scan)(const Node&, int), int64_t neutral) {
  const Node& x = call.input(0);
  const int axis = resolve_axis(call.known_int(1), x.rank());
  const Ints turned = call.flag("reverse") ? Ints{axis} : Ints{};
  Node y = cast(scan(flip(x, turned), axis), x.dtype());
  if (call.flag("exclusive")) {
    y = prim::pad(y, axis, 1, x.dim(axis), Scalar::from_int(x.dtype(), neutral));
  }
  return flip(y, turned);
}

Results running_sum(const Call& call) { return running(call, cumsum, 0); }
Results running_product(const Call& call) { return running(call, cumprod, 1); }

// Sorted, which sorted=0 allows too.
Results top_k(const Call& call) {
  const Node& x = call.input(0);
  const Sym k = call.opset() >= 10 ? call.known_size(1) : call.integer("k");
  const Nodes best = topk(x, k, call.axis("axis", -1, x.rank()), call.flag("largest", true));
  return Nodes{best[0], cast(best[1], DType::Int64)};
}

constexpr Operator operators[] = {
    {"ArgMax", 1, arg_max},
    {"ArgMin", 1, arg_min},
    {"CumProd", 26, running_product, known(1)},
    {"CumSum", 11, running_sum, known(1)},
    {"ReduceL1", 1, reduction<sum_of_sizes>, known(1)},
    {"ReduceL2", 1, reduction<length>, known(1)},
    {"ReduceLogSum", 1, reduction<log_of_sum>, known(1)},
    {"ReduceLogSumExp", 1, reduction<log_of_exponentials>, known(1)},
    {"ReduceMax", 1, reduction<extreme<Op::Max>>, known(1)},
    {"ReduceMean", 1, reduction<average>, known(1)},
    {"ReduceMin", 1, reduction<extreme<Op::Min>>, known(1)},
    {"ReduceProd", 1, reduction<prod>, known(1)},
    {"ReduceSum", 1, reduction<sum>, known(1)},
    {"ReduceSumSquare", 1, reduction<sum_of_squares>, known(1)},
    {"TopK", 1, top_k, known(1)},
};
const OperatorTable table(operators);

}  // namespace

}  // namespace tg::onnx
