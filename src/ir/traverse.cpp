#include "ir/traverse.h"

#include <algorithm>

#include "base/hash.h"
#include "ir/sym.h"

namespace tg {
namespace {

Nodes look_up(std::span<const Node> nodes, const NodeMap<Node>& rebuilt) {
  Nodes found;
  found.reserve(nodes.size());
  for (const Node& node : nodes) found.push_back(rebuilt.at(node));
  return found;
}

// Every pass walks graphs, so this set is one flat table, with no allocation for each node.
class SeenNodes {
 public:
  // Whether it was new.
  bool insert(const NodeFields* node) {
    if (2 * count_ >= table_.size()) grow();
    const NodeFields*& entry = entry_for(node);
    if (entry != nullptr) return false;
    entry = node;
    ++count_;
    return true;
  }

 private:
  using Table = std::vector<const NodeFields*>;

  const NodeFields*& entry_for(const NodeFields* node) {
    const size_t mask = table_.size() - 1;
    size_t at = hash_mix(0, reinterpret_cast<uintptr_t>(node)) & mask;
    while (table_[at] != nullptr && table_[at] != node) at = (at + 1) & mask;
    return table_[at];
  }

  void grow() {
    constexpr size_t least_size = 64;
    const size_t size = std::max(least_size, 4 * table_.size());
    for (const NodeFields* node : std::exchange(table_, Table(size))) {
      if (node != nullptr) entry_for(node) = node;
    }
  }

  Table table_;
  size_t count_ = 0;
};

// Tells the nodes that may hold one of the keys from those that can't.
class KeyFilter {
 public:
  explicit KeyFilter(const NodeMap<Node>& replacements) {
    for (const auto& [key, value] : replacements) {
      if (key.op() == Op::Axis) {
        axes_ |= uint64_t{1} << key.arg(0);
      } else {
        (key.op() == Op::Var ? variables_ : anything_) = true;
      }
    }
  }

  bool variables() const { return variables_; }
  bool may_change(const Node& node) const {
    return anything_ || (node.axes() & axes_) != 0 || (variables_ && node.has_variables());
  }

 private:
  uint64_t axes_ = 0;
  bool variables_ = false;
  bool anything_ = false;
};

}  // namespace

Nodes topological_order(std::span<const Node> roots,
                        const std::function<bool(const Node&)>& enter) {
  struct Visit {
    const Node* node;
    size_t next_source;
  };
  Nodes order;
  SeenNodes seen;
  std::vector<Visit> stack;
  const auto push = [&](const Node& node) {
    if (!seen.insert(&node.fields())) return;
    stack.push_back({&node, !enter || enter(node) ? 0 : node.sources().size()});
  };
  for (const Node& root : roots) {
    push(root);
    while (!stack.empty()) {
      Visit& visit = stack.back();
      if (visit.next_source < visit.node->sources().size()) {
        push(visit.node->source(visit.next_source++));
      } else {
        order.push_back(*visit.node);
        stack.pop_back();
      }
    }
  }
  return order;
}

Nodes transform(std::span<const Node> roots, const std::function<Node(const Node&)>& step) {
  NodeMap<Node> rebuilt;
  for (const Node& node : topological_order(roots)) {
    rebuilt.emplace(node, step(with_sources(node, look_up(node.sources(), rebuilt))));
  }
  return look_up(roots, rebuilt);
}

Nodes substitute(std::span<const Node> roots, const NodeMap<Node>& replacements) {
  const KeyFilter filter(replacements);
  const auto enter = [&](const Node& node) {
    return filter.may_change(node) && !replacements.contains(node);
  };
  const auto rebuild = [&](const Node& node, Nodes sources) {
    if (filter.variables() && !std::ranges::all_of(node.shape(), &Sym::is_constant)) {
      NodeFields fields = node.fields();
      fields.shape = substitute(node.shape(), replacements);
      fields.sources = std::move(sources);
      return Node(std::move(fields));
    }
    return sources == node.sources() ? node : canonical(with_sources(node, std::move(sources)));
  };
  NodeMap<Node> rebuilt;
  for (const Node& node : topological_order(roots, enter)) {
    if (const auto found = replacements.find(node); found != replacements.end()) {
      rebuilt.emplace(node, found->second);
    } else {
      rebuilt.emplace(node, enter(node) ? rebuild(node, look_up(node.sources(), rebuilt)) : node);
    }
  }
  return look_up(roots, rebuilt);
}

Node substitute(const Node& root, const NodeMap<Node>& replacements) {
  return substitute(std::span(&root, 1), replacements)[0];
}

Sym substitute(const Sym& size, const NodeMap<Node>& replacements) {
  return size.is_constant() ? size : Sym(substitute(size.node(), replacements));
}

Shape substitute(const Shape& shape, const NodeMap<Node>& replacements) {
  Shape result;
  result.reserve(shape.size());
  for (const Sym& size : shape) result.push_back(substitute(size, replacements));
  return result;
}

}  // namespace tg
