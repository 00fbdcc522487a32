// Pooling, as a reduction over the taps of a window.
#include <algorithm>

#include "base/error.h"
#include "ops/composite.h"
#include "ops/networks.h"
#include "ops/primitives.h"
#include "ops/promotion.h"
#include "ops/shapes.h"
#include "ops/window.h"

namespace tg::ops {

namespace {

constexpr size_t max_pooled_axes = 3;

// The inputs are the windows and, if there is padding, a mask of the taps that are not padding.
// The attributes are the axes of the taps. As in PyTorch, the last NaN takes the gradient, or else
// the first largest value.
Node max_pool_gradient(const Node& y, const Node& dy, size_t) {
  const Node& taps = y.source(1);
  const Shape window(taps.shape().begin() + y.arg(0), taps.shape().end());
  const Sym count = numel(window);
  const DType dtype = index_dtype(count);
  const Node index =
      conform(prim::positions(window, 0, row_major_strides(window)), dtype, taps.shape());

  Node largest = eq(taps, y);
  if (y.sources().size() > 2) largest = prim::binary(Op::And, largest, y.source(2));
  // A NaN bids -1 - index, so one minimum finds the winner in both cases.
  const Node bids =
      where(ne(taps, taps), integer(-1) - index, where(largest, index, size_value(count)));
  const Node best = prim::reduce(Op::Min, bids, y.args());
  const Node winner = maximum(best, integer(-1) - best);
  return where(eq(index, winner), dy, number(0));
}

bool max_pool_fits(const Node& y) {
  const Node& taps = y.source(1);
  if (y.args().empty() || y.args() != axis_range(y.arg(0), taps.rank())) return false;
  Shape pooled = taps.shape();
  for (const int64_t axis : y.args()) pooled[axis] = 1;
  const Node& mask = y.sources().back();
  return taps.dtype() == y.dtype() && pooled == y.shape() &&
         (y.sources().size() == 2 ||
          (y.sources().size() == 3 && mask.dtype() == DType::Bool && mask.shape() == taps.shape()));
}
const Composite max_pool_composite("max_pool", max_pool_gradient, max_pool_fits);

Window pooling_window(const Node& x, const Ints& taps, const char* options) {
  const Options parsed(options, {"stride", "dilation", "padding"});
  if (taps.empty() || taps.size() > max_pooled_axes) {
    fail(Code::Argument, "a window has 1 to ", max_pooled_axes, " axes, not ", taps.size());
  }
  if (std::ranges::min(taps) < 1) {
    fail(Code::Argument, "the window (", join(taps), ") must have positive sizes");
  }
  if (taps.size() > x.shape().size()) {
    fail(Code::Shape, "the window (", join(taps), ") has more axes than ", x.shape());
  }
  Window window = parse_window(parsed, taps, taps);
  for (const WindowAxis& along : window) {
    const int64_t padding = std::max(along.before, along.after);
    if (padding > along.taps / 2) {
      fail(Code::Argument, "padding of ", padding, " is more than half a window of ", along.taps);
    }
  }
  return window;
}

bool is_padded(const WindowAxis& along) { return along.before > 0 || along.after > 0; }

}  // namespace

Node max_pool2d(const Node& x, const Ints& window, const char* options) {
  refuse_bool(x.dtype());
  const Window sliding = pooling_window(x, window, options);
  const Node taps = slide(x, sliding, Scalar::lowest(x.dtype()));
  const Ints axes = axis_range(x.rank(), taps.rank());

  Nodes inputs = {taps};
  // Padding ties with an input of -infinity, and must not take its gradient.
  if (std::ranges::any_of(sliding, is_padded)) {
    const Node everywhere = constant(Scalar::from_int(DType::Bool, 1), x.shape());
    inputs.push_back(slide(everywhere, sliding, Scalar::from_int(DType::Bool, 0)));
  }
  const Node y = max_pool_composite(prim::reduce(Op::Max, taps, axes), std::move(inputs), axes);
  return prim::reshape(y, without_axes(y.shape(), axes));
}

}  // namespace tg::ops
