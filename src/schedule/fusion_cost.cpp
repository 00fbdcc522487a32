#include "schedule/fusion_cost.h"

#include <algorithm>

#include "schedule/expression.h"

namespace tg {
namespace {

constexpr double load_cost = 4;
constexpr double store_cost = 8;
// Starting one more kernel, for all its elements together.
constexpr double launch_cost = 2000;
// A reduction must not be repeated, so what follows it is stored at the first fork.
constexpr double reduction_cost = 1e4;
// What is worth doing again to keep a softmax or a normalisation in one pass over memory.
constexpr double row_budget = 64;
// Each math function takes milliseconds to compile, so after this many in a row they are not fused.
constexpr int longest_fused_run = 64;

double own_cost(const Node& node) {
  switch (node.op()) {
    case Op::Round: return 3;
    case Op::Sin:
    case Op::Cos:
    case Op::Pow:
    case Op::Fmod: return 50;
    case Op::Div:
    case Op::Sqrt: return 5;
    case Op::FloorDiv:
    case Op::Mod:
    case Op::Gather: return 30;
    default: break;
  }
  if (is_math_function(node.op())) return 14;
  return is_view(node) ? 0 : 1;
}

}  // namespace

bool is_view(const Node& node) {
  switch (node.op()) {
    case Op::Reshape:
    case Op::Permute:
    case Op::Expand:
    case Op::Slice:
    case Op::Strided:
    case Op::Window: return true;
    default: return false;
  }
}

int compile_cost(const Node& node) {
  constexpr int per_loop = 16;
  constexpr int per_division = 16;  // of integers, which goes lane by lane
  constexpr int per_test_of_bounds = 4;
  switch (node.op()) {
    case Op::Reduce:
    case Op::Fold: return per_loop;
    case Op::FloorDiv:
    case Op::Mod: return per_division;
    case Op::Pad:
    case Op::Gather: return per_test_of_bounds;
    case Op::Cat: return per_test_of_bounds * static_cast<int>(node.sources().size());
    default: break;
  }
  // It is spelled out in about as many operations as it costs to run.
  if (is_math_function(node.op())) return static_cast<int>(own_cost(node));
  return is_view(node) ? 0 : 1;
}

void FusionCost::find_long_runs(std::span<const Node> order) {
  NodeMap<int> runs;  // the most math functions on a path of elementwise work and views to a node
  for (const Node& node : order) {
    if (!is_elementwise(node.op()) && !is_view(node)) continue;
    int run = 0;
    for (const Node& source : node.sources()) {
      if (const auto found = runs.find(source); found != runs.end())
        run = std::max(run, found->second);
    }
    if (is_math_function(node.op()) && ++run > longest_fused_run) alone_.insert(node);
    if (run > 0) runs[node] = run;
  }
}

FusionCost::FusionCost(std::span<const Node> order) {
  find_long_runs(order);
  NodeMap<int> users;
  for (const Node& node : order) {
    for (const Node& source : node.sources()) ++users[source];
  }
  const auto inlined = [&](const Node& source) {
    const double cost = costs_.at(source);
    // A shared source is stored if it is dear, and is then only loaded.
    return users[source] > 1 ? std::min(cost, 2 * load_cost) : cost;
  };
  for (const Node& node : order) {
    double cost = own_cost(node);
    switch (node.op()) {
      case Op::Param:
      case Op::Contiguous:
      case Op::Copy:
      case Op::Collective:
      case Op::Update:
      case Op::Scan:
      case Op::Sort:
      case Op::Scatter: cost = load_cost; break;
      case Op::Reduce:
      case Op::Contract: cost = reduction_cost; break;
      case Op::Const:
      case Op::Expand: cost = 0; break;  // what is broadcast is small, and decides for itself
      default:
        for (const Node& source : node.sources()) cost += inlined(source);
    }
    costs_[node] = cost;
    const auto follows = [&](const Node& source) { return epilogues_.contains(source); };
    if (node.op() == Op::Contract ||
        (is_elementwise(node.op()) && std::ranges::any_of(node.sources(), follows))) {
      epilogues_.insert(node);
    }
  }
}

bool FusionCost::worth_storing(const Node& node, double evaluations, bool cached) const {
  const double elements = std::max(1.0, elements_of(node.shape()));
  const double repeats = evaluations / elements;
  const double extra = costs_.at(node) * (repeats - 1);
  if (cached && extra <= row_budget) return false;
  return extra > store_cost + load_cost * repeats + launch_cost / elements;
}

}  // namespace tg
