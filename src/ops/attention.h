// Scaled dot-product attention, in the manner of ops.h.
#pragma once

#include "ops/ops.h"

namespace tg::ops {

struct Attention {
  Node query;
  Node key;
  Node value;
  Node mask;   // may be null
  Node scale;  // a scalar, or null for the default
  bool causal = false;
  bool grouped = false;
  // Whether a query that sees no key gives zeros, or NaN as a plain softmax does.
  bool safe = true;
};

Node attention(const Attention& operands);

// The same in two steps, so that dropout can come between them.
Node attention_weights(const Attention& operands);
Node attend(const Node& weights, const Attention& operands);

}  // namespace tg::ops
