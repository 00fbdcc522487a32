#include "runtime/assign.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <unordered_map>

#include "base/error.h"
#include "base/lock.h"
#include "base/undo.h"
#include "ops/ops.h"
#include "runtime/realize.h"
#include "runtime/transfer.h"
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
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): a read will report it
  }
}

// Returns the slot's next value, which goes into the slot at once if `install` is set.
ValuePtr next_value(const TensorPtr& target, const ValuePtr& value, bool install) {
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
  if (install) write_slot(slot, result);
  return result;
}

ValuePtr install(const TensorPtr& target, const ValuePtr& value) {
  return next_value(target, value, true);
}

// The value that leaves a home will take this one's memory, which nothing else may then have.
void prepare_move(const Slot& slot, const std::weak_ptr<Value>& old, Value& value) {
  const Lock lock(slot.context->graph_mutex);
  if (!slot.home || value.buffer == slot.home || old.expired()) return;
  if (value.buffer.use_count() == 1 && !value.buffer->readonly()) return;
  value.settle(copy_from_host(*slot.context, 0, value.buffer->data(), slot.home->bytes()));
}

// Each value keeps its elements, in the memory that was the other's.
void trade_memory(Value& a, Value& b) {
  std::array<std::byte, 4096> room;
  for (int64_t done = 0; done < a.buffer->bytes(); done += std::ssize(room)) {
    const int64_t piece = std::min(a.buffer->bytes() - done, std::ssize(room));
    std::memcpy(room.data(), a.buffer->data() + done, piece);
    std::memcpy(a.buffer->data() + done, b.buffer->data() + done, piece);
    std::memcpy(b.buffer->data() + done, room.data(), piece);
  }
  a.buffer.swap(b.buffer);
}

// Of one slot by assign_now.
struct Change {
  explicit Change(const SlotPtr& of) : slot(*of), old(read_slot(of)) {
    if (slot.home) spare = data_value(read_slot(of)->type, slot.home);
  }

  void take_back() const {
    const ValuePtr held = old.lock();
    if (next && (held || spare)) slot.set(held ? held : spare);
  }

  Slot& slot;
  std::weak_ptr<Value> old;  // weak, since what is still held can't be overwritten
  ValuePtr spare;            // for a home whose old value has gone, made while there is memory
  ValuePtr next;
};

}  // namespace

void check_writable(const Tensor& target) {
  if (const BufferPtr home = home_of(target); home && home->readonly()) {
    fail(Code::Argument, "the target is over memory that was wrapped with readonly=on");
  }
  if (target.is_view() && target.layout().may_overlap()) {
    fail(Code::Argument, "elements of the target share memory, as in an expanded view");
  }
}

ValuePtr after_assigning(const TensorPtr& target, const ValuePtr& value) {
  return next_value(target, value, false);
}

void move_home(const Slot& slot, const std::weak_ptr<Value>& old, const ValuePtr& value) {
  const BufferPtr& home = slot.home;
  if (!home || value->buffer == home) return;
  const Lock lock(slot.context->graph_mutex);
  const ValuePtr reader = old.lock();
  if (!reader) {
    copy_bytes(nullptr, home->data(), nullptr, value->buffer->data(), home->bytes());
    return value->settle(home);
  }
  prepare_move(slot, old, *value);
  trade_memory(*reader, *value);
  Undo::note([context = slot.context, reader, value] {
    const Lock running(context->run_mutex);
    const Lock again(context->graph_mutex);
    trade_memory(*reader, *value);
  });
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
  std::vector<Change> changes;
  changes.reserve(assignments.size());
  size_t done = 0;
  try {
    std::unordered_map<const Slot*, size_t> places;
    Values results;
    for (auto& [target, value] : assignments) {
      // Views of one tensor make one change.
      const auto [place, fresh] = places.try_emplace(target->slot().get(), changes.size());
      if (fresh) changes.emplace_back(target->slot());
      changes[place->second].next = install(target, std::exchange(value, nullptr));
    }
    for (const Change& change : changes) results.push_back(change.next);
    realize(context, results);
    for (const Change& change : changes) prepare_move(change.slot, change.old, *change.next);
    for (; done < changes.size(); ++done) {
      move_home(changes[done].slot, changes[done].old, changes[done].next);
    }
  } catch (...) {
    const Lock lock(context.graph_mutex);
    for (const Change& change : std::span(changes).subspan(done)) change.take_back();
    throw;
  }
}

}  // namespace tg
