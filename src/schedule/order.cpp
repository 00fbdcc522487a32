// The pass that orders stages, so that nothing is overwritten before its last reader.
#include <algorithm>
#include <numeric>
#include <queue>
#include <tuple>

#include "ir/traverse.h"
#include "schedule/collective.h"
#include "schedule/expression.h"
#include "schedule/passes.h"

namespace tg {
namespace {

// Depth first from the last stages, so that a buffer is made just before it is needed.
std::vector<int> depth_first_ranks(const std::vector<std::vector<int>>& dependencies) {
  std::vector<int> ranks(dependencies.size(), -1);
  std::vector<bool> needed(dependencies.size());
  for (const std::vector<int>& before : dependencies) {
    for (const int stage : before) needed[stage] = true;
  }
  int next = 0;
  for (int root = 0; root < std::ssize(dependencies); ++root) {
    if (needed[root]) continue;
    std::vector<int> stack = {root};
    while (!stack.empty()) {
      // The deepest source goes first: the others then wait the shortest time.
      int deepest = -1;
      for (const int source : dependencies[stack.back()]) {
        if (ranks[source] < 0 &&
            (deepest < 0 || dependencies[source].size() > dependencies[deepest].size())) {
          deepest = source;
        }
      }
      if (deepest >= 0) {
        stack.push_back(deepest);
      } else {
        ranks[stack.back()] = next++;
        stack.pop_back();
      }
    }
  }
  return ranks;
}

// Runs a stage that would like to overwrite its input only when nothing else can run.
void sort_stages(Pipeline& pipeline) {
  const std::vector<std::vector<int>> dependencies = dependencies_of(pipeline);
  const std::vector<int> ranks = depth_first_ranks(dependencies);
  std::vector<bool> updated(pipeline.buffers.size());
  for (const Stage& stage : pipeline.stages) {
    if (stage.updates) updated[writes_of(stage)[0]] = true;
  }
  using Entry = std::tuple<bool, int, int>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> ready;
  const auto make_ready = [&](int stage) {
    const auto overwrites = [&](int buffer) {
      return updated[buffer] || pipeline.buffers[buffer].donor != no_donor;
    };
    const Stage& next = pipeline.stages[stage];
    ready.emplace(!next.updates && std::ranges::any_of(writes_of(next), overwrites), ranks[stage],
                  stage);
  };
  std::vector<std::vector<int>> users(dependencies.size());
  std::vector<size_t> waiting;
  for (int stage = 0; stage < std::ssize(dependencies); ++stage) {
    for (const int source : dependencies[stage]) users[source].push_back(stage);
    waiting.push_back(dependencies[stage].size());
    if (waiting.back() == 0) make_ready(stage);
  }
  std::vector<Stage> sorted;
  while (!ready.empty()) {
    const int stage = std::get<2>(ready.top());
    ready.pop();
    sorted.push_back(std::move(pipeline.stages[stage]));
    for (const int user : users[stage]) {
      if (--waiting[user] == 0) make_ready(user);
    }
  }
  pipeline.stages = std::move(sorted);
}

struct Uses {
  std::vector<int> readers;
  std::vector<int> writers;
};

std::vector<Uses> uses_of(const Pipeline& pipeline) {
  std::vector<Uses> uses(pipeline.buffers.size());
  for (int stage = 0; stage < std::ssize(pipeline.stages); ++stage) {
    for (const int buffer : reads_of(pipeline.stages[stage])) uses[buffer].readers.push_back(stage);
    for (const int buffer : writes_of(pipeline.stages[stage]))
      uses[buffer].writers.push_back(stage);
  }
  return uses;
}

// Whether the stage reads `from` only at the place that it is about to write in `to`.
bool reads_in_step(const Stage& stage, int from, int to) {
  const Nodes& stores = stage.kernel.stores;
  const auto store = std::ranges::find(stores, to, buffer_of);
  if (std::ranges::count(stores, to, buffer_of) != 1 || scatters(*store) ||
      !stage.kernel.phases.empty())
    return false;
  const auto elsewhere = [&](const Node& load) {
    return buffer_of(load) == from && address_of(load) != address_of(*store);
  };
  const auto operand = [&](const Node& load) { return buffer_of(load) == from; };
  return std::ranges::none_of(loads_in(stores), elsewhere) &&
         (!stage.kernel.tile ||
          std::ranges::none_of(loads_in(reductions_of(stage.kernel)), operand));
}

// The first stage that would change `from` if `to` were the same memory. A copy onto itself does
// not.
int first_change(const Pipeline& pipeline, const std::vector<int>& writers, int from) {
  const Stage& first = pipeline.stages[writers[0]];
  const bool skips = writers.size() > 1 && is_copy(first, pipeline) && reads_of(first)[0] == from;
  return writers[skips ? 1 : 0];
}

// Whether `to` can be the same memory as `from`.
bool can_share(const Pipeline& pipeline, const std::vector<Uses>& uses, int from, int to) {
  const int first_write = first_change(pipeline, uses[to].writers, from);
  return std::ranges::all_of(uses[from].readers, [&](int reader) {
    return reader < first_write ||
           (reader == first_write && reads_in_step(pipeline.stages[reader], from, to));
  });
}

// Where a temporary is copied only so that a part can be replaced, writes into it instead.
void elide_copies(Pipeline& pipeline) {
  const std::vector<Uses> uses = uses_of(pipeline);
  std::vector<int> successor(pipeline.buffers.size());
  std::iota(successor.begin(), successor.end(), 0);
  std::vector<bool> dropped(pipeline.stages.size());
  for (auto stage = std::ssize(pipeline.stages); stage-- > 0;) {
    if (!is_copy(pipeline.stages[stage], pipeline)) continue;
    const int from = reads_of(pipeline.stages[stage])[0];
    const int to = writes_of(pipeline.stages[stage])[0];
    if (pipeline.buffers[from].role != Role::Temporary || successor[from] != from ||
        uses[to].writers.size() < 2 || !can_share(pipeline, uses, from, to)) {
      continue;
    }
    successor[from] = successor[to];
    dropped[stage] = true;
  }
  if (std::ranges::count(dropped, true) == 0) return;
  std::vector<Stage> kept;
  for (size_t i = 0; i < dropped.size(); ++i) {
    if (dropped[i]) continue;
    kept.push_back(std::move(pipeline.stages[i]));
    kept.back().kernel.stores =
        renumber_buffers(kept.back().kernel.stores, [&](int buffer) { return successor[buffer]; });
  }
  pipeline.stages = std::move(kept);
}

void mark_in_place(Pipeline& pipeline) {
  const std::vector<Uses> uses = uses_of(pipeline);
  std::unordered_map<int, int> inputs;
  for (int buffer = 0; buffer < std::ssize(pipeline.buffers); ++buffer) {
    if (pipeline.buffers[buffer].role == Role::Input)
      inputs[pipeline.buffers[buffer].index] = buffer;
  }
  // A run that fails must leave its inputs as they were.
  int last_check = -1;
  for (int stage = 0; stage < std::ssize(pipeline.stages); ++stage) {
    const Nodes nodes = topological_order(pipeline.stages[stage].kernel.stores);
    if (std::ranges::count(nodes, Op::Checked, &Node::op) != 0) last_check = stage;
    if (is_collective(pipeline.stages[stage].kernel)) last_check = stage;
  }
  for (int buffer = 0; buffer < std::ssize(pipeline.buffers); ++buffer) {
    BufferPlan& plan = pipeline.buffers[buffer];
    if (plan.donor == no_donor || uses[buffer].writers.empty()) continue;
    const auto input = inputs.find(plan.donor);
    const int donor = input == inputs.end() ? -1 : input->second;
    plan.in_place = first_change(pipeline, uses[buffer].writers, donor) > last_check &&
                    (donor < 0 || can_share(pipeline, uses, donor, buffer));
  }
}

}  // namespace

void order_writes(Pipeline& pipeline) {
  sort_stages(pipeline);
  elide_copies(pipeline);
  mark_in_place(pipeline);
}

}  // namespace tg
