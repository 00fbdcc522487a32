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
  bool ceil_mode;  // keep a last window that runs past the padding, if it starts before that

  // From the first tap to the last, with both.
  int64_t span() const;
  // The elements that this many windows in a row cover. Refuses a count that may be 0.
  Sym extent(const Sym& positions) const;
};
using Window = std::vector<WindowAxis>;

// An option with one number of at least `least`, or one for each entry of `fallback`.
Ints per_axis(const Options& options, std::string_view key, const Ints& fallback, int64_t least);

// From the options stride, dilation, padding and ceil_mode. Each list has an entry for each axis.
Window parse_window(const Options& options, const Ints& taps, const Ints& default_stride);

// Pads the last axes of x, replaces them with the window's positions, and appends the axes of its
// taps. Refuses a window that does not fit.
Node slide(const Node& x, const Window& window, Scalar padding);

// A window with the same positions, less the taps at its ends that only ever meet padding. An axis
// whose size varies, or whose padding is negative, keeps all its taps.
struct Reach {
  Window window;
  Ints first_taps;  // their numbers in the whole window
};
Reach reach_of(const Node& x, const Window& window);

// The adjoint of slide: adds up the taps that fall on each element, and cuts the padding off.
Node overlap_add(const Node& taps, const Window& window);

}  // namespace tg::ops
