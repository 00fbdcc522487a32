// A stage joins an earlier one that runs over the same axes, if it reads that one's results at the
// same point or shares an input with it. So an optimizer's step is one pass over its state.
#include <algorithm>
#include <numeric>

#include "ir/traverse.h"
#include "schedule/expression.h"
#include "schedule/gpu_passes.h"
#include "schedule/passes.h"

namespace tg {
namespace {

// Past these, a merged kernel runs out of registers and of the hardware's prefetch streams.
constexpr size_t most_nodes = 400;
constexpr size_t most_stores = 6;

// Stages that depend on little come first, so that they stand in no merger's way.
void sort_by_depth(Pipeline& pipeline) {
  std::vector<int> depths;
  for (const std::vector<int>& before : dependencies_of(pipeline)) {
    int depth = 0;
    for (const int stage : before) depth = std::max(depth, depths[stage] + 1);
    depths.push_back(depth);
  }
  std::vector<size_t> order(depths.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t stage) { return depths[stage]; });
  std::vector<Stage> sorted;
  sorted.reserve(order.size());
  for (const size_t stage : order) sorted.push_back(std::move(pipeline.stages[stage]));
  pipeline.stages = std::move(sorted);
}

bool has_dot(const Nodes& reductions) {
  return std::ranges::count(reductions, Op::Dot, &Node::op) != 0;
}

// It replaces one number from that number alone, as with an optimizer's count of steps. Starting a
// kernel costs more than that, so such stages share one.
bool is_counter(const Stage& stage, const Pipeline& pipeline) {
  if (points_of(stage.kernel.axes) != 1) return false;
  const std::vector<int> reads = reads_of(stage);
  if (reads.size() != 1) return false;
  const auto& read = pipeline.buffers[reads[0]];
  return read.role == Role::Input && read.index == pipeline.buffers[writes_of(stage)[0]].donor;
}

bool try_merge(Stage& first, const Stage& second, bool on_gpu) {
  Kernel& kernel = first.kernel;
  if (first.apart || second.apart || first.device != second.device ||
      kernel.axes != second.kernel.axes ||
      kernel.stores.size() + second.kernel.stores.size() > most_stores) {
    return false;
  }
  if (on_gpu && reads_of(first).size() + reads_of(second).size() > most_gpu_reads) return false;
  NodeMap<Node> forwarded;
  for (const Node& load : loads_in(second.kernel.stores)) {
    for (const Node& store : kernel.stores) {
      if (buffer_of(store) != buffer_of(load)) continue;
      if (index_of(store) != index_of(load)) return false;
      // A load's mask may be all that is left of a padding.
      forwarded[load] =
          compute(Op::Where, {load.source(0), store.source(0), zero_of(load.dtype())});
    }
  }
  // Two reductions gain nothing from one kernel unless one feeds the other.
  const Nodes ours = reductions_of(kernel);
  const Nodes theirs = reductions_of(second.kernel);
  if (has_dot(theirs) || (has_dot(ours) && !theirs.empty())) return false;
  if (forwarded.empty() && !(ours.empty() && theirs.empty())) return false;
  if (!theirs.empty() && kernel.row_axes != second.kernel.row_axes) return false;

  Nodes stores = kernel.stores;
  for (const Node& store : substitute(second.kernel.stores, forwarded)) stores.push_back(store);
  if (topological_order(stores).size() > most_nodes) return false;
  kernel.stores = std::move(stores);
  return true;
}

}  // namespace

void merge_stages(Pipeline& pipeline) {
  sort_by_depth(pipeline);
  std::vector<int> writer(pipeline.buffers.size(), -1);
  std::vector<int> reader(pipeline.buffers.size(), -1);
  std::vector<Stage> merged;
  int last_counter = -1;
  for (Stage& stage : pipeline.stages) {
    const std::vector<int> reads = reads_of(stage);
    int latest_source = -1;
    for (const int buffer : reads) latest_source = std::max(latest_source, writer[buffer]);
    // Moving up to a stage no earlier than its last source can't make a cycle.
    std::vector<int> candidates = {latest_source};
    for (const int buffer : reads) {
      const bool large =
          elements_of(pipeline.buffers[buffer].shape) >= points_of(stage.kernel.axes);
      if (large && reader[buffer] > latest_source) candidates.push_back(reader[buffer]);
    }
    const bool counts = is_counter(stage, pipeline);
    if (counts && last_counter > latest_source) candidates.push_back(last_counter);
    const bool on_gpu = pipeline.gpu_of(stage) != nullptr;
    const auto host = std::ranges::find_if(candidates, [&](int other) {
      return other >= 0 && try_merge(merged[other], stage, on_gpu);
    });
    const int place = host != candidates.end() ? *host : static_cast<int>(merged.size());
    if (counts) last_counter = place;
    for (const int buffer : reads) reader[buffer] = std::max(reader[buffer], place);
    for (const int buffer : writes_of(stage)) writer[buffer] = place;
    if (host == candidates.end()) merged.push_back(std::move(stage));
  }
  pipeline.stages = std::move(merged);
  remove_dead_stores(pipeline);
}

}  // namespace tg
