// Matrix products, each as one contraction.
#pragma once

#include "ir/node.h"

namespace tg::ops {

Node matmul(const Node& a, const Node& b);
Node linear(const Node& x, const Node& weight, const Node& bias);

}  // namespace tg::ops
