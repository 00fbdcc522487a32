// Walking and rebuilding graphs, with explicit stacks so that depth costs no call stack.
#pragma once

#include <functional>
#include <span>
#include <unordered_map>

#include "ir/node.h"

namespace tg {

template <class T>
using NodeMap = std::unordered_map<Node, T>;

// Every node under the roots once, sources first. `enter`, if given, says whether to visit a node's
// sources.
Nodes topological_order(std::span<const Node> roots,
                        const std::function<bool(const Node&)>& enter = nullptr);

// Rebuilds the graph, sources first. `step` gets each node over its new sources and returns what
// takes its place, which must have the same shape.
Nodes transform(std::span<const Node> roots, const std::function<Node(const Node&)>& step);

// Puts each value in the place of its key, all at once. Variables are replaced in shapes too.
Nodes substitute(std::span<const Node> roots, const NodeMap<Node>& replacements);
Node substitute(const Node& root, const NodeMap<Node>& replacements);
Sym substitute(const Sym& size, const NodeMap<Node>& replacements);
Shape substitute(const Shape& shape, const NodeMap<Node>& replacements);

}  // namespace tg
