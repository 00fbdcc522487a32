#include "ops/window.h"

#include <algorithm>

#include "base/checked.h"
#include "base/error.h"
#include "ops/ops.h"

namespace tg::ops {

namespace {

Ints positive_per_axis(const Options& options, std::string_view key, const Ints& fallback) {
  Ints values = options.integers(key, 1, INT64_MAX);
  if (values.empty()) return fallback;
  if (values.size() == 1) return Ints(fallback.size(), values[0]);
  if (values.size() != fallback.size()) {
    fail(Code::Argument, key, " has ", values.size(),
         " numbers, but needs one, or one for each of ", fallback.size(), " axes");
  }
  return values;
}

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
  for (const int64_t amount : values) {
    if (amount < 0) fail(Code::Argument, "padding of ", amount, " is negative: only pairs may cut");
    pairs.insert(pairs.begin(), 2, amount);
  }
  return pairs;
}

}  // namespace

Window parse_window(const Options& options, const Ints& taps, const Ints& default_stride) {
  const size_t axes = taps.size();
  const Ints stride = positive_per_axis(options, "stride", default_stride);
  const Ints dilation = positive_per_axis(options, "dilation", Ints(axes, 1));
  const Ints padding = padding_pairs(options, axes);
  Window window;
  for (size_t axis = 0; axis < axes; ++axis) {
    const size_t pair = 2 * (axes - 1 - axis);
    window.push_back({taps[axis], stride[axis], dilation[axis], padding[pair], padding[pair + 1]});
  }
  return window;
}

Node slide(const Node& x, const Window& window, Scalar padding) {
  Shape pairs;
  for (const WindowAxis& along : window) pairs.insert(pairs.begin(), {along.before, along.after});
  const Node padded = pad(x, pairs, constant(padding));

  Shape shape = padded.shape();
  Ints args;
  int64_t axis = x.rank() - std::ssize(window);
  for (const WindowAxis& along : window) {
    const Sym& size = padded.dim(axis);
    const int64_t span = saturating_add(saturating_mul(along.taps - 1, along.dilation), 1);
    if (span > size.max() || !always_le(span, size)) {
      fail(Code::Shape, "a window that spans ", span, " elements ",
           span > size.max() ? "does" : "may", " not fit in a padded size of ", size);
    }
    // A stride or a dilation that is never taken may be huge, and would overflow in an index.
    const int64_t stride = std::min(along.stride, size.max());
    args.insert(args.end(), {axis, stride, along.taps == 1 ? 1 : along.dilation});
    shape[axis++] = (size - span) / stride + 1;
    shape.emplace_back(along.taps);
  }
  return Node({Op::Window, x.dtype(), std::move(shape), {padded}, std::move(args)});
}

}  // namespace tg::ops
