#include "jit/as_graph.h"

#include <algorithm>

#include "base/lock.h"
#include "ir/variable.h"
#include "jit/snapshot.h"
#include "runtime/assign.h"
#include "runtime/overlap.h"

namespace tg {
namespace {

using PlaceKind = Place::Kind;

[[noreturn]] void refuse(const char* reason) {
  fail(Code::Jit, "a loaded JIT that ", reason, " can't be a part of another JIT's function");
}

// A graph has only the values of tensors, in and out.
void check_fits_a_graph(const Recording& recording) {
  if (recording.uses_random_stream()) refuse("draws random numbers");
  for (const Place& place : recording.places) {
    const bool gradient = place.kind == PlaceKind::ArgumentGradient ||
                          (place.outside && place.outside->holds_gradient);
    if (gradient) refuse("reads or stores gradients");
    if (place.frozen_version) refuse("read a tensor's value during its capture");
  }
  if (std::ranges::any_of(recording.marked, [](auto mark) { return mark.first != mark.second; })) {
    refuse("marks its arguments");
  }
}

// The capture took its places to be different tensors, so no read would see another's write.
void check_writes_apart(const Recording& recording, const Tensors& arguments) {
  std::vector<Stretch> stretches;
  for (size_t i = 0; i < recording.places.size(); ++i) {
    const Place& place = recording.places[i];
    const Slot* slot =
        (place.kind == PlaceKind::Argument ? arguments[place.argument]->slot() : place.outside)
            .get();
    if (slot == nullptr) continue;
    stretches.push_back(slot->home ? Stretch(slot->home->data(), slot->home->bytes(), i)
                                   : Stretch(slot, 1, i));
  }
  find_overlaps(stretches);
  for (const Stretch& stretch : stretches) {
    if (!stretch.shared || !recording.places[stretch.owner].written) continue;
    fail(Code::Jit,
         "a tensor that the loaded JIT writes is also another of its arguments, or its state");
  }
}

// A graph's variables carry a value, and it has numbers in place of the other scalars.
NodeMap<Node> scalars_for_graph(const Recording& recording, const Nodes& roots) {
  NodeMap<Node> scalars;
  Names taken;
  for (const Node& variable : recording.variables) {
    std::string name(variable.name());
    while (std::ranges::count(taken, name) != 0) name += '_';
    scalars[variable] =
        bound_variable(taken.emplace_back(name), variable.range(), variable.range().min);
  }
  for (const Node& variable : variables_of(roots)) {
    if (is_bound(variable) || scalars.contains(variable)) continue;
    scalars[variable] = constant({variable.dtype(), recording.scalars[variable_id(variable)]});
  }
  return scalars;
}

class Conversion {
 public:
  Conversion(const ContextPtr& context, const Recording& recording, const State& state,
             const NamedTensors& arguments)
      : recording_(recording), arguments_(arguments.tensors) {
    graph_.context = context;
    graph_.input_names = names_or_numbers(arguments.names, "input", recording.arguments.size());
    for (const StateEntry& entry : state) state_[entry.slot.get()] = &entry;
    graph_.outputs = roots_of(recording.function.outputs);
    const NodeMap<Node> scalars = scalars_for_graph(recording, graph_.outputs);
    add_inputs(scalars);
    graph_.outputs = substitute(graph_.outputs, scalars);
    renumber_params();
  }

  const Graph& graph() const { return graph_; }

  NamedTensors apply() const {
    check_writes_apart(recording_, arguments_);
    Tensors results = apply_graph(graph_, arguments_);
    for (const Place& place : recording_.places) {
      if (!place.written) continue;
      const TensorPtr target =
          place.kind == PlaceKind::Argument ? arguments_[place.argument] : tensor_in(place);
      if (target) assign(target, results[place.output]->value());
    }
    results.resize(recording_.returned);
    return {recording_.output_names, std::move(results)};
  }

 private:
  void add_inputs(const NodeMap<Node>& scalars) {
    for (const Node& variable : recording_.variables) {
      graph_.variables.push_back(scalars.at(variable));
    }
    for (const auto& [type, size] : recording_.arguments) {
      graph_.inputs.push_back({{type.visible_dtype(), substitute(type.shape, scalars), type.device},
                               size ? std::optional(substitute(*size, scalars)) : std::nullopt});
    }
  }

  // Null for a kept tensor that nobody holds any more.
  TensorPtr tensor_in(const Place& place) const {
    const SlotPtr slot = place.outside ? place.outside : place.kept.lock();
    if (!slot) return nullptr;
    const StateEntry& entry = *state_.at(slot.get());
    const Lock lock(slot->context->graph_mutex);
    if (slot->marks > (entry.tensor->marked() ? 1 : 0)) {
      fail(Code::Jit, "the loaded JIT's \"", entry.name, "\" is marked through another tensor, ",
           "which no gradient would reach: mark only those that tg_jit_state gives");
    }
    return entry.tensor;
  }

  // A graph's input would round it to the dtype that users see, where its state keeps all 64 bits.
  bool is_weak_argument(const Place& place) const {
    if (place.kind != PlaceKind::Argument || place.argument >= arguments_.size()) return false;
    const Type& type = recording_.arguments[place.argument].type;
    return type.weak != DType::Void && arguments_[place.argument]->type() == type;
  }

  // Into a graph's order: the arguments, the constants, the state.
  void renumber_params() {
    std::unordered_map<int64_t, size_t> numbers;
    size_t count = graph_.inputs.size();
    for (const Place& place : recording_.places) {
      if (place.kind == PlaceKind::Argument) numbers[place.input] = place.argument;
      if (place.kind != PlaceKind::Constant) continue;
      numbers[place.input] = count++;
      graph_.constants.push_back(place.constant);
    }
    for (const Place& place : recording_.places) {
      const bool weak = is_weak_argument(place);
      if ((place.kind != PlaceKind::Outside && !weak) || place.input == absent) continue;
      numbers[place.input] = count++;
      graph_.state.tensors.push_back(weak ? arguments_[place.argument] : tensor_in(place));
    }
    graph_.outputs = transform(graph_.outputs, [&](const Node& node) {
      if (node.op() != Op::Param) return node;
      const size_t number = numbers.at(node.arg(0));
      // A plain tensor may have been given for a weak argument, which was held in 64 bits.
      const DType dtype =
          number < graph_.inputs.size() ? graph_.inputs[number].type.dtype : node.dtype();
      const Node input = param(static_cast<int64_t>(number), dtype, node.shape(), node.device());
      return dtype == node.dtype() ? input : convert(Op::Cast, input, node.dtype());
    });
    for (size_t i = 0; i < graph_.outputs.size(); ++i) {
      const Type& type = recording_.results[i].type;
      Node& output = graph_.outputs[i];
      if (type.weak != DType::Void) output = convert(Op::Weak, output, type.weak);
      graph_.output_devices.push_back(type.device);
    }
  }

  const Recording& recording_;
  const Tensors& arguments_;
  std::unordered_map<const Slot*, const StateEntry*> state_;
  Graph graph_;
};

}  // namespace

NamedTensors apply_as_graph(const ContextPtr& context, std::span<const Recording* const> recordings,
                            const State& state, const NamedTensors& arguments) {
  std::string mismatch;
  for (const Recording* recording : recordings) {
    check_fits_a_graph(*recording);
    const Conversion conversion(context, *recording, state, arguments);
    try {
      match_variables(conversion.graph(), arguments.tensors);
    } catch (const Error& error) {
      if (mismatch.empty()) mismatch = error.what();
      continue;
    }
    return conversion.apply();
  }
  fail(Code::Jit, "the arguments do not fit the loaded JIT: ", mismatch);
}

}  // namespace tg
