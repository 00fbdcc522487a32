// Looking rows up, in the manner of ops.h.
#pragma once

#include "ops/ops.h"

namespace tg::ops {

Node embedding(const Node& index, const Node& weight);

}  // namespace tg::ops
