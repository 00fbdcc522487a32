#include "jit/replay.h"

#include <algorithm>

#include "base/lock.h"
#include "base/recycle.h"
#include "ir/collective.h"
#include "ir/variable.h"
#include "jit/state.h"
#include "runtime/access.h"
#include "runtime/assign.h"
#include "runtime/attendance.h"
#include "runtime/realize.h"

namespace tg {
namespace {

using PlaceKind = Place::Kind;

void mark_steady(Recording& recording, bool prune) {
  Function& function = recording.function;
  function.prunes = prune;
  for (const Place& place : recording.places) {
    if (place.input == absent) continue;
    function.steady_inputs.resize(std::max<size_t>(function.steady_inputs.size(), place.input + 1));
    function.steady_inputs[place.input] =
        !place.written && (place.kind == PlaceKind::Outside || place.kind == PlaceKind::Constant);
  }
  function.steady_scalars.assign(recording.scalars.size(), true);
  std::fill_n(function.steady_scalars.begin(), recording.variables.size() + 2, false);
}

bool is_stored(const Value& value) { return value.buffer && !value.busy && value.strides.empty(); }

// Most of a call's results have a few ancestors, whose serials then take one allocation.
std::shared_ptr<Lineage> lineage_for(size_t ancestors) {
  auto lineage = make_recycled<Lineage>();
  lineage->through_jit = true;
  lineage->serials.reserve(ancestors);
  return lineage;
}

}  // namespace

ValuePtr sealed_value(Type type, BufferPtr buffer, std::span<const ValuePtr> ancestors) {
  ValuePtr value = data_value(std::move(type), std::move(buffer));
  if (ancestors.empty() || !is_float(value->type.dtype)) return value;
  std::shared_ptr<Lineage> lineage = lineage_for(ancestors.size());
  add_ancestry(*lineage, ancestors);
  value->lineage = std::move(lineage);
  return value;
}

// It serves one call after another, so what is the same for all of them is worked out once.
class Replay::Call {
 public:
  explicit Call(Replay& replay)
      : replay_(replay),
        context_(*replay.context_),
        recording_(replay.recording_),
        bound_(recording_.places.size()),
        made_(recording_.results.size()) {
    for (const Place& place : recording_.places) {
      run_.inputs.resize(std::max<size_t>(run_.inputs.size(), place.input + 1));
    }
    run_.outputs.resize(made_.size());
    run_.scalars = recording_.scalars;
    if (recording_.variables.empty()) size_results({});
  }

  // Finds each place's slot and memory, and says whether the recording is true of them.
  Verdict bind(const ReplayCall& call) {
    arguments_ = call.arguments;
    run_.token = call.token;
    {
      const Lock lock(context_.graph_mutex);
      if (call.signature == nullptr && !types_are_as_captured()) return Verdict::Stale;
      if (const Verdict verdict = find_slots(); verdict != Verdict::Done) return verdict;
      // Before realizing, which would cut the paths that a plain call could still follow.
      if (recording_.differentiates && gradient_would_leave()) return Verdict::Plain;
      if (bind_stored_inputs()) {
        note_ancestry();
        return Verdict::Done;
      }
      // What is held for no reason can't be overwritten in place by the work that is still to do.
      for (size_t i = 0; i < bound_.size(); ++i) {
        if (i < arguments_.size()) bound_[i].value.reset();
        bound_[i].buffer.reset();
      }
    }
    std::vector<Elements> elements =
        elements_of({arguments_.begin(), arguments_.end()}, run_.token);
    Values values;
    for (size_t i = 0; i < bound_.size(); ++i) {
      if (i >= elements.size() && recording_.places[i].input != absent)
        values.push_back(bound_[i].value);
    }
    std::vector<BufferPtr> buffers = buffers_of(context_, values, run_.token);
    auto next = buffers.begin();
    for (size_t i = 0; i < bound_.size(); ++i) {
      Bound& bound = bound_[i];
      const int input = recording_.places[i].input;
      if (input == absent) continue;
      if (i < elements.size()) bound.value = std::move(elements[i].value);
      bound.buffer = std::move(i < elements.size() ? elements[i].buffer : *next++);
      run_.inputs[input] = i < elements.size() ? elements[i].data : bound.buffer->data();
    }
    const Lock lock(context_.graph_mutex);
    note_ancestry();
    return Verdict::Done;
  }

  void run(const ReplayCall& call) {
    if (!recording_.variables.empty()) size_results(call.signature->values);
    if (!replay_.executable_->schedule().prologue.empty()) hoist();
    std::optional<BusyValues> busy;
    if (replay_.writes_) reuse_buffers(busy.emplace(context_));
    for (size_t i = 0; i < made_.size(); ++i) {
      Made& made = made_[i];
      if (!made.buffer)
        made.buffer = make_recycled<Buffer>(context_.allocator(made.type.device), made.bytes);
      run_.outputs[i] = made.buffer->data();
    }
    ValuePtr next_random = take_draws();
    replay_.executable_->run(context_, run_);
    if (next_random) {
      write_slot(replay_.random_, std::move(next_random));
    } else if (recording_.reseeded) {
      context_.set_random_state(*recording_.reseeded);
    }
    commit(call.outputs);
  }

  // Lets go of all that the call held.
  void clear() {
    for (Bound& bound : bound_) {
      bound.value.reset();
      bound.buffer.reset();
    }
    for (Made& made : made_) made.value.reset();
    kept_.clear();
    hoisted_.reset();
  }

 private:
  struct Bound {
    Slot* slot = nullptr;  // which an argument, the recording or `kept_` holds
    ValuePtr value;
    BufferPtr buffer;
    uint64_t version = 0;
  };

  struct Made {
    Type type;
    int64_t bytes = 0;
    // These two, until the value takes them.
    BufferPtr buffer;
    LineagePtr lineage;
    ValuePtr value;
  };

  // Values whose buffers are being overwritten. Whoever wants to read one waits for the call to
  // end.
  class BusyValues {
   public:
    explicit BusyValues(Context& context) : context_(context) {}
    ~BusyValues() {
      if (values_.empty()) return;
      const Lock lock(context_.graph_mutex);
      for (const ValuePtr& value : values_) value->busy = false;
    }
    BusyValues(const BusyValues&) = delete;
    BusyValues& operator=(const BusyValues&) = delete;

    void add(const ValuePtr& value) { values_.emplace_back(value)->busy = true; }

   private:
    Context& context_;
    Values values_;
  };

  // Returns what the JIT's own random state will be afterwards, if it has one.
  ValuePtr take_draws() {
    if (!recording_.uses_random_stream()) return nullptr;
    const SlotPtr& own = replay_.random_;
    RandomState state = own ? random_state_in(own) : context_.take_draws(recording_.draws);
    run_.scalars[recording_.variables.size()] = static_cast<int64_t>(state.seed);
    run_.scalars[recording_.variables.size() + 1] = state.counter;
    if (!own) return nullptr;
    // Users may assign any counter, so it wraps.
    state.counter = static_cast<int64_t>(static_cast<uint64_t>(state.counter) + recording_.draws);
    return random_value(context_, read_slot(own)->type.device, recording_.reseeded.value_or(state));
  }

  // Sets the variables, and with them the results' types.
  void size_results(std::span<const Sym> variables) {
    NodeMap<Node> values;
    for (size_t i = 0; i < recording_.variables.size(); ++i) {
      run_.scalars[i] = evaluate(variables[i], {});
      values[recording_.variables[i]] = variables[i].node();
    }
    for (size_t i = 0; i < made_.size(); ++i) {
      Type& type = made_[i].type = recording_.results[i].type;
      if (!values.empty()) type.shape = substitute(type.shape, values);
      made_[i].bytes = bytes_of(type);
    }
  }

  bool types_are_as_captured() const {
    const auto fits = [&](const TensorPtr& given, const ArgumentType& wanted) {
      return given->context().get() == &context_ && !given->is_view() &&
             wanted.type.weak == DType::Void && given->slot()->value()->type == wanted.type;
    };
    return recording_.variables.empty() &&
           std::ranges::equal(arguments_, recording_.arguments, fits);
  }

  // Valid until the next use.
  const SlotPtr& slot_of(const Place& place) {
    switch (place.kind) {
      case PlaceKind::Argument: return arguments_[place.argument]->slot();
      case PlaceKind::ArgumentGradient: return arguments_[place.argument]->gradient_slot();
      case PlaceKind::Kept: return kept_.emplace_back(place.kept.lock());
      default: return place.outside;
    }
  }

  bool still_holds(const Place& place, const Slot& slot) const {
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

  Verdict find_slots() {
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
    const bool may_harm = replay_.writes_ || recording_.differentiates;
    return may_harm && has_harmful_alias() ? Verdict::Plain : Verdict::Done;
  }

  // The usual case, in which nothing has to be computed or copied first.
  bool bind_stored_inputs() {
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
        if (replay_.writes_ || bound.slot->home || value->buffer->borrowed()) {
          bound.value = bound.slot->value();
        }
      } else if (place.input == absent) {
        continue;
      } else if (!is_stored(*value)) {
        return false;
      }
      run_.inputs[place.input] = value->buffer->data();
      bound.buffer = value->buffer;
    }
    return true;
  }

  bool share_memory(size_t i, size_t j) const {
    const Slot* a = bound_[i].slot;
    const Slot* b = bound_[j].slot;
    return a == b || (a && b && a->home && b->home && a->home->overlaps(*b->home));
  }

  // The capture took its places to be different tensors. That matters if one is written, or if a
  // gradient should have come through both.
  bool has_harmful_alias() const {
    for (size_t i = 0; i < bound_.size(); ++i) {
      const Place& place = recording_.places[i];
      // Tensors from outside were told apart at capture, unless they wrap the same memory.
      const bool given =
          place.kind == PlaceKind::Argument || place.kind == PlaceKind::ArgumentGradient;
      if (!given && !(bound_[i].slot && bound_[i].slot->home)) continue;
      for (size_t j = 0; j < bound_.size(); ++j) {
        const Place& other = recording_.places[j];
        if (j == i || other.kind == PlaceKind::Kept || !share_memory(i, j)) continue;
        if (place.written || other.written || recording_.differentiates) return true;
      }
    }
    return false;
  }

  // The capture took its places to be computed from nothing. If one that a gradient reaches was
  // computed from one that is wanted, only the plain call can follow that path, or refuse to.
  bool gradient_would_leave() const {
    const auto value_at = [&](size_t i) {
      return i < arguments_.size() ? arguments_[i]->value() : bound_[i].value;
    };
    Values wanted;
    for (size_t i = 0; i < bound_.size(); ++i) {
      if (recording_.places[i].is(GradientUse::Wanted)) wanted.push_back(value_at(i));
    }
    for (size_t i = 0; i < bound_.size(); ++i) {
      const Place& place = recording_.places[i];
      if (place.is(GradientUse::Reached) &&
          leads_further(value_at(i), wanted, place.is(GradientUse::ReachedByBackward))) {
        return true;
      }
    }
    return false;
  }

  void hoist() {
    const Schedule& schedule = replay_.executable_->schedule();
    std::vector<uint64_t> versions;
    for (const Step& step : schedule.prologue) {
      for (const Memory& memory : step.buffers) {
        if (memory.role != Role::Input) continue;
        const auto place = std::ranges::find(recording_.places, memory.index, &Place::input);
        const Bound& bound = bound_[place - recording_.places.begin()];
        // Only a user who asks for pruning is held to saying when shared memory has changed.
        const bool shared = bound.slot && bound.slot->home && !replay_.options_.prune;
        versions.push_back(shared ? next_serial() : bound.version);
      }
    }
    const std::lock_guard lock(replay_.mutex_);
    const bool fresh = replay_.hoisted_ && replay_.hoisted_->versions == versions;
    // New buffers, since other threads may still be replaying with the old ones.
    Hoisted next = {std::move(versions), {}};
    run_.hoisted.clear();
    for (size_t i = 0; i < schedule.hoisted.size(); ++i) {
      if (const Memory& kept = schedule.hoisted[i]; !fresh) {
        next.buffers.push_back(context_.allocate(evaluate(kept.bytes, run_.scalars), kept.device));
      }
      run_.hoisted.push_back((fresh ? *replay_.hoisted_ : next).buffers[i]->data());
    }
    if (!fresh) {
      replay_.executable_->run_prologue(context_, run_);
      replay_.hoisted_ = std::make_shared<const Hoisted>(std::move(next));
    }
    hoisted_ = replay_.hoisted_;
  }

  // Whether only the slot and this call hold the place's value, and the value's memory.
  bool can_overwrite(size_t index) const {
    const Bound& bound = bound_[index];
    if (index < arguments_.size() && arguments_[index]->is_view()) return false;
    if (bound.buffer && bound.buffer->readonly()) return false;
    return bound.value == bound.slot->value() && bound.value.use_count() == 2 &&
           (bound.slot->home || bound.buffer.use_count() == 2);
  }

  // Gives results the memory of the values that they replace, where nobody else can see those.
  void reuse_buffers(BusyValues& busy) {
    const Schedule& schedule = replay_.executable_->schedule();
    const Lock lock(context_.graph_mutex);
    for (size_t i = 0; i < bound_.size(); ++i) {
      const int output = recording_.places[i].output;
      if (output == absent || !schedule.outputs[output].in_place || !can_overwrite(i)) continue;
      made_[output].buffer = bound_[i].buffer;
      busy.add(bound_[i].value);
    }
    for (size_t i = 0; i < replay_.last_outputs_.size(); ++i) {
      const SlotPtr slot = replay_.last_outputs_[i].lock();
      if (!slot || slot->value()->type != made_[i].type) continue;
      const ValuePtr& last = slot->value();
      if (last.use_count() > 1 || last->buffer.use_count() != 1 || last->buffer->readonly()) {
        continue;
      }
      made_[i].buffer = last->buffer;
      busy.add(last);
    }
  }

  TensorPtr returned_tensor(size_t index, ValuePtr value) {
    if (!replay_.options_.reuse_outputs) return Tensor::make(replay_.context_, std::move(value));
    const int device = value->type.device;
    SlotPtr slot = replay_.last_outputs_[index].lock();
    if (slot && slot->value()->type == value->type) {
      slot->set(std::move(value));
      return std::make_shared<Tensor>(std::move(slot), device);
    }
    TensorPtr tensor = Tensor::make(replay_.context_, std::move(value));
    replay_.last_outputs_[index] = tensor->slot();
    return tensor;
  }

  void write(size_t index, ValuePtr value) {
    Bound& bound = bound_[index];
    if (!bound.slot) return;
    if (index < arguments_.size() && arguments_[index]->is_view()) {
      bound.value.reset();
      bound.buffer.reset();
      return assign(arguments_[index], std::move(value));
    }
    const SlotPtr slot = slot_of(recording_.places[index]);
    const std::weak_ptr<Value> old = read_slot(slot);
    bound.value.reset();
    write_slot(slot, value);
    if (value) move_home(*slot, old, *value);
  }

  void write_places() {
    for (size_t i = 0; i < bound_.size(); ++i) {
      const Place& place = recording_.places[i];
      if (place.written) write(i, place.output == absent ? nullptr : made_[place.output].value);
    }
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const auto [before, after] = recording_.marked[i];
      if (before != after) arguments_[i]->mark(after);
    }
  }

  LineagePtr lineage_of(const Result& result) const {
    if (result.ancestors.empty() || !is_float(result.type.dtype)) return nullptr;
    std::shared_ptr<Lineage> lineage = lineage_for(result.ancestors.size());
    Values with_history;  // which they may share, so it is walked once for all
    for (const int place : result.ancestors) {
      const Bound& bound = bound_[place];
      const ValuePtr& ancestor = bound.value ? bound.value : bound.slot->value();
      if (!ancestor->inputs.empty() || ancestor->lineage) {
        with_history.push_back(ancestor);
      } else if (is_float(ancestor->type.dtype)) {
        lineage->add(*ancestor);
      }
    }
    if (!with_history.empty()) add_ancestry(*lineage, with_history);
    return lineage;
  }

  void note_ancestry() {
    auto made = made_.begin();
    for (const Result& result : recording_.results) made++->lineage = lineage_of(result);
  }

  void commit(std::span<TensorPtr> returned) {
    for (Made& made : made_) {
      made.value = data_value(made.type, std::move(made.buffer));
      made.value->lineage = std::move(made.lineage);
    }
    std::optional<Lock> lock;
    if (replay_.writes_ || replay_.changes_marks_) {
      write_places();
      lock.emplace(context_.graph_mutex);  // not before, since writing may run kernels
    }
    for (size_t i = 0; i < returned.size(); ++i) {
      returned[i] = returned_tensor(i, std::move(made_[i].value));
    }
  }

  Replay& replay_;
  Context& context_;
  const Recording& recording_;
  std::span<const TensorPtr> arguments_;
  std::vector<Bound> bound_;  // for each place
  std::vector<Made> made_;    // for each result
  std::vector<SlotPtr> kept_;
  std::shared_ptr<const Hoisted> hoisted_;
  Arguments run_;
};

Replay::Replay(ContextPtr context, Recording recording, ReplayOptions options)
    : context_(std::move(context)),
      recording_(std::move(recording)),
      options_(options),
      writes_(options.reuse_outputs || std::ranges::any_of(recording_.places, &Place::written)),
      last_outputs_(options.reuse_outputs ? recording_.returned : 0) {
  mark_steady(recording_, options.prune);
  Nodes roots;
  for (const Output& output : recording_.function.outputs) roots.push_back(output.node);
  collectives_ = count_collectives(roots);
  writes_ |= collectives_ > 0;
  for (const auto& [before, after] : recording_.marked) changes_marks_ |= before != after;
}

Replay::Replay(ContextPtr context, Recording recording, ReplayOptions options, StoredCode code,
               SlotPtr random)
    : Replay(std::move(context), std::move(recording), options) {
  stored_code_ = std::move(code);
  random_ = std::move(random);
  writes_ |= recording_.uses_random_stream();
  executable_ = load_executable(*context_, recording_.function, stored_code_);
}

Replay::Replay(ContextPtr context, Recording recording, ReplayOptions options,
               const Ints& variables, const Token* token)
    : Replay(std::move(context), std::move(recording), options) {
  if (options.search.width == 0) {
    executable_ = executable_for(*context_, recording_.function);
    executable_->compile(*context_);
    return;
  }
  executable_ = std::make_shared<Executable>(*context_, recording_.function);
  Ints scalars = greatest_scalars();
  std::ranges::copy(variables, scalars.begin());
  executable_->tune(*context_, scalars, options.search, token);
}

Replay::~Replay() { delete spare_call_.load(); }

Ints Replay::greatest_scalars() const {
  Ints scalars = recording_.scalars;
  for (const Node& variable : recording_.variables) {
    scalars[variable_id(variable)] = variable.range().max;
  }
  return scalars;
}

std::shared_ptr<Plan> Replay::plan() const {
  auto plan = std::make_shared<Plan>(context_, executable_, greatest_scalars());
  for (size_t i = 0; i < recording_.places.size(); ++i) {
    const Place& place = recording_.places[i];
    const Plan::Label label = {place.kind == PlaceKind::Argument ? "input" : "state", i};
    if (place.input != absent) plan->input_labels[place.input] = label;
    if (place.output != absent) plan->output_labels[place.output] = label;
  }
  plan->first_hoisted_index = recording_.places.size();
  return plan;
}

Verdict Replay::run(const ReplayCall& call) {
  std::optional<Lock> turn;
  if (writes_) turn.emplace(context_->run_mutex);
  std::optional<Attendance> attendance;
  if (collectives_ > 0) attendance.emplace(*context_, collectives_);
  std::unique_ptr<Call> work(spare_call_.exchange(nullptr));
  if (!work) work = std::make_unique<Call>(*this);
  const Verdict verdict = work->bind(call);
  if (verdict == Verdict::Done) work->run(call);
  work->clear();
  work.reset(spare_call_.exchange(work.release()));
  return verdict;
}

}  // namespace tg
