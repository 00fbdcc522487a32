// A stage computes the nodes that its buffers hold, and all under them down to what other stages
// store. That holds whatever the passes have merged or inlined, so none of them has to keep track.
#include "schedule/origins.h"

#include <algorithm>

#include "ir/traverse.h"
#include "schedule/passes.h"

namespace tg {
namespace {

// For each simplified node, the function's nodes that became it.
NodeMap<Nodes> originals_of(const Function& function, bool apply_algebra) {
  const Nodes nodes = topological_order(roots_of(function.outputs));
  std::vector<Output> each;
  for (const Node& node : nodes) each.push_back({node});
  each = simplify(std::move(each), apply_algebra);
  NodeMap<Nodes> originals;
  for (size_t i = 0; i < nodes.size(); ++i) originals[each[i].node].push_back(nodes[i]);
  return originals;
}

std::vector<Nodes> nodes_by_stage(const Pipeline& pipeline, const NodeMap<Nodes>& originals) {
  std::vector<Nodes> nodes(pipeline.stages.size());
  NodeMap<size_t> first_writer;
  for (size_t stage = 0; stage < nodes.size(); ++stage) {
    for (const int buffer : writes_of(pipeline.stages[stage])) {
      const Node& held = pipeline.buffers[buffer].node;
      const auto found = held ? originals.find(held) : originals.end();
      if (found == originals.end()) continue;
      for (const Node& node : found->second) {
        nodes[stage].push_back(node);
        first_writer.try_emplace(node, stage);
      }
    }
  }
  for (size_t stage = 0; stage < nodes.size(); ++stage) {
    const Nodes results = nodes[stage];
    const auto computes = [&](const Node& node) {
      return !first_writer.contains(node) || std::ranges::count(results, node) != 0;
    };
    nodes[stage] = topological_order(results, computes);
    std::erase_if(nodes[stage],
                  [&](const Node& node) { return node.sources().empty() || !computes(node); });
  }
  return nodes;
}

bool works_across_elements(const Node& node) {
  return node.op() >= Op::Fold && node.op() <= Op::Sort;
}

// A stage that a pass has added, such as one that packs an operand or sums a part, holds no node of
// the function. It works for the contraction, reduction or sort of the stage that reads it.
void credit_added_stages(std::vector<Nodes>& nodes, const std::vector<std::vector<int>>& sources) {
  for (size_t reader = nodes.size(); reader-- > 0;) {
    for (const int source : sources[reader]) {
      if (!nodes[source].empty()) continue;
      std::ranges::copy_if(nodes[reader], std::back_inserter(nodes[source]), works_across_elements);
    }
  }
}

}  // namespace

std::vector<StepOrigin> trace_steps(const Function& function, const Target& target,
                                    Optimisations enabled, const Gpus& gpus) {
  const Pipeline pipeline = make_pipeline(function, target, enabled, gpus);
  const std::vector<std::vector<int>> sources = dependencies_of(pipeline);
  std::vector<Nodes> nodes = nodes_by_stage(pipeline, originals_of(function, enabled.simplify));
  credit_added_stages(nodes, sources);

  Schedule schedule = plan_memory(pipeline, function);
  const std::vector<bool> hoisted = hoisted_stages(pipeline, function);
  std::vector<size_t> places(hoisted.size());
  std::vector<StepOrigin> origins;
  for (size_t stage = 0; stage < hoisted.size(); ++stage) {
    if (hoisted[stage]) continue;
    places[stage] = origins.size();
    origins.push_back({std::move(schedule.steps[places[stage]]), std::move(nodes[stage]), {}});
    for (const int source : sources[stage]) {
      if (!hoisted[source]) origins.back().sources.push_back(places[source]);
    }
  }
  return origins;
}

}  // namespace tg
