// How readers would like buffers laid out, which is the one thing that flows backward.
#pragma once

#include <map>

#include "schedule/pipeline.h"

namespace tg {

struct LayoutWish {
  enum class Reason : uint8_t {
    Rows,      // of a softmax or a normalisation
    Channels,  // that a convolution sums over
  };
  Reason reason;
  size_t place;  // in the buffer's shape, of the axis that should be innermost
};

// By buffer. The stages still have their indices.
std::map<int, LayoutWish> layout_wishes(const Pipeline& pipeline);

}  // namespace tg
