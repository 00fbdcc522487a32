#include "runtime/realization.h"

#include <algorithm>
#include <ranges>

#include "base/error.h"
#include "base/lock.h"
#include "ir/traverse.h"
#include "ir/variable.h"
#include "runtime/execution/executable.h"
#include "runtime/lower.h"
#include "runtime/overlap.h"
#include "runtime/tensor.h"

namespace tg {
namespace {

// A loop that reads something from each step of a lazy chain would otherwise take quadratic time.
constexpr int longest_recomputed_chain = 32;

struct BodyFacts {
  bool reduces = false;
  bool contracts = false;
};

BodyFacts facts_of(const Node& body) {
  BodyFacts facts;
  for (const Node& node : topological_order(std::span(&body, 1))) {
    facts.reduces |= node.op() == Op::Reduce || node.op() == Op::Scatter || node.op() == Op::Scan ||
                     node.op() == Op::Sort;
    facts.contracts |= node.op() == Op::Contract;
  }
  return facts;
}

bool is_smaller_than_an_input(const Value& value) {
  const int64_t elements = numel(value.type.shape).max();
  return std::ranges::any_of(value.inputs, [&](const ValuePtr& input) {
    return numel(input->type.shape).max() > elements;
  });
}

void refuse_placeholders(const Value& value) {
  if (value.origin == Origin::Input) {
    fail(Code::Argument, "the tensor has no values: it depends on a placeholder from tg_input, ",
         value.type);
  }
  if (value.origin == Origin::Argument ||
      (value.is_lazy() && value.traced && (value.collective || has_free_variables(value.body)))) {
    fail(Code::Jit, "the tensor has no values: it belongs to a JIT's capture");
  }
}

bool has_tracked_input(const Value& value, const std::function<bool(const Value&)>& tracked) {
  return value.passes_gradient() &&
         std::ranges::any_of(value.inputs, [&](const ValuePtr& input) { return tracked(*input); });
}

// Which are a user's memory that another of them covers too.
std::vector<bool> aliased_among(const std::vector<BufferPtr>& buffers) {
  std::vector<bool> aliased(buffers.size());
  if (std::ranges::none_of(buffers, &Buffer::borrowed)) return aliased;
  std::vector<Stretch> stretches;
  for (const BufferPtr& buffer : buffers) {
    stretches.emplace_back(buffer->data(), buffer->bytes(), stretches.size());
  }
  find_overlaps(stretches);
  for (const Stretch& stretch : stretches) {
    aliased[stretch.owner] = stretch.shared && buffers[stretch.owner]->borrowed();
  }
  return aliased;
}

}  // namespace

Realization::Realization(const Values& targets)
    : order_(values_in_order(targets, &Value::is_lazy)) {
  survey(targets);
  find_survivors();
  Lowering lowering;
  for (const ValuePtr* value : order_) lowering.add(*value);
  std::vector<Output> outputs;
  for (const ValuePtr* entry : std::views::reverse(order_)) {
    const Value& value = **entry;
    if (!facts_[&value].stored) continue;
    const Value* donor = donor_for(value);
    const bool on_the_way = !facts_[&value].asked && !value.keep;
    const bool fixed_shape = std::ranges::all_of(value.type.shape, &Sym::is_constant);
    outputs.push_back({.node = lowering.node_of(value),
                       .device = value.type.device,
                       .donor = donor != nullptr ? lowering.input_index(*donor) : no_donor,
                       .any_layout = on_the_way && fixed_shape,
                       .apart = on_the_way && !facts_[&value].drawn});
    stored_.push_back(*entry);
  }
  function_ = lowering.finish(std::move(outputs));
  scalars_ = lowering.scalars();
  for (const ValuePtr& input : lowering.inputs()) {
    inputs_.push_back(input->buffer);
    reads_in_order_ &= input->strides.empty();
  }
}

void Realization::survey(const Values& targets) {
  for (const ValuePtr* value : order_) {
    refuse_placeholders(**value);
    if (!(*value)->is_lazy()) continue;
    for (const ValuePtr& input : (*value)->inputs) ++facts_[input.get()].users;
  }
  for (const ValuePtr& target : targets) facts_[target.get()].asked = true;
  const bool assigns = std::ranges::any_of(targets, &Value::assigned);
  for (const ValuePtr* entry : order_) {
    const Value& value = **entry;
    Facts& facts = facts_[&value];
    facts.stored = facts.asked;
    facts.held = entry->use_count() > facts.users;
    facts.tracked = is_marked(value) || value.has_history;
    facts.after_unasked = !value.is_lazy() && !value.inputs.empty();
    if (!value.is_lazy()) continue;
    facts.tracked |= has_tracked_input(value, [&](const Value& x) { return facts_[&x].tracked; });
    const bool chosen = worth_storing(value, facts) && !facts.stored;
    facts.stored |= chosen;
    // Only one generation keeps its history, or a loop would hold every step. And a history would
    // keep an assignment from writing in place.
    facts.unasked = chosen && facts.dear && !value.keep && !facts.after_unasked && !assigns;
  }
}

// Handles that a scope or a garbage collector has yet to release hold most values, so being held
// is not enough: storing all of those would undo fusion.
bool Realization::worth_storing(const Value& value, Facts& facts) {
  const BodyFacts body = value.view ? BodyFacts{} : facts_of(value.body);
  facts.dear = body.reduces || body.contracts;
  facts.drawn = value.random;
  for (const ValuePtr& input : value.inputs) {
    const Facts& before = facts_[input.get()];
    facts.after_unasked |= before.after_unasked;
    if (before.stored || !input->is_lazy()) continue;
    facts.dear |= before.dear;
    facts.drawn |= before.drawn;
    facts.depth = std::max(facts.depth, before.depth + 1);
  }
  if (!facts.held || value.view || value.size || value.origin != Origin::Plain) return false;
  if (value.keep || is_marked(value) || (facts.drawn && !facts.dear)) return true;
  if (body.reduces && !body.contracts && is_smaller_than_an_input(value)) return true;
  if (facts.dear && value.waiting_users > facts.users) return true;
  return value.computed && (facts.dear || facts.depth > longest_recomputed_chain);
}

void Realization::find_survivors() {
  for (const ValuePtr* entry : std::views::reverse(order_)) {
    Facts& facts = facts_[entry->get()];
    facts.needed |= facts.held;
    const bool keeps_inputs =
        !facts.stored || facts.unasked ||
        has_tracked_input(**entry, [&](const Value& x) { return facts_[&x].tracked; });
    if (!facts.needed || !keeps_inputs || !(*entry)->is_lazy()) continue;
    for (const ValuePtr& input : (*entry)->inputs) facts_[input.get()].needed = true;
  }
}

// The realized value that an assignment replaces, if nothing can read it afterwards.
const Value* Realization::donor_for(const Value& value) {
  ValuePtr old = value.previous.lock();
  while (old && old->is_lazy()) old = old->previous.lock();
  if (!old || !old->buffer || old->buffer->readonly() || !old->strides.empty()) return nullptr;
  if (!old->buffer->borrowed() && old->buffer.use_count() > 1) return nullptr;
  const auto found = facts_.find(old.get());
  if (found == facts_.end() || found->second.needed || old->type != value.type) return nullptr;
  found->second.needed = true;
  return old.get();
}

void Realization::run(Context& context, const Token* token) {
  const std::shared_ptr<Executable> executable = executable_for(context, function_);
  const Schedule& schedule = executable->schedule();
  Arguments arguments = {
      .inputs = {}, .outputs = {}, .hoisted = {}, .scalars = scalars_, .token = token};
  for (const BufferPtr& input : inputs_) arguments.inputs.push_back(input->data());
  const std::vector<bool> aliased = aliased_among(inputs_);
  std::vector<BufferPtr> buffers;
  for (size_t i = 0; i < stored_.size(); ++i) {
    const int donor = function_.outputs[i].donor;
    const bool in_place = donor != no_donor && schedule.outputs[i].in_place && !aliased[donor];
    const Type& type = stored_[i]->type;
    buffers.push_back(in_place ? inputs_[donor] : context.allocate(bytes_of(type), type.device));
    arguments.outputs.push_back(buffers.back()->data());
  }
  // The kernels may overwrite their inputs, so whatever can fail comes before them.
  std::vector<Ints> layouts = layouts_in(schedule);
  {
    const Lock lock(context.graph_mutex);
    trace_lineages();
  }
  executable->run(context, arguments);
  const Lock lock(context.graph_mutex);
  commit(buffers, layouts);
}

std::vector<Ints> Realization::layouts_in(const Schedule& schedule) const {
  std::vector<Ints> layouts(stored_.size());
  for (size_t i = 0; i < stored_.size(); ++i) {
    const Shape& strides = schedule.outputs[i].strides;
    if (function_.outputs[i].any_layout && strides != row_major_strides(stored_[i]->type.shape)) {
      for (const Sym& stride : strides) layouts[i].push_back(stride.constant());
    }
  }
  return layouts;
}

void Realization::trace_lineages() {
  std::unordered_map<const Value*, Lineage> histories;  // so that each is walked once
  for (const ValuePtr* entry : order_) {
    const Value& value = **entry;
    if (!value.is_lazy() || !value.passes_gradient()) continue;
    Facts& own = facts_[&value];
    Lineage lineage;
    for (const ValuePtr& input : value.inputs) {
      const Facts& facts = facts_[input.get()];
      if (!is_float(input->type.dtype)) continue;
      if (facts.held) lineage.add(*input);
      if (!input->is_lazy() && !own.tracked && !input->inputs.empty()) {
        const auto [history, fresh] = histories.try_emplace(input.get());
        if (fresh) add_ancestry(history->second, input->inputs);
        lineage.add(history->second);
      }
      if (input->lineage) lineage.add(*input->lineage);
      if (facts.lineage) lineage.add(*facts.lineage);
    }
    if (lineage.many || lineage.marked || lineage.through_jit || !lineage.serials.empty()) {
      own.lineage = std::make_shared<Lineage>(std::move(lineage));
    }
  }
}

void Realization::commit(std::span<BufferPtr> buffers, std::span<Ints> layouts) noexcept {
  for (const ValuePtr* entry : order_) {
    Value& value = **entry;
    value.computed = true;
    // A tensor that was marked while the kernels ran counts too.
    if (value.is_lazy() && value.passes_gradient()) facts_[&value].tracked |= is_marked(value);
  }
  order_.clear();
  for (size_t i = 0; i < stored_.size(); ++i) {
    Value& value = *stored_[i];
    value.settle(std::move(buffers[i]), std::move(layouts[i]));
    value.has_history =
        has_tracked_input(value, [&](const Value& x) { return facts_[&x].tracked; });
    if (value.has_history || facts_[&value].unasked) continue;
    value.lineage = std::move(facts_[&value].lineage);
    value.cut();
  }
}

void Realization::settle_alone(const ValuePtr& value, BufferPtr buffer) {
  value->settle(std::move(buffer));
  value->has_history = has_tracked_input(
      *value, [](const Value& input) { return is_marked(input) || input.has_history; });
  if (!value->has_history) value->forget_history();
}

}  // namespace tg
