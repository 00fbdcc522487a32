// Graphs as text, for debugging.
#pragma once

#include <span>
#include <string>

#include "ir/node.h"

namespace tg {

// One line for each node, sources first.
std::string print_graph(std::span<const Node> roots);

}  // namespace tg
