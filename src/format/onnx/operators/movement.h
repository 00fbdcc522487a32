// What the operators on sequences share with those on tensors.
#pragma once

#include "ir/node.h"

namespace tg::onnx {

// Refuses sizes that do not add up to the axis.
Nodes split_into(const Node& x, int axis, const Shape& sizes);

}  // namespace tg::onnx
