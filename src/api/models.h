// What tg.h calls a model: a layer, an optimizer, or a dict of tensors and models.
#pragma once

#include "runtime/graph.h"

namespace tg::api {

// Its own tensors, under dotted names.
NamedTensors state_of(void* model);

}  // namespace tg::api
