// What is done to a model, and learnt of it, before any shape is known.
#pragma once

#include <functional>
#include <unordered_set>

#include "format/onnx/model.h"

namespace tg::onnx {

using NameSet = std::unordered_set<Name>;

// functions.cpp
// Puts a function's body in the place of each call to it, and gives each node its opset and its
// definition.
void inline_functions(Model& model);

// usage.cpp
// Calls `visit` with the graph, and with each one inside it.
void for_each_graph(const GraphProto& graph, const std::function<void(const GraphProto&)>& visit);
// Keeps the nodes and initializers that the outputs need, each after those that it needs, and gives
// the names that they use. Refuses a cycle, and a name that is defined twice.
NameSet keep_what_is_needed(GraphProto& graph);
// The values whose elements must be known at load, because a shape or a branch depends on them.
NameSet deciding_values(const GraphProto& graph);
// The initializers of floats that training is to change. None of them is among `deciding`.
NameSet trained_initializers(const GraphProto& graph, const NameSet& deciding);
// Each operator without a definition, once, as text for a message.
std::vector<std::string> unsupported_operators(const GraphProto& graph);

}  // namespace tg::onnx
