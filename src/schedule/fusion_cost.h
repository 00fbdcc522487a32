// Weighs storing a node against computing it wherever it is needed.
#pragma once

#include <span>
#include <unordered_set>

#include "ir/traverse.h"

namespace tg {

// Whether the node only chooses which element of its source to read.
bool is_view(const Node& node);

// What the node adds to a kernel's compile time, in units of one cheap operation.
int compile_cost(const Node& node);

// Costs are per element, in units of one cheap vector operation.
class FusionCost {
 public:
  // `order` has sources first.
  explicit FusionCost(std::span<const Node> order);

  // `evaluations` is how many elements would be computed in all. `cached` says that the repeats are
  // within one row of one kernel, so that they read nothing from memory again.
  bool worth_storing(const Node& node, double evaluations, bool cached) const;
  // Whether it is a contraction, or elementwise work on one.
  bool is_epilogue(const Node& node) const { return epilogues_.contains(node); }
  // Whether it should be a kernel of its own, which is then likely to be compiled already.
  bool stands_alone(const Node& node) const { return alone_.contains(node); }

 private:
  void find_long_runs(std::span<const Node> order);

  std::unordered_set<Node> alone_;
  std::unordered_set<Node> epilogues_;
  NodeMap<double> costs_;  // with everything that would be inlined into it
};

}  // namespace tg
