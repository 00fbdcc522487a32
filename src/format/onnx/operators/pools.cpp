// Pools, over a window or a whole image.
#include <algorithm>

#include "format/onnx/operators/operands.h"
#include "format/onnx/operators/sliding.h"
#include "ops/ops.h"
#include "ops/pooling.h"
#include "ops/primitives.h"
#include "ops/promotion.h"
#include "ops/scatter.h"

namespace tg::onnx {

namespace {

using namespace ops;

// From row-major positions in one channel, those in all of x.
Node places_in(const Node& x, Node places, bool column_major) {
  const Shape sizes = spatial_sizes(x);
  if (column_major) {
    const Shape strides = row_major_strides(sizes);
    Node turned = integer(0);
    for (size_t i = sizes.size(); i-- > 0;) {
      const Node along = mod(floor_div(places, size_value(strides[i])), size_value(sizes[i]));
      turned = turned * size_value(sizes[i]) + along;
    }
    places = turned;
  }
  Shape strides = row_major_strides(x.shape());
  std::fill(strides.begin() + leading_axes, strides.end(), 0);
  return places + prim::positions(places.shape(), 0, strides);
}

Results largest(const Call& call) {
  const Node& x = call.input(0);
  const Ints taps = pool_taps(call, x);
  if (!call.wants_output(1)) {
    const Sliding sliding = sliding_over(call, x, taps, Scalar::lowest(x.dtype()));
    return max_pool(sliding.x, sliding.window);
  }
  const Window window = sliding_over(call, x, taps, {}).window;
  const Node places = cast(max_pool_indices(x, window), DType::Int64);
  return Nodes{max_pool(x, window), places_in(x, places, call.flag("storage_order"))};
}

Results average(const Call& call) {
  const Node& x = call.input(0);
  const Window window = sliding_over(call, x, pool_taps(call, x), {}).window;
  return avg_pool(x, window, call.flag("count_include_pad"));
}

// The norm of the elements that `total` adds up.
template <class Total>
Node norm(const Call& call, const Total& total) {
  const Node& x = call.input(0);
  const auto p = static_cast<double>(count(call, "p", 2));
  const Node sums = total(pow(abs(widened(x)), number(p)));
  // The root's slope is infinite at 0.
  const Node vanishes = eq(sums, number(0));
  return cast(where(vanishes, number(0), pow(where(vanishes, number(1), sums), number(1 / p))),
              x.dtype());
}

Results window_norm(const Call& call) {
  return norm(call, [&](const Node& powers) {
    const Sliding sliding =
        sliding_over(call, powers, pool_taps(call, powers), Scalar::from_int(powers.dtype(), 0));
    return sum_pool(sliding.x, sliding.window);
  });
}

template <Node (*Reduce)(const Node&, const Axes&, bool)>
Node global(const Node& x) {
  require_rank(x, leading_axes, max_rank, "the input");
  return Reduce(x, axis_range(leading_axes, x.rank()), true);
}

Results global_norm(const Call& call) { return norm(call, global<sum>); }

Results unpool(const Call& call) {
  const Node& x = call.input(0);
  const Node& places = call.input(1);
  require_shape(places, x.shape(), "the indices");
  Shape shape = x.shape();
  for (int axis = leading_axes; const WindowAxis& along : window_of(call, pool_taps(call, x))) {
    shape[axis] = along.extent(shape[axis]) - along.before - along.after;
    ++axis;
  }
  check_shape(shape);
  // ONNX's tests count the indices in the inferred shape, and ONNX Runtime in the given one.
  if (call.has_input(2) && call.known_sizes(2) != shape) {
    fail(Code::Unsupported, "an output_shape other than ", shape,
         " is not supported: the indices are ambiguous");
  }
  const Node zeros = prim::zeros({numel(shape)}, x.dtype());
  return prim::reshape(scatter(zeros, 0, flatten(places, 0, -1), flatten(x, 0, -1)), shape);
}

constexpr Operator operators[] = {
    {"AveragePool", 7, average},        {"GlobalAveragePool", 1, unary<global<mean>>},
    {"GlobalLpPool", 2, global_norm},   {"GlobalMaxPool", 1, unary<global<ops::max>>},
    {"LpPool", 2, window_norm},         {"MaxPool", 1, largest},
    {"MaxUnpool", 9, unpool, known(2)},
};
const OperatorTable table(operators);

}  // namespace

}  // namespace tg::onnx
