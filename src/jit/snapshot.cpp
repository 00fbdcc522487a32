// A JIT's state, its snapshots, and the calls of a JIT that was made from one.
#include "jit/snapshot.h"

#include <algorithm>

#include "base/lock.h"
#include "jit/jit.h"

namespace tg {
namespace {

// Whether the function would now do something else than the recording says, for good.
bool is_outdated(const Recording& recording, bool latest) {
  return std::ranges::any_of(recording.places, [&](const Place& place) {
    if (!place.outside || !place.was_read) return false;
    const Slot& slot = *place.outside;
    // The marks go with the model's handles, which may be released before its JIT is saved.
    return place.frozen_version.value_or(slot.version) != slot.version ||
           (!latest && recording.differentiates && place.marks.value_or(slot.marks) != slot.marks);
  });
}

State state_of(const StateNames& names, const std::vector<std::shared_ptr<Replay>>& replays) {
  std::vector<const Recording*> recordings;
  recordings.reserve(replays.size());
  for (const std::shared_ptr<Replay>& replay : replays) recordings.push_back(&replay->recording());
  return names.state_of(recordings);
}

}  // namespace

Names names_or_numbers(const Names& names, const char* prefix, size_t count) {
  Names all = names.size() == count ? names : Names();
  while (all.size() < count) all.push_back(concat(prefix, "_", all.size()));
  return all;
}

Jit::Jit(Snapshot snapshot)
    : context_(std::move(snapshot.context)),
      named_(true),
      strict_(snapshot.strict),
      options_(snapshot.options),
      loaded_state_(std::move(snapshot.state)),
      random_(std::move(snapshot.random)) {
  // Captures of a function of arrays may differ in their counts, so the first gives the names.
  input_names_ = names_or_numbers(snapshot.input_names, "input",
                                  snapshot.captures.at(0).recording.arguments.size());
  state_names_.restore(loaded_state_);
  for (StateEntry& entry : loaded_state_) {
    if (entry.slot->holds_gradient) continue;
    const Lock lock(context_->graph_mutex);
    entry.tensor = std::make_shared<Tensor>(entry.slot, entry.slot->value()->type.device);
  }
  for (auto& [recording, code, unused] : snapshot.captures) {
    recording.output_names = names_or_numbers(recording.output_names, "output", recording.returned);
    replays_.push_back(std::make_shared<Replay>(context_, std::move(recording), options_,
                                                std::move(code), random_));
  }
}

void Jit::name_state(const NamedTensors& tensors) {
  for (size_t i = 0; i < tensors.names.size(); ++i) {
    if (tensors.tensors[i]->context() == context_) continue;
    fail(Code::Device, "\"", tensors.names[i], "\" belongs to another context than the JIT");
  }
  const std::lock_guard lock(mutex_);
  state_names_.give(tensors);
}

size_t Jit::capture_count() const {
  const std::lock_guard lock(mutex_);
  return replays_.size();
}

Names Jit::input_names() const {
  const std::lock_guard lock(mutex_);
  return input_names_.value_or(Names());
}

State Jit::state() const {
  const std::lock_guard lock(mutex_);
  if (replays_.empty()) fail(Code::Jit, "the JIT has captured nothing yet");
  State state = state_of(state_names_, replays_);
  std::unordered_map<const Slot*, TensorPtr> given_out;
  for (const StateEntry& entry : loaded_state_) given_out[entry.slot.get()] = entry.tensor;
  for (StateEntry& entry : state) entry.tensor = given_out[entry.slot.get()];
  if (random_) state.push_back({random_state_name, random_, true});
  return state;
}

Snapshot Jit::snapshot() const {
  Snapshot snapshot = {context_, {}, strict_, options_, {}, {}, random_};
  Replays replays;
  StateNames names;
  {
    const std::lock_guard lock(mutex_);
    replays = replays_;
    names = state_names_;
    snapshot.input_names = input_names_.value_or(Names());
  }
  if (replays.empty()) {
    fail(Code::Jit,
         "the JIT has captured nothing yet: call it until it has, which takes two calls ",
         "unless it has warmup=0");
  }
  const Lock lock(context_->graph_mutex);
  const std::shared_ptr<Replay> latest = replays.front();
  // A loaded JIT does not look at the mode, so it gets the captures of one.
  const std::optional<bool> mode = latest->recording().mode_needed;
  std::erase_if(replays, [&](const std::shared_ptr<Replay>& replay) {
    return is_outdated(replay->recording(), replay == latest) ||
           (mode && !replay->recording().suits_mode(*mode));
  });
  if (replays.empty()) {
    fail(Code::Jit, "a tensor whose value the function read during capture has changed since, so ",
         "the capture is out of date");
  }
  for (const std::shared_ptr<Replay>& replay : replays) {
    snapshot.captures.push_back({replay->recording(), {}, replay});
  }
  snapshot.state = state_of(names, replays);
  return snapshot;
}

void Jit::call_loaded(const Request& request) {
  if (strict_) check_strictly(request.arguments);
  const Names names = input_names();
  std::string mismatch;
  bool stale = false;
  for (const std::shared_ptr<Replay>& replay : replays()) {
    const Recording& recording = replay->recording();
    Signature signature = {recording.arguments, recording.variables, {}};
    if (std::string reason = solve(signature, request.arguments, names); !reason.empty()) {
      if (mismatch.empty()) mismatch = std::move(reason);
    } else if (try_replay(replay, request, signature)) {
      return;
    } else {
      stale = true;
    }
  }
  if (!stale) fail(Code::Jit, mismatch);
  fail(Code::Jit, "a loaded JIT has no function to capture again, and none of its captures fits: ",
       "a gradient is there or missing, an argument is marked or not, or a tensor whose value the ",
       "function read has changed, otherwise than at capture");
}

}  // namespace tg
