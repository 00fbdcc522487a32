#include "ops/window.h"

#include <algorithm>

#include "base/checked.h"
#include "base/error.h"
#include "ops/ops.h"
#include "ops/primitives.h"

namespace tg::ops {

namespace {

// As (before, after) pairs, the last axis first.
Ints padding_pairs(const Options& options, size_t axes) {
  Ints values = options.integers("padding", -max_elements, max_elements);
  if (values.size() == 2 * axes) return values;
  if (values.size() > 1 && values.size() != axes) {
    fail(Code::Argument, "padding has ", values.size(),
         " numbers, but needs one, or one or two for", " each of ", axes, " axes");
  }
  values.resize(axes, values.empty() ? 0 : values[0]);
  Ints pairs;
  for (const int64_t amount : values) pairs.insert(pairs.begin(), 2, amount);
  return pairs;
}

Node padded(const Node& x, const Window& window, Scalar padding) {
  Shape pairs;
  for (const WindowAxis& along : window) pairs.insert(pairs.begin(), {along.before, along.after});
  return pad(x, pairs, constant(padding));
}

Sym count_positions(const Sym& size, const WindowAxis& along) {
  const Sym length = size + along.before + along.after;
  const int64_t overhang = along.ceil_mode ? along.stride - 1 : 0;
  const int64_t least = std::max<int64_t>(along.span() - overhang, 1);
  if (least > length.max() || along.span() > max_elements || !always_le(least, length)) {
    fail(Code::Shape, "a window that spans ", along.span(), " elements ",
         along.span() > length.max() ? "does" : "may", " not fit in a padded size of ", length);
  }
  const Sym count = (length - along.span() + overhang) / along.stride + 1;
  if (!along.ceil_mode) return count;
  return tg::min(count, ceil_div(length - std::max<int64_t>(along.after, 0), along.stride));
}

// The args of an Op::Window or an Op::Fold whose elements, with their padding, have this shape.
Ints window_args(const Shape& shape, const Window& window) {
  Ints args;
  int64_t axis = std::ssize(shape) - std::ssize(window);
  for (const WindowAxis& along : window) {
    // A stride or a dilation that is never taken may be huge, and would overflow in an index.
    const int64_t stride = std::min(along.stride, shape[axis].max());
    args.insert(args.end(), {axis++, stride, along.taps == 1 ? 1 : along.dilation});
  }
  return args;
}

}  // namespace

int64_t WindowAxis::span() const { return saturating_add(saturating_mul(taps - 1, dilation), 1); }

Sym WindowAxis::extent(const Sym& positions) const {
  if (!always_le(1, positions)) {
    fail(Code::Shape, "a spatial axis must have a positive size, not ", positions);
  }
  return (positions - 1) * stride + span();
}

Ints per_axis(const Options& options, std::string_view key, const Ints& fallback, int64_t least) {
  Ints values = options.integers(key, least, INT64_MAX);
  if (values.empty()) return fallback;
  if (values.size() == 1) return Ints(fallback.size(), values[0]);
  if (values.size() != fallback.size()) {
    fail(Code::Argument, key, " has ", values.size(),
         " numbers, but needs one, or one for each of ", fallback.size(), " axes");
  }
  return values;
}

Window parse_window(const Options& options, const Ints& taps, const Ints& default_stride) {
  const size_t axes = taps.size();
  const Ints stride = per_axis(options, "stride", default_stride, 1);
  const Ints dilation = per_axis(options, "dilation", Ints(axes, 1), 1);
  const Ints padding = padding_pairs(options, axes);
  const bool ceil_mode = options.flag("ceil_mode", false);
  // No padded axis is this long, so a longer stride means the same.
  constexpr int64_t longest_stride = 4 * max_elements;
  Window window;
  for (size_t axis = 0; axis < axes; ++axis) {
    const size_t pair = 2 * (axes - 1 - axis);
    window.push_back({taps[axis], std::min(stride[axis], longest_stride), dilation[axis],
                      padding[pair], padding[pair + 1], ceil_mode});
  }
  return window;
}

Node slide(const Node& x, const Window& window, Scalar padding) {
  Node elements = padded(x, window, padding);
  Shape shape = elements.shape();
  int axis = x.rank() - static_cast<int>(window.size());
  for (const WindowAxis& along : window) {
    const Sym positions = count_positions(x.dim(axis), along);
    if (along.ceil_mode) elements = prim::pad(elements, axis, 0, along.extent(positions), padding);
    shape[axis++] = positions;
    shape.emplace_back(along.taps);
  }
  Ints args = window_args(elements.shape(), window);
  return Node({Op::Window, x.dtype(), std::move(shape), {elements}, std::move(args)});
}

Reach reach_of(const Node& x, const Window& window) {
  Reach reach = {window, Ints(window.size(), 0)};
  const int first_axis = x.rank() - static_cast<int>(window.size());
  for (size_t i = 0; i < window.size(); ++i) {
    WindowAxis& along = reach.window[i];
    const Sym& size = x.dim(first_axis + static_cast<int>(i));
    if (!size.is_constant() || size == 0 || along.before < 0 || along.after < 0) continue;
    if (along.span() > max_elements) continue;  // for slide to refuse
    const int64_t last_start = (count_positions(size, along).constant() - 1) * along.stride;
    const int64_t end = along.before + size.constant();
    const int64_t first = ceil_div(std::max<int64_t>(along.before - last_start, 0), along.dilation);
    const int64_t taps = std::min(along.taps, ceil_div(end, along.dilation)) - first;
    if (taps < 1 || taps == along.taps) continue;
    const int64_t skipped = first * along.dilation;
    along.taps = taps;
    along.before -= skipped;
    along.after = skipped + last_start + along.span() - end;
    along.ceil_mode = false;
    reach.first_taps[i] = first;
  }
  return reach;
}

Node overlap_add(const Node& taps, const Window& window) {
  Shape shape(taps.shape().begin(), taps.shape().end() - std::ssize(window));
  const int first = static_cast<int>(shape.size() - window.size());
  for (int axis = first; const WindowAxis& along : window) {
    shape[axis] = along.extent(shape[axis]);
    ++axis;
  }
  check_shape(shape);
  Node sums({Op::Fold, taps.dtype(), shape, {taps}, window_args(shape, window)});
  for (int axis = first; const WindowAxis& along : window) {
    const Sym length = shape[axis] - along.before - along.after;
    if (!always_le(1, length)) {
      fail(Code::Shape, "padding (", along.before, ", ", along.after, ") leaves nothing of the ",
           shape[axis], " elements of axis ", axis);
    }
    sums = prim::pad(sums, axis++, -along.before, length, Scalar::from_int(taps.dtype(), 0));
  }
  check_shape(sums.shape());
  return sums;
}

}  // namespace tg::ops
