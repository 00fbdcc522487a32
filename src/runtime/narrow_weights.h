// Storing a graph's weights in fewer bytes.
#pragma once

#include "runtime/graph.h"

namespace tg {

// As tg_graph_quantize. `storage` is int8 or a half type.
Graph narrow_weights(Graph graph, DType storage, int64_t min_elements);

}  // namespace tg
