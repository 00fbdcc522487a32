#include "jit/trace.h"

#include "base/error.h"
#include "base/lock.h"
#include "ir/variable.h"
#include "ops/ops.h"
#include "runtime/realize.h"

namespace tg {

void refuse_frozen_state() {
  fail(Code::Jit,
       "the function read, during capture, a value that depends on a tensor that it also ",
       "writes: every replay would reuse what it read");
}

void Trace::created(const SlotPtr& slot) {
  mode.proceed();
  owned.push_back(slot);
  owned_serials_.insert(slot->serial);
}

void Trace::link_gradient(const SlotPtr& stand_in, SlotPtr source, size_t argument) {
  by_slot_[stand_in.get()] = &cells.emplace_back(Cell{stand_in, std::move(source), argument});
}

Cell* Trace::cell_for(const SlotPtr& slot) {
  if (const auto found = by_slot_.find(slot.get()); found != by_slot_.end()) return found->second;
  if (owns(*slot)) return nullptr;
  return by_slot_[slot.get()] = &cells.emplace_back(Cell{slot, slot});
}

ValuePtr Trace::read(const SlotPtr& slot) {
  mode.proceed();
  Cell* cell = cell_for(slot);
  if (cell != nullptr && (cell->was_read || cell->written)) return cell->current;
  ValuePtr real;
  {
    const Lock lock(context_->graph_mutex);
    if (cell == nullptr) return slot->value();
    real = cell->source->value();
    cell->version = cell->source->version;
  }
  if (real && real->traced) {
    fail(Code::Jit, "the function uses a tensor that was computed from placeholders outside the ",
         "capture: on another thread, while paused, or for a graph");
  }
  if (real) {
    buffers_of(*context_, {real});
    ValuePtr placeholder = derived_value(real->type.held_as(0), {real}, real->type.device);
    placeholder->type = real->type;
    placeholder->size = real->size;
    placeholder->origin = Origin::State;
    placeholder->traced = true;
    by_placeholder_[placeholder.get()] = cell;
    cell->current = cell->placeholder = std::move(placeholder);
  }
  cell->was_read = true;
  return cell->current;
}

ValuePtr Trace::peek(const Slot& slot) const {
  const auto found = by_slot_.find(&slot);
  return found == by_slot_.end() ? nullptr : found->second->current;
}

void Trace::write(const SlotPtr& slot, ValuePtr value) {
  mode.proceed();
  Cell* cell = cell_for(slot);
  if (cell == nullptr) return slot->set(std::move(value));
  cell->current = std::move(value);
  cell->written = true;
}

void Trace::realize(const Values& values) {
  const Lock lock(context_->graph_mutex);
  for (const ValuePtr& value : values) {
    if (!value->is_lazy() || value->origin != Origin::Plain || value->size || value->boundary) {
      continue;
    }
    value->boundary = true;
    realized.push_back(value);
  }
}

void Trace::freeze_under(const ValuePtr& root, bool as_size) {
  const Lock lock(context_->graph_mutex);
  const auto enter = [](const Value& value) {
    return value.traced && value.origin == Origin::Plain;
  };
  std::vector<Cell*> reached;
  for (const ValuePtr* entry : values_in_order(std::span(&root, 1), enter)) {
    const Value& value = **entry;
    const bool varies = !as_size && value.body && has_free_variables(value.body);
    if (value.origin == Origin::Argument || varies) {
      fail(Code::Jit,
           "cannot read, during capture, a value that depends on an input or on a random ",
           "draw: every replay would reuse what was read");
    }
    if (value.collective && value.traced) {
      fail(Code::Jit, "cannot read, during capture, a value that depends on a collective: every ",
           "replay would reuse what was read");
    }
    if (const auto found = by_placeholder_.find(&value); found != by_placeholder_.end()) {
      if (found->second->written) refuse_frozen_state();
      reached.push_back(found->second);
    }
  }
  for (Cell* cell : reached) cell->frozen = true;
}

Values Trace::draw(int device) {
  const auto number = [&](int64_t bits) { return scalar_value({DType::Int64, bits}, device); };
  if (reseeded) return {number(static_cast<int64_t>(reseeded->seed)), number(reseeded->counter++)};
  const ValuePtr offset = number(draws++);
  const Node counter = free_variable(first_random_id_ + 1, DType::Int64);
  return {derived_value(free_variable(first_random_id_, DType::Int64), {}, device),
          derived_value(ops::add(counter, offset->type.held_as(0)), {offset}, device)};
}

}  // namespace tg
