#include "runtime/assign.h"

#include <algorithm>
#include <cstring>

#include "base/error.h"
#include "base/lock.h"
#include "ops/ops.h"
#include "runtime/realize.h"
#include "runtime/unmarked.h"

namespace tg {
namespace {

BufferPtr home_of(const Tensor& tensor) {
  const Lock lock(tensor.context()->graph_mutex);
  return tensor.slot()->home;
}

Node assigned_body(const Tensor& target, const Type& base, const Node& old, const Node& value) {
  const Type type = target.type();
  const Node fitted = ops::assignable(value, type.shape, type.visible_dtype());
  if (type.weak != DType::Void) {
    // From the 64 bits of a weak value, so that it loses none.
    const Node& exact = value.op() == Op::Weak ? value.source(0) : fitted;
    return convert(Op::Weak, ops::cast(exact, type.dtype), type.weak);
  }
  if (!target.is_view()) return fitted;
  const Layout layout = target.layout();
  if (layout.is_contiguous() && numel(layout.shape) == numel(base.shape)) {
    return ops::reshape(fitted, base.shape);
  }
  return ops::update(old, fitted, layout.offset, layout.strides);
}

// State that is updated and never read, such as a running mean, would otherwise hold what every
// step was computed from.
void realize_if_overdue(Context& context, const ValuePtr& value) {
  constexpr int most_unrealized = 32;
  {
    const Lock lock(context.graph_mutex);
    if (value->traced || value->unrealized_assignments <= most_unrealized) return;
    value->unrealized_assignments = 0;
  }
  try {
    realize(context, {value});
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it stays lazy, so a read reports this
  }
}

// Returns the value that the slot now holds.
ValuePtr install(const TensorPtr& target, const ValuePtr& value) {
  Context& context = *target->context();
  if (value->type.device != target->device_index()) {
    fail(Code::Device, "the value is on ", device_name(value->type.device), " and the target on ",
         device_name(target->device_index()), ": copy it with tg_to");
  }
  check_writable(*target);
  const SlotPtr& slot = target->slot();
  const Type base = [&] {
    const Lock lock(context.graph_mutex);
    return slot->value()->type;
  }();
  const Node body = assigned_body(*target, base, base.seen_as(1), value->type.seen_as(0));
  const bool partial = body.op() == Op::Update;
  const Recorder* recorder = active_recorder(context);
  // A capture need not read what is replaced whole.
  ValuePtr old = recorder != nullptr && partial ? read_slot(slot) : nullptr;

  const Lock lock(context.graph_mutex);
  if (recorder == nullptr) old = slot->value();
  ValuePtr result;
  if (body.op() == Op::Weak && value->type.dtype == base.dtype && (value->size || value->scalar)) {
    result = value->size ? copy_of(value) : scalar_value(*value->scalar, base.device, base.weak);
    result->type.weak = base.weak;
  } else {
    const bool cuts = slot->marks > 0 && body.op() != Op::Weak;
    result = derived_value(cuts ? ops::detach(body) : body,
                           partial ? Values{value, old} : Values{value}, base.device);
  }
  result->keep = true;
  result->assigned = true;
  if (recorder == nullptr) {
    result->previous = old;
    result->unrealized_assignments = old->is_lazy() ? old->unrealized_assignments + 1 : 1;
    drop_stale_history(*old);
  }
  write_slot(slot, result);
  return result;
}

}  // namespace

void check_writable(const Tensor& target) {
  if (const BufferPtr home = home_of(target); home && home->readonly()) {
    fail(Code::Argument, "the target is over memory that was wrapped with readonly=1");
  }
  if (target.is_view() && target.layout().may_overlap()) {
    fail(Code::Argument, "elements of the target share memory, as in an expanded view");
  }
}

void move_home(const Slot& slot, const std::weak_ptr<Value>& old, Value& value) {
  const BufferPtr& home = slot.home;
  if (!home || value.buffer == home) return;
  const ValuePtr reader = old.lock();
  BufferPtr snapshot = reader ? slot.context->allocate(home->bytes()) : nullptr;
  if (home->bytes() > 0) {
    if (snapshot) std::memcpy(snapshot->data(), home->data(), home->bytes());
    std::memcpy(home->data(), value.buffer->data(), home->bytes());
  }
  const Lock lock(slot.context->graph_mutex);
  if (reader) reader->settle(std::move(snapshot));
  value.settle(home);
}

void assign(const TensorPtr& target, ValuePtr value) {
  if (!home_of(*target)) {
    const ValuePtr result = install(target, std::exchange(value, nullptr));
    return realize_if_overdue(*target->context(), result);
  }
  Assignments one;
  one.emplace_back(target, std::move(value));
  assign_now(std::move(one));
}

void assign_now(Assignments assignments) {
  Context& context = *assignments[0].first->context();
  if (active_recorder(context) != nullptr) {
    for (const auto& [target, value] : assignments) install(target, value);
    return;
  }
  const Lock running(context.run_mutex);
  // They would keep an optimizer's step from writing in place.
  if (assignments[0].first->marked()) drop_unasked_gradients(context);
  // Held weakly, since what is still held can't be overwritten.
  std::vector<std::weak_ptr<Value>> olds;
  Values results;
  const auto slot_of = [&](size_t i) -> Slot& { return *assignments[i].first->slot(); };
  size_t done = 0;
  try {
    for (auto& [target, value] : assignments) {
      olds.emplace_back(read_slot(target->slot()));
      results.push_back(install(target, std::exchange(value, nullptr)));
    }
    realize(context, results);
    for (; done < results.size(); ++done) move_home(slot_of(done), olds[done], *results[done]);
  } catch (...) {
    const Lock lock(context.graph_mutex);
    for (size_t i = results.size(); i-- > done;) {
      ValuePtr old = olds[i].lock();
      if (!old && slot_of(i).home) old = data_value(results[i]->type, slot_of(i).home);
      if (old) slot_of(i).set(std::move(old));
    }
    throw;
  }
}

}  // namespace tg
