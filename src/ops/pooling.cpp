// Pooling, as a reduction over the taps of a window.
#include "ops/pooling.h"

#include <algorithm>

#include "base/error.h"
#include "ops/composite.h"
#include "ops/primitives.h"
#include "ops/promotion.h"
#include "ops/scatter.h"

namespace tg::ops {

namespace {

constexpr size_t max_pooled_axes = 3;

// The `index` of the tap that gave each window its maximum. As in PyTorch, that is the last NaN, or
// else the first of the `largest`. The index rises with the taps, and stays below `limit`.
Node winner(const Node& taps, const Node& largest, const Node& index, const Sym& limit,
            const Ints& axes) {
  // A NaN bids -1 - index, so one minimum finds the winner in both cases.
  const Node bids =
      where(ne(taps, taps), integer(-1) - index, where(largest, index, size_value(limit)));
  const Node best = prim::reduce(Op::Min, bids, axes);
  return maximum(best, integer(-1) - best);
}

// Each element's row-major position, in a dtype that also holds their number.
Node flat_positions(const Shape& shape) {
  return prim::cast(prim::positions(shape, 0, row_major_strides(shape)), index_dtype(numel(shape)));
}

// The inputs are the windows and, if there is padding, a mask of the taps that are not padding.
// The attributes are the axes of the taps.
Node max_pool_gradient(const Node& y, const Node& dy, size_t) {
  const Node& taps = y.source(1);
  const Shape window(taps.shape().begin() + y.arg(0), taps.shape().end());
  const Node index = prim::broadcast(flat_positions(window), taps.shape());
  Node largest = eq(taps, y);
  if (y.sources().size() > 2) largest = prim::binary(Op::And, largest, y.source(2));
  return where(eq(index, winner(taps, largest, index, numel(window), y.args())), dy, number(0));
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

Window pooling_window(const Node& x, const Ints& taps, const Options& options) {
  if (taps.empty() || taps.size() > max_pooled_axes) {
    fail(Code::Argument, "a window has 1 to ", max_pooled_axes, " axes, not ", taps.size());
  }
  if (std::ranges::min(taps) < 1) {
    fail(Code::Argument, "the window (", join(taps), ") must have positive sizes");
  }
  if (taps.size() > x.shape().size()) {
    fail(Code::Shape, "the window (", join(taps), ") has more axes than ", x.shape());
  }
  Window window = parse_window(options, taps, taps);
  const Ints amounts = options.integers("padding", -max_elements, max_elements);
  if (!amounts.empty() && amounts.size() != 2 * taps.size() && std::ranges::min(amounts) < 0) {
    fail(Code::Argument, "padding of ", std::ranges::min(amounts),
         " is negative: only pairs may cut");
  }
  for (const WindowAxis& along : window) {
    const int64_t padding = std::max(along.before, along.after);
    if (padding > along.taps / 2) {
      fail(Code::Argument, "padding of ", padding, " is more than half a window of ", along.taps);
    }
  }
  return window;
}

Window max_window(const Node& x, const Ints& taps, const char* options) {
  refuse_bool(x.dtype());
  return pooling_window(x, taps, Options(options, {"stride", "dilation", "padding", "ceil_mode"}));
}

bool is_padded(const WindowAxis& along) {
  return along.before > 0 || along.after > 0 || along.ceil_mode;
}

Shape pooled_sizes(const Node& x, const Window& window) {
  return {x.shape().end() - std::ssize(window), x.shape().end()};
}

Node without_taps(const Node& reduced, const Node& x) {
  return prim::reshape(reduced, {reduced.shape().begin(), reduced.shape().begin() + x.rank()});
}

// How many taps of each window along an axis lie before the place `limit` of the padded axis.
Node taps_before(const Sym& limit, const Sym& positions, const WindowAxis& along) {
  const int64_t dilation = along.taps == 1 ? 1 : along.dilation;
  const Node room = prim::positions({positions}, limit + dilation - 1, {-along.stride});
  return clamp(floor_div(room, integer(dilation)), integer(0), integer(along.taps));
}

// What each of the `sums` is divided by. What runs past the padding never counts.
Node window_counts(const Node& x, const Node& sums, const Window& window, bool with_padding) {
  Node counts = number(1);
  for (int axis = x.rank() - static_cast<int>(window.size()); const WindowAxis& along : window) {
    Node count = integer(along.taps);
    if (with_padding ? along.ceil_mode : is_padded(along)) {
      const int64_t first = with_padding ? 0 : std::max<int64_t>(along.before, 0);
      const int64_t tail = with_padding ? along.after : std::min<int64_t>(along.after, 0);
      count = taps_before(along.before + x.dim(axis) + tail, sums.dim(axis), along) -
              taps_before(first, sums.dim(axis), along);
      count = line_along(prim::cast(count, sums.dtype()), axis, x.rank());
    }
    counts = counts * count;
    ++axis;
  }
  return counts;
}

}  // namespace

Node max_pool(const Node& x, const Window& window) {
  const Window reach = reach_of(x, window).window;
  const Node taps = slide(x, reach, Scalar::lowest(x.dtype()));
  const Ints axes = axis_range(x.rank(), taps.rank());

  Nodes inputs = {taps};
  // Padding ties with an input of -infinity, and must not take its gradient.
  if (std::ranges::any_of(reach, is_padded)) {
    inputs.push_back(slide(prim::trues(x.shape()), reach, Scalar::from_int(DType::Bool, 0)));
  }
  const Node largest = prim::reduce(Op::Max, taps, axes);
  return without_taps(max_pool_composite(largest, std::move(inputs), axes), x);
}

Node max_pool_indices(const Node& x, const Window& window) {
  const Window reach = reach_of(x, window).window;
  const Node taps = slide(x, reach, Scalar::lowest(x.dtype()));
  const Ints axes = axis_range(x.rank(), taps.rank());
  const Node positions = flat_positions(pooled_sizes(x, reach));
  // Padding lies past every position, so it loses a tie.
  const int64_t limit = numel(positions.shape()).max();
  const Node index = slide(positions, reach, Scalar::from_int(positions.dtype(), limit));
  const Node largest = eq(taps, prim::reduce(Op::Max, taps, axes));
  return without_taps(winner(taps, largest, index, limit, axes), x);
}

Node sum_pool(const Node& x, const Window& window) {
  const Node wide = widened(x);
  const Node taps = slide(wide, reach_of(x, window).window, Scalar::from_int(wide.dtype(), 0));
  return without_taps(prim::reduce(Op::Add, taps, axis_range(x.rank(), taps.rank())), x);
}

Node avg_pool(const Node& x, const Window& window, bool count_padding) {
  const Node sums = sum_pool(x, window);
  return prim::cast(sums / window_counts(x, sums, window, count_padding), floating(x.dtype()));
}

Node max_pool2d(const Node& x, const Ints& window, const char* options) {
  return max_pool(x, max_window(x, window, options));
}

Node max_pool2d_indices(const Node& x, const Ints& window, const char* options) {
  return max_pool_indices(x, max_window(x, window, options));
}

Node max_unpool2d(const Node& x, const Node& indices, const Ints& window, const char* options) {
  const Options parsed(options, {"stride", "dilation", "padding", "output_size"});
  const Window sliding = pooling_window(x, window, parsed);
  require_integer(indices.dtype(), "the indices");
  if (indices.shape() != x.shape()) {
    fail(Code::Shape, "the indices ", indices.shape(), " must have the input's shape, ", x.shape());
  }
  const int first = x.rank() - static_cast<int>(window.size());
  const Ints asked = per_axis(parsed, "output_size", Ints(window.size(), 0), 1);
  Shape shape = x.shape();
  for (size_t i = 0; i < window.size(); ++i) {
    Sym& size = shape[first + i];
    size = asked[i] > 0 ? asked[i] : sliding[i].extent(size) - sliding[i].before - sliding[i].after;
  }
  check_shape(shape);
  const auto rows = [first](const Node& y) { return flatten(y, first, -1); };
  return prim::reshape(scatter(rows(prim::zeros(shape, x.dtype())), first, rows(indices), rows(x)),
                       shape);
}

Node avg_pool2d(const Node& x, const Ints& window, const char* options) {
  const Options parsed(options,
                       {"stride", "dilation", "padding", "ceil_mode", "count_include_pad"});
  const Window sliding = pooling_window(x, window, parsed);
  return avg_pool(x, sliding, parsed.flag("count_include_pad", true));
}

}  // namespace tg::ops
