#include "jit/check.h"

#include <algorithm>
#include <unordered_set>

#include "ir/variable.h"
#include "ops/ops.h"
#include "runtime/execution/function_checks.h"

namespace tg {
namespace {

using PlaceKind = Place::Kind;

void require(bool condition, const char* fault) {
  if (!condition) fail(Code::Format, "the JIT is not valid: ", fault);
}

bool are_distinct(const Names& names) {
  return std::unordered_set(names.begin(), names.end()).size() == names.size();
}

class RecordingCheck {
 public:
  explicit RecordingCheck(Recording& recording)
      : recording_(recording),
        inputs_(recording.places.size()),
        written_(recording.results.size()) {}

  void run() {
    check_counts();
    check_scalars(recording_.function, recording_.variables, recording_.scalars,
                  recording_.variables.size() + random_scalars);
    for (const auto& [type, size] : recording_.arguments) {
      require_known(type.shape);
      if (size) require_known({*size});
    }
    check_results();
    for (size_t i = 0; i < recording_.places.size(); ++i) check_place(i);
    for (const Node& input : params_of(recording_.function)) {
      const auto index = static_cast<size_t>(input.arg(0));
      require(index < inputs_.size() && inputs_[index] != nullptr, "an input has no place");
      require(fits(input, *inputs_[index]), "an input differs from the tensor in its place");
    }
  }

 private:
  void check_counts() const {
    const size_t arguments = recording_.arguments.size();
    require(recording_.places.size() >= arguments && recording_.marked.size() == arguments,
            "an argument has no place");
    require(recording_.results.size() == recording_.function.outputs.size() &&
                recording_.returned <= recording_.results.size(),
            "the counts of its outputs differ");
    require(
        recording_.output_names.empty() || recording_.output_names.size() == recording_.returned,
        "an output has no name");
    require(are_distinct(recording_.output_names), "two outputs have one name");
    require(recording_.draws >= 0 && recording_.draws <= ops::max_elements,
            "its count of draws is out of range");
  }

  // Each variable is one of the recording's, or carries its value.
  void require_known(const Shape& shape) const {
    for (const Node& variable : variables_of(shape)) {
      if (is_bound(variable)) continue;
      const auto id = static_cast<size_t>(variable_id(variable));
      require(id < recording_.variables.size() && recording_.variables[id] == variable,
              "a size has an unknown variable");
    }
  }

  // With numbers for the variables that no call can change.
  Shape settled(const Shape& shape) const {
    NodeMap<Node> numbers;
    for (const Node& variable : variables_of(shape)) {
      const auto id = static_cast<size_t>(variable_id(variable));
      if (is_bound(variable)) {
        numbers[variable] = Sym(bound_value(variable)).node();
      } else if (id >= recording_.variables.size() + random_scalars) {
        numbers[variable] = Sym(recording_.scalars[id]).node();
      }
    }
    return numbers.empty() ? shape : substitute(shape, numbers);
  }

  bool fits(const Node& node, const Type& type) const {
    return node.dtype() == type.dtype && settled(node.shape()) == settled(type.shape);
  }

  void check_results() const {
    for (size_t i = 0; i < recording_.results.size(); ++i) {
      const auto& [type, ancestors, new_ancestors] = recording_.results[i];
      require_known(type.shape);
      require(fits(recording_.function.outputs[i].node, type), "an output differs from its type");
      for (const int place : new_ancestors) {
        require(static_cast<size_t>(place) < recording_.places.size() &&
                    recording_.places[place].output != absent,
                "an output descends from the new value of what is not written");
      }
      if (ancestors == std::vector{every_input}) continue;
      for (const int place : ancestors) {
        require(static_cast<size_t>(place) < recording_.places.size() &&
                    recording_.places[place].input != absent,
                "an output descends from what is no input");
      }
    }
  }

  // What a replay will have made sure that the place holds, or null if it may hold nothing.
  const Type* type_in(const Place& place) const {
    switch (place.kind) {
      case PlaceKind::Argument: {
        const ArgumentType& argument = recording_.arguments[place.argument];
        return argument.size ? nullptr : &argument.type;
      }
      case PlaceKind::Constant: return &place.constant->type;
      case PlaceKind::Kept: return nullptr;
      default: return place.was_read && place.type ? &*place.type : nullptr;
    }
  }

  void check_place(size_t index) {
    const Place& place = recording_.places[index];
    const size_t arguments = recording_.arguments.size();
    require(index < arguments ? place.kind == PlaceKind::Argument && place.argument == index
                              : place.kind != PlaceKind::Argument,
            "the arguments are not its first places");
    require(place.kind != PlaceKind::ArgumentGradient || place.argument < arguments,
            "a gradient belongs to no argument");
    const SlotPtr slot = place.outside ? place.outside : place.kept.lock();
    require(!slot || slots_.insert(slot.get()).second, "a tensor has two places");
    if (place.type) require_known(place.type->shape);
    if (place.input == absent) {
      require(place.gradient_uses == 0, "a gradient reaches what is no input");
    } else {
      const auto input = static_cast<size_t>(place.input);
      require(input < inputs_.size() && inputs_[input] == nullptr, "an input has no single place");
      inputs_[input] = type_in(place);
      require(inputs_[input] != nullptr, "an input's place may be empty");
    }
    require(place.written ? place.kind != PlaceKind::Constant : place.output == absent,
            "it writes what it must only read");
    if (place.written) check_write(place, slot.get());
  }

  void check_write(const Place& place, const Slot* slot) {
    const bool gradient =
        place.kind == PlaceKind::ArgumentGradient || (slot != nullptr && slot->holds_gradient);
    if (place.output == absent) return require(gradient, "it clears what is no gradient");
    const auto output = static_cast<size_t>(place.output);
    require(output >= recording_.returned && output < written_.size() && !written_[output],
            "an output has no single place");
    written_[output] = true;
    const Type& type = recording_.results[output].type;
    const auto is_like = [&](const Type& other) {
      return type.dtype == other.dtype && type.weak == other.weak && type.device == other.device &&
             settled(type.shape) == settled(other.shape);
    };
    if (place.kind == PlaceKind::Argument) {
      require(is_like(recording_.arguments[place.argument].type), "it changes an argument's type");
    } else if (slot != nullptr && !gradient) {
      // Only what the function made may follow a dynamic axis.
      const Type& held = slot->value()->type;
      const bool resizes = place.kind == PlaceKind::Kept && !slot->home;
      require(resizes ? type.dtype == held.dtype && type.device == held.device : is_like(held),
              "it changes a tensor's type");
    }
    if (place.input != absent && is_like(*inputs_[place.input])) {
      recording_.function.outputs[output].donor = place.input;
    }
  }

  Recording& recording_;
  std::vector<const Type*> inputs_;
  std::vector<bool> written_;
  std::unordered_set<const Slot*> slots_;
};

}  // namespace

void check_snapshot(Snapshot& snapshot) {
  require(!snapshot.captures.empty(), "it has no capture");
  require(are_distinct(snapshot.input_names), "two inputs have one name");
  Names state_names = {random_state_name};
  std::unordered_set<const Slot*> slots = {snapshot.random.get()};
  for (const StateEntry& entry : snapshot.state) {
    state_names.push_back(entry.name);
    require(slots.insert(entry.slot.get()).second, "a tensor has two names");
  }
  require(are_distinct(state_names), "two tensors have one name");
  for (SavedCapture& capture : snapshot.captures) {
    require(snapshot.random || !capture.recording.uses_random_stream(), "it has no random state");
    RecordingCheck(capture.recording).run();
  }
  if (!snapshot.random) return;
  const ValuePtr random = read_slot(snapshot.random);
  require(!snapshot.random->holds_gradient && !snapshot.random->home &&
              random->type.dtype == DType::Int64 && random->type.shape == Shape{2},
          "its random state is not two int64s");
}

}  // namespace tg
