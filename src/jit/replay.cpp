#include "jit/replay.h"

#include <algorithm>

#include "base/lock.h"
#include "base/recycle.h"
#include "base/undo.h"
#include "ir/collective.h"
#include "ir/variable.h"
#include "jit/state.h"
#include "runtime/group/attendance.h"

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
  std::fill_n(function.steady_scalars.begin(), recording.variables.size() + random_scalars, false);
}

// Each result after those that it comes from, since a lineage counts only older values.
std::vector<size_t> results_in_order(const Recording& recording) {
  std::vector<size_t> order;
  std::vector<bool> placed(recording.results.size());
  const auto add = [&](size_t result) {
    if (!placed[result]) order.push_back(result);
    placed[result] = true;
  };
  for (size_t i = 0; i < placed.size(); ++i) {
    for (const int place : recording.results[i].new_ancestors) add(recording.places[place].output);
    add(i);
  }
  return order;
}

// Pairs of a result and a place from whose new value it comes.
std::vector<std::pair<size_t, int>> new_ancestry_of(const Recording& recording) {
  const std::vector<Result>& results = recording.results;
  std::vector<std::pair<size_t, int>> pairs;
  for (size_t i = 0; i < results.size(); ++i) {
    for (const int place : results[i].new_ancestors) pairs.emplace_back(i, place);
  }
  return pairs;
}

}  // namespace

// It serves one call after another, so what is the same for all of them is worked out once.
class Replay::Call {
 public:
  explicit Call(Replay& replay)
      : replay_(replay),
        context_(*replay.context_),
        recording_(replay.recording_),
        binding_(context_, recording_, replay.writes_),
        input_places_(places_of_inputs(recording_)),
        oldest_first_(results_in_order(recording_)),
        new_ancestry_(new_ancestry_of(recording_)),
        made_(recording_.results.size()),
        returned_(recording_.returned) {
    for (int i = 0; i < std::ssize(recording_.places); ++i) {
      if (const int output = recording_.places[i].output; output != absent) made_[output].place = i;
    }
    run_.inputs.resize(input_places_.size());
    run_.outputs.resize(made_.size());
    run_.scalars = recording_.scalars;
    if (recording_.variables.empty()) size_results({});
  }

  Verdict bind(const ReplayCall& call) { return binding_.bind(call, run_.inputs); }

  void run(const ReplayCall& call) {
    run_.token = call.token;
    if (!recording_.variables.empty()) size_results(call.signature->values);
    if (!replay_.executable_->schedule().prologue.empty()) hoist();
    std::optional<BusyValues> busy;
    // What is written in place can't be taken back, should writing such a view fail afterwards.
    if (replay_.writes_ && !binding_.writes_wrapped_views()) reuse_buffers(busy.emplace(context_));
    make_results();
    call.deliver(recording_.output_names, returned_);
    ValuePtr next_random;
    {
      std::optional<Undo> undo;
      if (recording_.uses_random_stream()) {
        undo.emplace();
        next_random = take_draws();
      }
      replay_.executable_->run(context_, run_);
      if (replay_.writes_) binding_.write_wrapped_views();
    }
    commit(call.arguments, std::move(next_random));
  }

  // Lets go of all that the call held.
  void clear() {
    binding_.clear();
    for (Made& made : made_) {
      made.value.reset();
      made.lineage.reset();
      made.reused.reset();
    }
    std::ranges::fill(returned_, nullptr);
    hoisted_.reset();
  }

 private:
  struct Made {
    Type type;
    int64_t bytes = 0;
    int place = absent;                // to which it is written
    BufferPtr buffer;                  // until the value takes it
    std::shared_ptr<Lineage> lineage;  // likewise
    ValuePtr value;
    SlotPtr reused;  // of the last call's output, which is to get the value
  };

  // Values whose buffers are being overwritten. Their readers wait for the call to end.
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

  void hoist() {
    const Schedule& schedule = replay_.executable_->schedule();
    std::vector<uint64_t> versions;
    for (const Step& step : schedule.prologue) {
      for (const Memory& memory : step.buffers) {
        if (memory.role != Role::Input) continue;
        const Binding::Bound& bound = binding_[input_places_[memory.index]];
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

  // Gives results the memory of the values that they replace, where nobody else can see those.
  void reuse_buffers(BusyValues& busy) {
    const Schedule& schedule = replay_.executable_->schedule();
    const Lock lock(context_.graph_mutex);
    for (size_t i = 0; i < recording_.places.size(); ++i) {
      const int output = recording_.places[i].output;
      if (output == absent || !schedule.outputs[output].in_place || !binding_.can_overwrite(i))
        continue;
      made_[output].buffer = binding_[i].buffer;
      busy.add(binding_[i].value);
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

  TensorPtr returned_tensor(size_t index) {
    Made& made = made_[index];
    if (!replay_.options_.reuse_outputs) {
      return Tensor::make(replay_.context_, std::move(made.value));
    }
    const Lock lock(context_.graph_mutex);
    SlotPtr slot = replay_.last_outputs_[index].lock();
    if (slot && slot->value()->type == made.type) {
      made.reused = slot;
      return std::make_shared<Tensor>(std::move(slot), made.type.device);
    }
    TensorPtr tensor = Tensor::make(replay_.context_, std::move(made.value));
    replay_.last_outputs_[index] = tensor->slot();
    return tensor;
  }

  // All the memory, values and tensors that the results need, before any is computed.
  void make_results() {
    for (const size_t i : oldest_first_) {
      Made& made = made_[i];
      if (!made.buffer) {
        made.buffer = make_recycled<Buffer>(context_.allocator(made.type.device), made.bytes);
      }
      run_.outputs[i] = made.buffer->data();
      made.value = data_value(made.type, std::move(made.buffer));
      made.lineage = binding_.take_lineage(i);
      if (made.place != absent) binding_.stage(made.place, made.value);
    }
    if (!new_ancestry_.empty()) descend_from_new_values();
    for (Made& made : made_) made.value->lineage = std::move(made.lineage);
    for (size_t i = 0; i < returned_.size(); ++i) returned_[i] = returned_tensor(i);
  }

  void descend_from_new_values() {
    const Lock lock(context_.graph_mutex);
    for (const auto& [result, place] : new_ancestry_) {
      if (made_[result].lineage) binding_.add_new_value(*made_[result].lineage, place);
    }
  }

  void commit(std::span<const TensorPtr> arguments, ValuePtr next_random) {
    if (recording_.reseeded && !next_random) context_.set_random_state(*recording_.reseeded);
    if (!replay_.writes_ && !replay_.changes_marks_) return;
    const Lock lock(context_.graph_mutex);
    if (next_random) write_slot(replay_.random_, std::move(next_random));
    binding_.write_the_rest();
    for (Made& made : made_) {
      if (made.reused) made.reused->set(std::move(made.value));
    }
    for (size_t i = 0; i < arguments.size(); ++i) {
      const auto [before, after] = recording_.marked[i];
      if (before != after) arguments[i]->mark(after);
    }
  }

  Replay& replay_;
  Context& context_;
  const Recording& recording_;
  Binding binding_;
  std::vector<int> input_places_;
  std::vector<size_t> oldest_first_;
  std::vector<std::pair<size_t, int>> new_ancestry_;
  std::vector<Made> made_;  // for each result
  Tensors returned_;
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
  collectives_ = count_collectives(roots_of(recording_.function.outputs));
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
