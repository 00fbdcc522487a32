#include "jit/binding.h"

#include <algorithm>

#include "base/lock.h"
#include "jit/sealing.h"
#include "runtime/access.h"
#include "runtime/assign.h"
#include "runtime/cuts.h"
#include "runtime/realize.h"

namespace tg {
namespace {

using PlaceKind = Place::Kind;

bool is_stored(const Value& value) { return value.buffer && !value.busy && value.strides.empty(); }

bool has_a_mark(const Binding::Bound& bound) {
  return bound.slot != nullptr && bound.slot->marks > 0;
}

}  // namespace

Binding::Binding(Context& context, const Recording& recording, bool writes)
    : context_(context),
      recording_(recording),
      writes_(writes),
      bound_(recording.places.size()),
      lineages_(recording.results.size()) {}

Verdict Binding::bind(const ReplayCall& call, std::span<std::byte*> inputs) {
  arguments_ = call.arguments;
  {
    const Lock lock(context_.graph_mutex);
    if (call.signature == nullptr && !types_are_as_captured()) return Verdict::Stale;
    if (const Verdict verdict = find_slots(); verdict != Verdict::Done) return verdict;
    // Before realizing, which would cut the paths that a plain call could still follow.
    if (recording_.differentiates && gradient_would_leave()) return Verdict::Plain;
    if (bind_stored_inputs(inputs)) {
      note_ancestry();
      return Verdict::Done;
    }
    // What is held for no reason can't be overwritten in place by the work that is still to do.
    for (size_t i = 0; i < bound_.size(); ++i) {
      if (i < arguments_.size()) bound_[i].value.reset();
      bound_[i].buffer.reset();
    }
  }
  realize_inputs(inputs, call.token);
  const Lock lock(context_.graph_mutex);
  note_ancestry();
  return Verdict::Done;
}

void Binding::clear() {
  for (Bound& bound : bound_) {
    bound.value.reset();
    bound.buffer.reset();
    bound.next.reset();
    bound.next_of_base.reset();
  }
  kept_.clear();
}

bool Binding::can_overwrite(size_t place) const {
  const Bound& bound = bound_[place];
  if (is_view(place)) return false;
  if (bound.buffer && bound.buffer->readonly()) return false;
  return bound.value == bound.slot->value() && bound.value.use_count() == 2 &&
         (bound.slot->home || bound.buffer.use_count() == 2);
}

bool Binding::writes_wrapped_views() const {
  for (size_t i = 0; i < arguments_.size(); ++i) {
    if (recording_.places[i].written && is_wrapped_view(i)) return true;
  }
  return false;
}

void Binding::stage(size_t place, ValuePtr value) {
  Bound& bound = bound_[place];
  if (is_wrapped_view(place)) {
    bound.next_of_base = placeholder_value(value->type, Origin::Input);
  } else if (is_view(place)) {
    bound.next_of_base = after_assigning(arguments_[place], value);
  }
  bound.next = std::move(value);
}

void Binding::add_new_value(Lineage& lineage, size_t place) const {
  const Bound& bound = bound_[place];
  // It is no tensor's value yet, so it can't tell.
  const bool gets_a_mark =
      place < arguments_.size() && recording_.marked[place] == std::pair(false, true);
  const bool marked = has_a_mark(bound) || gets_a_mark;
  lineage.add(*bound.next, marked);
  if (bound.next_of_base) lineage.add(*bound.next_of_base, marked);
}

void Binding::write_wrapped_views() {
  Assignments assignments;
  for (size_t i = 0; i < arguments_.size(); ++i) {
    if (!recording_.places[i].written || !is_wrapped_view(i)) continue;
    bound_[i].value.reset();
    bound_[i].buffer.reset();
    assignments.emplace_back(arguments_[i], std::move(bound_[i].next));
  }
  if (assignments.empty()) return;
  assign_now(std::move(assignments));
  const Lock lock(context_.graph_mutex);
  for (size_t i = 0; i < arguments_.size(); ++i) {
    if (!recording_.places[i].written || !is_wrapped_view(i)) continue;
    take_identity(*bound_[i].slot->value(), *bound_[i].next_of_base);
  }
}

void Binding::write_the_rest() {
  const Lock lock(context_.graph_mutex);
  for (size_t i = 0; i < bound_.size(); ++i) {
    Bound& bound = bound_[i];
    if (!recording_.places[i].written || bound.slot == nullptr || is_wrapped_view(i)) continue;
    Slot& slot = *bound.slot;
    if (is_view(i)) {
      // Another thread may have assigned to another part of the base.
      if (slot.version != bound.version) stage(i, bound.next);
      bound.next = std::move(bound.next_of_base);
    }
    const std::weak_ptr<Value> old = slot.value();
    bound.value.reset();
    slot.set(bound.next);
    if (bound.next) move_home(slot, old, bound.next);
  }
}

bool Binding::is_view(size_t place) const {
  return place < arguments_.size() && arguments_[place]->is_view();
}

bool Binding::is_wrapped_view(size_t place) const {
  return is_view(place) && bound_[place].slot->home;
}

// The steps that every call takes are inline, which saves a few percent of a small replay.
inline bool Binding::types_are_as_captured() const {
  const auto fits = [&](const TensorPtr& given, const ArgumentType& wanted) {
    return given->context().get() == &context_ && !given->is_view() &&
           wanted.type.weak == DType::Void && given->slot()->value()->type == wanted.type;
  };
  return recording_.variables.empty() && std::ranges::equal(arguments_, recording_.arguments, fits);
}

// Valid until the next use.
const SlotPtr& Binding::slot_of(const Place& place) {
  switch (place.kind) {
    case PlaceKind::Argument: return arguments_[place.argument]->slot();
    case PlaceKind::ArgumentGradient: return arguments_[place.argument]->gradient_slot();
    case PlaceKind::Kept: return kept_.emplace_back(place.kept.lock());
    default: return place.outside;
  }
}

inline bool Binding::still_holds(const Place& place, const Slot& slot) const {
  if (place.kind == PlaceKind::Argument) {
    return !recording_.differentiates ||
           arguments_[place.argument]->marked() == recording_.marked[place.argument].first;
  }
  if (!place.was_read) return true;
  const ValuePtr& value = slot.value();
  if (value ? place.type != value->type : place.type.has_value()) return false;
  return place.frozen_version.value_or(slot.version) == slot.version &&
         (!recording_.differentiates || place.marks.value_or(slot.marks) == slot.marks);
}

inline Verdict Binding::find_slots() {
  auto next = bound_.begin();
  for (const Place& place : recording_.places) {
    Bound& bound = *next++;
    const bool is_argument = place.kind == PlaceKind::Argument;
    bound.slot = (is_argument ? arguments_[place.argument]->slot() : slot_of(place)).get();
    if (place.constant) bound.value = place.constant;
    if (bound.slot == nullptr || place.kind == PlaceKind::Kept) continue;
    if (!still_holds(place, *bound.slot)) return Verdict::Stale;
    bound.version = bound.slot->version;
    if (!is_argument && place.was_read) bound.value = bound.slot->value();
    if (is_argument && place.written) check_writable(*arguments_[place.argument]);
  }
  const bool may_harm = writes_ || recording_.differentiates;
  return may_harm && has_harmful_alias() ? Verdict::Plain : Verdict::Done;
}

// The usual case, in which nothing has to be computed or copied first.
inline bool Binding::bind_stored_inputs(std::span<std::byte*> inputs) {
  auto next = bound_.begin();
  for (const Place& place : recording_.places) {
    Bound& bound = *next++;
    const Value* value = bound.value.get();
    if (place.kind == PlaceKind::Argument) {
      Tensor& argument = *arguments_[place.argument];
      if (argument.is_view()) return false;
      value = bound.slot->value().get();
      if (!is_stored(*value)) return false;
      if (place.input == absent) continue;
      // Tensor::value also tells the value who holds it, unless it knows.
      if (bound.slot->marks > 0 || value->holder.expired()) argument.value();
      // Holding the buffer keeps others from writing it, unless it is a user's memory.
      if (writes_ || bound.slot->home || value->buffer->borrowed()) {
        bound.value = bound.slot->value();
      }
    } else if (place.input == absent) {
      continue;
    } else if (!is_stored(*value)) {
      return false;
    }
    inputs[place.input] = value->buffer->data();
    bound.buffer = value->buffer;
  }
  return true;
}

void Binding::realize_inputs(std::span<std::byte*> inputs, const Token* token) {
  std::vector<Elements> elements = elements_of({arguments_.begin(), arguments_.end()}, token);
  Values values;
  for (size_t i = elements.size(); i < bound_.size(); ++i) {
    if (recording_.places[i].input != absent) values.push_back(bound_[i].value);
  }
  std::vector<BufferPtr> buffers = buffers_of(context_, values, token);
  auto next = buffers.begin();
  for (size_t i = 0; i < bound_.size(); ++i) {
    Bound& bound = bound_[i];
    const int input = recording_.places[i].input;
    if (input == absent) continue;
    if (i < elements.size()) bound.value = std::move(elements[i].value);
    bound.buffer = std::move(i < elements.size() ? elements[i].buffer : *next++);
    inputs[input] = i < elements.size() ? elements[i].data : bound.buffer->data();
  }
}

// The capture took its places to be different tensors. That matters if one is written, or if a
// gradient should have come through both.
bool Binding::has_harmful_alias() {
  const auto matters = [&](size_t i) {
    return recording_.places[i].written || recording_.differentiates;
  };
  stretches_.clear();
  for (size_t i = 0; i < bound_.size(); ++i) {
    const PlaceKind kind = recording_.places[i].kind;
    const Slot* slot = bound_[i].slot;
    if (slot == nullptr || kind == PlaceKind::Kept) continue;
    if (slot->home && slot->home->bytes() > 0) {
      stretches_.emplace_back(slot->home->data(), slot->home->bytes(), i);
    } else if (kind != PlaceKind::Outside) {
      stretches_.emplace_back(slot, 1, i);
    }
  }
  find_overlaps(stretches_);
  for (const Stretch& stretch : stretches_) {
    if (stretch.shared && matters(stretch.owner)) return true;
  }
  // The other tensors from outside were told apart at capture, but one may be given as well.
  for (size_t i = 0; i < bound_.size(); ++i) {
    if (recording_.places[i].kind != PlaceKind::Outside) continue;
    const auto address = reinterpret_cast<uintptr_t>(bound_[i].slot);
    const auto twin = std::ranges::lower_bound(stretches_, address, {}, &Stretch::begin);
    if (twin == stretches_.end() || twin->begin != address) continue;
    if (matters(i) || matters(twin->owner)) return true;
  }
  return false;
}

// The capture took its places to be computed from nothing. If one that a gradient reaches was
// computed from one that is wanted, only the plain call can follow that path, or refuse to.
bool Binding::gradient_would_leave() const {
  const auto value_at = [&](size_t i) {
    return i < arguments_.size() ? arguments_[i]->value() : bound_[i].value;
  };
  Values wanted;
  Values reached;
  Values reached_by_backward;
  for (size_t i = 0; i < bound_.size(); ++i) {
    const Place& place = recording_.places[i];
    if (place.is(GradientUse::Wanted)) wanted.push_back(value_at(i));
    if (!place.is(GradientUse::Reached)) continue;
    ValuePtr value = value_at(i);
    if (!value->lineage && value->inputs.empty()) continue;
    (place.is(GradientUse::ReachedByBackward) ? reached_by_backward : reached)
        .push_back(std::move(value));
  }
  return leads_further(reached, wanted, false) || leads_further(reached_by_backward, wanted, true);
}

inline std::shared_ptr<Lineage> Binding::lineage_of(std::span<const int> ancestors) const {
  bool marked = false;
  std::shared_ptr<Lineage> lineage = jit_lineage(ancestors.size());
  Values with_history;  // which they may share, so it is walked once for all
  for (const int place : ancestors) {
    if (place == absent) continue;
    const Bound& bound = bound_[place];
    const ValuePtr& ancestor = bound.value ? bound.value : bound.slot->value();
    // A value that a replay or an optimizer wrote has not yet been told that its tensor is marked,
    // and one that this call replaces will be no tensor's.
    const bool has_mark = has_a_mark(bound) || is_marked(*ancestor);
    marked |= has_mark && !recording_.places[place].written;
    if (!is_float(ancestor->type.dtype)) continue;
    lineage->add(*ancestor, has_mark);
    if (!ancestor->inputs.empty() || ancestor->lineage) with_history.push_back(ancestor);
  }
  lineage->marked = marked;  // in place of what adding them found
  if (!with_history.empty()) add_ancestry(*lineage, with_history);
  return lineage;
}

inline void Binding::note_ancestry() {
  std::shared_ptr<Lineage> of_all;
  auto next = lineages_.begin();
  for (const Result& result : recording_.results) {
    std::shared_ptr<Lineage>& lineage = *next++;
    if (!is_float(result.type.dtype) ||
        (result.ancestors.empty() && result.new_ancestors.empty())) {
      lineage = nullptr;
    } else if (!result.is_unlisted()) {
      lineage = lineage_of(result.ancestors);
    } else {
      if (!of_all) of_all = lineage_of(places_of_inputs(recording_));
      lineage = of_all;
    }
  }
}

}  // namespace tg
