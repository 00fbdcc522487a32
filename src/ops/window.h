// The sliding windows that convolution and pooling share.
#pragma once

#include <vector>

#include "base/options.h"
#include "ir/node.h"

namespace tg::ops {

// How a window moves along one axis.
struct WindowAxis {
  int64_t taps;
  int64_t stride;
  int64_t dilation;
  int64_t before;
  int64_t after;
};
using Window = std::vector<WindowAxis>;

// From the options stride, dilation and padding. Each list has an entry for each axis.
Window parse_window(const Options& options, const Ints& taps, const Ints& default_stride);

// Pads the last axes of x, replaces them with the window's positions, and appends the axes of its
// taps. Refuses a window that does not fit.
Node slide(const Node& x, const Window& window, Scalar padding);

}  // namespace tg::ops
