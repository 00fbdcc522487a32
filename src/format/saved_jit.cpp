// The record of a JIT: its state, and each capture's graph with where its tensors come from and go.
#include <algorithm>

#include "format/describe.h"
#include "format/kinds.h"
#include "format/machine_code.h"
#include "jit/check.h"
#include "runtime/realize.h"

namespace tg::format {
namespace {

// Among a result's ancestors, what is added to a place's number to mean its new value.
constexpr int first_new_value = 1 << 30;

using PlaceKind = Place::Kind;

// Four variants each of the most signatures that a JIT may keep.
constexpr size_t most_captures = 4096;
constexpr size_t most_arguments = size_t{1} << 20;
// Each call compares every size with every variable.
constexpr size_t most_variables = 1024;
// By their codes in a file.
constexpr PlaceKind place_kinds[] = {PlaceKind::Argument, PlaceKind::ArgumentGradient,
                                     PlaceKind::Outside, PlaceKind::Constant, PlaceKind::Kept};
constexpr GradientUse gradient_uses[] = {GradientUse::Reached, GradientUse::Wanted,
                                         GradientUse::ReachedByBackward};

using SlotNumbers = std::unordered_map<const Slot*, int>;

TensorPtr tensor_over(const SlotPtr& slot) {
  const Lock lock(slot->context->graph_mutex);
  return std::make_shared<Tensor>(slot, slot->value()->type.device);
}

void write_state(Writer& out, const StateEntry& entry) {
  out.text(entry.name);
  out.flag(entry.slot->holds_gradient);
  if (!entry.slot->holds_gradient) return out.tensor(tensor_over(entry.slot));
  // Through its tensor, a gradient stays shared with the other objects in the file.
  const SlotPtr owner = entry.slot->gradient_of.lock();
  out.flag(owner != nullptr);
  if (owner) out.tensor(tensor_over(owner));
  const ValuePtr value = read_slot(entry.slot);
  out.flag(value != nullptr);
  if (value) out.value(value);
}

const TensorPtr& read_whole_tensor(Reader& in) {
  const TensorPtr& tensor = in.tensor();
  require(!tensor->is_view(), "a JIT's state is a view");
  return tensor;
}

StateEntry read_state(Reader& in) {
  std::string name = in.name();
  if (!in.flag()) return {std::move(name), read_whole_tensor(in)->slot()};
  const SlotPtr slot = in.flag() ? read_whole_tensor(in)->gradient_slot()
                                 : std::make_shared<Slot>(in.context(), true);
  const ValuePtr value = in.flag() ? in.value() : nullptr;
  const Lock lock(in.context()->graph_mutex);
  if (slot->value() != value) slot->set(value);
  return {std::move(name), slot};
}

void write_place(Writer& out, const Place& place, const SlotNumbers& numbers) {
  out.number(std::ranges::find(place_kinds, place.kind) - std::begin(place_kinds));
  if (place.kind == PlaceKind::Constant) {
    out.value(place.constant);
  } else if (place.kind == PlaceKind::Outside || place.kind == PlaceKind::Kept) {
    const auto found = numbers.find(place.outside ? place.outside.get() : place.kept.lock().get());
    out.integer(found != numbers.end() ? found->second : absent);
  } else {
    out.number(place.argument);
  }
  out.integer(place.input);
  out.integer(place.output);
  for (const bool flag : {place.was_read, place.written, place.frozen_version.has_value()}) {
    out.flag(flag);
  }
  for (const GradientUse use : gradient_uses) out.flag(place.is(use));
  out.flag(place.type.has_value());
  if (place.type) out.type(*place.type);
}

Place read_place(Reader& in, const State& state) {
  Place place = {.kind = place_kinds[in.index(std::size(place_kinds))]};
  if (place.kind == PlaceKind::Constant) {
    place.constant = in.value();
  } else if (place.kind == PlaceKind::Outside) {
    place.outside = state[in.integer(0, std::ssize(state) - 1)].slot;
  } else if (place.kind == PlaceKind::Kept) {
    const int64_t number = in.integer(absent, std::ssize(state) - 1);
    if (number != absent) place.kept = state[number].slot;
  } else {
    place.argument = in.number();
  }
  place.input = static_cast<int>(in.integer(absent, INT32_MAX));
  place.output = static_cast<int>(in.integer(absent, INT32_MAX));
  place.was_read = in.flag();
  place.written = in.flag();
  // No argument's gradient is the one that the function read during capture.
  if (in.flag()) place.frozen_version = place.outside ? place.outside->version : UINT64_MAX;
  for (const GradientUse use : gradient_uses) {
    if (in.flag()) place.gradient_uses |= static_cast<unsigned>(use);
  }
  if (in.flag()) place.type = in.type();
  return place;
}

void write_recording(Writer& out, const Recording& recording, const SlotNumbers& numbers) {
  out.number(recording.variables.size());
  for (const Node& variable : recording.variables) out.node(variable);
  out.number(recording.arguments.size());
  for (size_t i = 0; i < recording.arguments.size(); ++i) {
    out.argument(recording.arguments[i]);
    out.flag(recording.marked[i].first);
    out.flag(recording.marked[i].second);
  }
  out.integers(std::span(recording.scalars).subspan(recording.variables.size() + random_scalars));
  write_function(out, recording.function);
  for (const auto& [type, ancestors, new_ancestors] : recording.results) {
    out.type(type);
    out.number(ancestors.size() + new_ancestors.size());
    for (const int place : ancestors) out.number(place);
    for (const int place : new_ancestors) out.number(first_new_value + place);
  }
  out.names(names_or_numbers(recording.output_names, "output", recording.returned));
  out.number(recording.places.size());
  for (const Place& place : recording.places) write_place(out, place, numbers);
  out.flag(recording.differentiates);
  out.number(recording.draws);
  out.flag(recording.reseeded.has_value());
  if (!recording.reseeded) return;
  out.number(recording.reseeded->seed);
  out.integer(recording.reseeded->counter);
}

Recording read_recording(Reader& in, const State& state) {
  Recording recording;
  recording.variables.resize(in.count(most_variables, "variables"));
  for (Node& variable : recording.variables) variable = in.node();
  for (size_t left = in.count(most_arguments, "arguments"); left > 0; --left) {
    recording.arguments.push_back(in.argument());
    const bool before = in.flag();
    recording.marked.emplace_back(before, in.flag());
  }
  recording.scalars = in.integers();
  recording.scalars.insert(recording.scalars.begin(), recording.variables.size() + random_scalars,
                           0);
  recording.function = read_function(in);
  recording.results.resize(recording.function.outputs.size());
  for (auto& [type, ancestors, new_ancestors] : recording.results) {
    type = in.type();
    for (size_t left = in.count(); left > 0; --left) {
      const auto number = static_cast<int>(in.number(INT32_MAX));
      const bool is_new = number >= first_new_value && number != every_input;
      is_new ? new_ancestors.push_back(number - first_new_value) : ancestors.push_back(number);
    }
  }
  recording.output_names = in.names();
  recording.returned = recording.output_names.size();
  for (size_t left = in.count(most_nodes, "places"); left > 0; --left) {
    recording.places.push_back(read_place(in, state));
  }
  recording.differentiates = in.flag();
  recording.draws = static_cast<int64_t>(in.number(INT64_MAX));
  if (in.flag()) recording.reseeded = {in.number(), in.integer()};
  return recording;
}

// `kernels` gets the names of the first capture's.
Snapshot read_snapshot(Reader& in, Names& kernels) {
  Snapshot snapshot;
  snapshot.context = in.context();
  snapshot.input_names = in.names();
  snapshot.strict = in.flag();
  snapshot.options.reuse_outputs = in.flag();
  snapshot.options.prune = in.flag();
  for (size_t left = in.count(most_nodes, "tensors of state"); left > 0; --left) {
    snapshot.state.push_back(read_state(in));
  }
  if (in.flag()) snapshot.random = read_whole_tensor(in)->slot();
  kernels = read_kernel_names(in);
  for (size_t left = in.count(most_captures, "captures"); left > 0; --left) {
    Recording recording = read_recording(in, snapshot.state);
    StoredCode code = read_machine_code(in, recording.function, recording.scalars.size());
    snapshot.captures.push_back({std::move(recording), std::move(code)});
  }
  check_snapshot(snapshot);
  return snapshot;
}

// JITs that draw from the context's stream go on sharing one when they are loaded together.
TensorPtr random_state_of(Writer& out, const Snapshot& snapshot) {
  if (snapshot.random) return tensor_over(snapshot.random);
  const auto drawing = std::ranges::find_if(snapshot.captures, &Recording::uses_random_stream,
                                            &SavedCapture::recording);
  if (drawing == snapshot.captures.end()) return nullptr;
  TensorPtr& shared = out.random_state();
  if (!shared) {
    const int device = drawing->recording.function.outputs.at(0).device;
    shared = tensor_over(random_slot({snapshot.context, device}, snapshot.context->take_draws(0)));
  }
  return shared;
}

}  // namespace

void write_jit(Writer& out, const std::shared_ptr<Jit>& jit) {
  out.enter(jit->context());
  const Snapshot snapshot = jit->snapshot();
  const Replay& latest = *snapshot.captures[0].replay;
  const TensorPtr random = random_state_of(out, snapshot);
  if (out.options().flag("native", false)) {
    // Where the code runs, nothing could compute a pending assignment.
    Values values = {};
    for (const StateEntry& entry : snapshot.state) values.push_back(read_slot(entry.slot));
    if (random) values.push_back(random->value());
    std::erase(values, nullptr);
    buffers_of(*snapshot.context, values);
  }
  out.names(names_or_numbers(snapshot.input_names, "input", latest.recording().arguments.size()));
  for (const bool flag :
       {snapshot.strict, snapshot.options.reuse_outputs, snapshot.options.prune}) {
    out.flag(flag);
  }
  SlotNumbers numbers;
  out.number(snapshot.state.size());
  for (const StateEntry& entry : snapshot.state) {
    numbers.emplace(entry.slot.get(), std::ssize(numbers));
    write_state(out, entry);
  }
  out.flag(random != nullptr);
  if (random) out.tensor(random);
  write_kernel_names(out, latest.executable());
  out.number(snapshot.captures.size());
  for (const SavedCapture& capture : snapshot.captures) {
    write_recording(out, capture.recording, numbers);
    write_machine_code(out, *snapshot.context, capture.replay->executable(),
                       capture.replay->stored_code());
  }
}

std::shared_ptr<Jit> read_jit(Reader& in) {
  Names kernels;
  return std::make_shared<Jit>(read_snapshot(in, kernels));
}

void inspect_jit(Reader& in, const Json& entry) {
  Names kernels;
  const Snapshot snapshot = read_snapshot(in, kernels);
  describe_interface(entry, snapshot.captures[0].recording, snapshot.input_names);
  std::vector<const Recording*> recordings;
  for (const SavedCapture& capture : snapshot.captures) recordings.push_back(&capture.recording);
  StateNames names;
  names.restore(snapshot.state);
  State state = names.state_of(recordings);
  if (snapshot.random) state.push_back({random_state_name, snapshot.random, true});
  describe_state(entry, state);
  describe_kernel_names(entry, kernels);
  entry.add_integer("captures", std::ssize(snapshot.captures));
  describe_machine_code(entry, snapshot.captures[0].code);
}

}  // namespace tg::format
