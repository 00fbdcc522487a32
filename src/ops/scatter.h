// Writing to chosen elements, in the manner of ops.h.
#pragma once

#include "ops/ops.h"

namespace tg::ops {

Node scatter(const Node& x, int axis, const Node& index, const Node& values);
Node scatter_reduce(const Node& x, int axis, const Node& index, const Node& values,
                    const char* options);

}  // namespace tg::ops
