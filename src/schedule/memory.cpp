// The pass that gives each buffer its memory, and turns stages into the steps of a schedule.
#include <algorithm>
#include <map>

#include "base/checked.h"
#include "ir/traverse.h"
#include "ir/variable.h"
#include "schedule/collective.h"
#include "schedule/expression.h"
#include "schedule/passes.h"

namespace tg {
namespace {

Nodes variables_in(const Kernel& kernel) {
  Nodes roots = kernel.stores;
  roots.insert(roots.end(), kernel.axes.begin(), kernel.axes.end());
  return variables_of(roots);
}

// The stages that read only what seldom changes.
std::vector<bool> steady_stages(const Pipeline& pipeline, const Function& function) {
  std::vector<int> writers(pipeline.buffers.size());
  for (const Stage& stage : pipeline.stages) {
    for (const int buffer : writes_of(stage)) ++writers[buffer];
  }
  std::vector<bool> steady_buffers;
  for (const BufferPlan& buffer : pipeline.buffers) {
    steady_buffers.push_back(buffer.role == Role::Input && function.steady_inputs[buffer.index]);
  }
  const auto is_steady = [&](int buffer) -> bool { return steady_buffers[buffer]; };
  const auto keepable = [&](int buffer) {
    return pipeline.buffers[buffer].role == Role::Temporary && writers[buffer] == 1;
  };
  const auto fixed = [&](const Node& variable) {
    return function.steady_scalars[variable_id(variable)];
  };
  std::vector<bool> steady;
  for (const Stage& stage : pipeline.stages) {
    steady.push_back(!is_collective(stage.kernel) &&
                     std::ranges::all_of(reads_of(stage), is_steady) &&
                     std::ranges::all_of(writes_of(stage), keepable) &&
                     std::ranges::all_of(variables_in(stage.kernel), fixed));
    for (const int buffer : writes_of(stage)) steady_buffers[buffer] = steady.back();
  }
  return steady;
}

// Marks the stages of the prologue, and those of its results that the other stages read.
std::vector<bool> hoist(const Pipeline& pipeline, const Function& function,
                        std::vector<Memory>& memory) {
  if (function.steady_scalars.empty()) return std::vector<bool>(pipeline.stages.size());
  std::vector<bool> hoisted = steady_stages(pipeline, function);
  std::vector<bool> read_early(memory.size());
  std::vector<bool> read_late(memory.size());
  for (size_t i = hoisted.size(); i-- > 0;) {
    const Stage& stage = pipeline.stages[i];
    const std::vector<int> writes = writes_of(stage);
    const bool needed =
        std::ranges::any_of(writes, [&](int buffer) -> bool { return read_early[buffer]; });
    hoisted[i] = hoisted[i] && (function.prunes || stage.prepares || needed);
    for (const int buffer : reads_of(stage)) (hoisted[i] ? read_early : read_late)[buffer] = true;
    for (const int buffer : writes) {
      if (hoisted[i] && read_late[buffer]) memory[buffer].role = Role::Hoisted;
    }
  }
  return hoisted;
}

// A temporary tries this many slots from the first, and then this many of the rest, going on from
// where the last such search ended. Trying all would take a deep network quadratic time.
constexpr size_t first_slots_tried = 1024;
constexpr size_t later_slots_tried = 128;

// `count` if none is found.
size_t find_slot(size_t count, size_t& cursor, const std::function<bool(size_t)>& is_free) {
  const size_t early = std::min(count, first_slots_tried);
  for (size_t slot = 0; slot < early; ++slot) {
    if (is_free(slot)) return slot;
  }
  for (size_t left = std::min(count - early, later_slots_tried); left > 0; --left, ++cursor) {
    if (cursor < early || cursor >= count) cursor = early;
    if (is_free(cursor)) return cursor;
  }
  return count;
}

// The largest temporaries choose first, each taking the first slot that is free for its whole life.
std::vector<ArenaSlot> assign_slots(const Pipeline& pipeline, std::vector<Memory>& memory) {
  struct Life {
    int buffer;
    int first;
    int last;
  };
  std::map<int, Life> by_buffer;
  for (int stage = 0; stage < std::ssize(pipeline.stages); ++stage) {
    const auto touch = [&](int buffer) {
      if (memory[buffer].role != Role::Temporary) return;
      by_buffer.try_emplace(buffer, Life{buffer, stage, stage}).first->second.last = stage;
    };
    std::ranges::for_each(writes_of(pipeline.stages[stage]), touch);
    std::ranges::for_each(reads_of(pipeline.stages[stage]), touch);
  }
  std::vector<Life> lives;
  lives.reserve(by_buffer.size());
  for (const auto& [buffer, life] : by_buffer) lives.push_back(life);
  std::ranges::stable_sort(lives, {}, [&](const Life& life) {
    return std::pair(-memory[life.buffer].bytes.max(), life.first);
  });

  std::vector<ArenaSlot> slots;
  std::vector<std::map<int, int>> taken;  // for each slot, from last stage to first
  size_t cursor = 0;
  for (const Life& life : lives) {
    Memory& buffer = memory[life.buffer];
    const auto is_free = [&](size_t slot) {
      const auto next = taken[slot].lower_bound(life.first);
      return slots[slot].device == buffer.device &&
             (next == taken[slot].end() || next->second > life.last);
    };
    const size_t slot = find_slot(slots.size(), cursor, is_free);
    if (slot == slots.size()) {
      slots.push_back({buffer.device, 0});
      taken.emplace_back();
    }
    slots[slot].bytes = max(slots[slot].bytes, buffer.bytes);
    taken[slot][life.last] = life.first;
    buffer.index = static_cast<int>(slot);
  }
  return slots;
}

// Takes out of each buffer's addresses the constant that they all exceed.
void skip_offsets(Step& step) {
  const auto is_access = [](const Node& node) {
    return (node.op() == Op::Load || node.op() == Op::Store) && buffer_of(node) != local_buffer;
  };
  Ints least(step.buffers.size(), INT64_MAX);
  for (const Node& node : topological_order(step.kernel.stores)) {
    if (!is_access(node)) continue;
    int64_t& skipped = least[buffer_of(node)];
    skipped = std::clamp<int64_t>(address_of(node).constant(), 0, skipped);
    const DType dtype = node.op() == Op::Load ? node.dtype() : node.source(0).dtype();
    step.buffers[buffer_of(node)].skipped_bytes = checked_mul(skipped, size_of(dtype));
  }
  if (std::ranges::count(least, 0) == std::ssize(least)) return;
  step.kernel.stores = transform(step.kernel.stores, [&](const Node& node) {
    if (!is_access(node)) return node;
    return with_sources(node, {node.source(0), (address_of(node) - least[buffer_of(node)]).node()});
  });
}

// Numbers buffers and variables by first use, so that equal kernels are equal nodes.
Step make_step(const Stage& stage, const Pipeline& pipeline, const std::vector<Memory>& memory) {
  std::vector<int> buffers = writes_of(stage);
  Step step = {.kernel = stage.kernel,
               .buffers = {},
               .written = buffers.size(),
               .scalars = {},
               .copies = is_copy(stage, pipeline)};
  for (const int buffer : reads_of(stage)) {
    if (std::ranges::count(buffers, buffer) == 0) buffers.push_back(buffer);
  }
  for (const int buffer : buffers) step.buffers.push_back(memory[buffer]);
  NodeMap<Node> renamed;
  for (const Node& variable : variables_in(stage.kernel)) {
    const auto slot = static_cast<int64_t>(buffers.size() + step.scalars.size());
    renamed[variable] = free_variable(slot, variable.dtype(), variable.range());
    step.scalars.push_back(variable_id(variable));
  }
  step.kernel.axes = substitute(step.kernel.axes, renamed);
  step.kernel.stores = renumber_buffers(substitute(step.kernel.stores, renamed), [&](int buffer) {
    return static_cast<int>(std::ranges::find(buffers, buffer) - buffers.begin());
  });
  skip_offsets(step);
  return step;
}

}  // namespace

std::vector<bool> hoisted_stages(const Pipeline& pipeline, const Function& function) {
  std::vector<Memory> memory(pipeline.buffers.size());
  return hoist(pipeline, function, memory);
}

Schedule plan_memory(const Pipeline& pipeline, const Function& function) {
  Schedule schedule;
  schedule.outputs.resize(function.outputs.size());
  std::vector<Memory> memory;
  for (const BufferPlan& buffer : pipeline.buffers) {
    memory.push_back(
        {buffer.role, buffer.index, buffer.device, numel(buffer.shape) * size_of(buffer.dtype)});
    if (buffer.role != Role::Output) continue;
    const Shape& shape = function.outputs[buffer.index].node.shape();
    const bool chosen = shape.size() > 1 && buffer.strides.size() == shape.size();
    schedule.outputs[buffer.index] = {chosen ? buffer.strides : row_major_strides(shape),
                                      buffer.in_place};
  }
  const std::vector<bool> hoisted = hoist(pipeline, function, memory);
  for (Memory& buffer : memory) {
    if (buffer.role != Role::Hoisted) continue;
    buffer.index = static_cast<int>(schedule.hoisted.size());
    schedule.hoisted.push_back(buffer);
  }
  schedule.slots = assign_slots(pipeline, memory);
  for (size_t i = 0; i < hoisted.size(); ++i) {
    (hoisted[i] ? schedule.prologue : schedule.steps)
        .push_back(make_step(pipeline.stages[i], pipeline, memory));
  }
  return schedule;
}

}  // namespace tg
