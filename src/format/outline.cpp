#include "format/outline.h"

#include <algorithm>

#include "base/lock.h"
#include "device/cpu/host.h"
#include "jit/jit.h"
#include "runtime/execution/gpu_run.h"
#include "runtime/lower.h"
#include "schedule/origins.h"

namespace tg {
namespace {

std::vector<Outline::Kernel> kernels_of(const Plan& plan) {
  Context& context = *plan.context();
  const Function& function = plan.executable().function();
  const std::string& cpu = plan.executable().native_cpu();
  const Target target = cpu.empty() ? context.backend(0).target() : target_for(cpu);
  std::vector<Outline::Kernel> traced;
  for (auto& [step, nodes, sources] : trace_steps(
           function, target, context.settings().optimisations, gpus_of(context, function))) {
    traced.push_back({is_transfer(step) ? transfer_name : name_of(step.kernel), std::move(nodes),
                      std::move(sources)});
  }
  if (cpu.empty()) return traced;
  // A file's machine code may have been planned otherwise, as by another release.
  std::vector<Outline::Kernel> stored(plan.schedule().steps.size());
  for (size_t i = 0; i < stored.size(); ++i) stored[i].name = plan.kernel_name(i);
  constexpr auto name = &Outline::Kernel::name;
  return std::ranges::equal(traced, stored, {}, name, name) ? traced : stored;
}

Outline with_numbers_for_names(const Function& function) {
  Outline outline;
  for (const Node& input : params_of(function)) {
    outline.inputs.push_back({concat("input_", outline.inputs.size()), input});
  }
  for (const Output& output : function.outputs) {
    outline.outputs.push_back({concat("output_", outline.outputs.size()), output.node});
  }
  return outline;
}

// For each place of the recording; "" for a constant.
Names names_of_places(const Jit& jit, const Recording& recording) {
  std::unordered_map<const Slot*, std::string> state;
  for (const StateEntry& entry : jit.state()) state[entry.slot.get()] = entry.name;
  const Names arguments = names_or_numbers(jit.input_names(), "input", recording.arguments.size());
  Names names;
  for (const Place& place : recording.places) {
    switch (place.kind) {
      case Place::Kind::Argument: names.push_back(arguments[place.argument]); break;
      case Place::Kind::ArgumentGradient:
        names.push_back(arguments[place.argument] + ".grad");
        break;
      default: names.push_back(state[(place.outside ? place.outside : place.kept.lock()).get()]);
    }
  }
  return names;
}

}  // namespace

Nodes Outline::nodes() const {
  Nodes roots;
  for (const std::vector<Named>* list : {&inputs, &outputs, &updates, &state}) {
    for (const Named& named : *list) roots.push_back(named.node);
  }
  return topological_order(roots);
}

Outline outline_of(const TensorPtr& tensor) {
  const ValuePtr value = tensor->value();
  const Lock lock(tensor->context()->graph_mutex);
  Lowering lowering;
  lowering.add_all(std::span(&value, 1));
  return with_numbers_for_names({{{lowering.node_of(*value)}}, {}, {}});
}

Outline outline_of(const Graph& graph) {
  Outline outline;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const auto& [type, size] = graph.inputs[i];
    outline.inputs.push_back(
        {graph.input_names[i], size ? size->node() : type.held_as(static_cast<int64_t>(i))});
  }
  const int64_t first_weight = std::ssize(graph.inputs) + std::ssize(graph.constants);
  for (int64_t i = 0; i < std::ssize(graph.state.names); ++i) {
    outline.state.push_back(
        {graph.state.names[i], graph.state.tensors[i]->type().held_as(first_weight + i)});
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    outline.outputs.push_back({graph.output_names[i], graph.outputs[i]});
  }
  return outline;
}

Outline outline_of(const Plan& plan) {
  Outline outline = with_numbers_for_names(plan.executable().function());
  outline.kernels = kernels_of(plan);
  return outline;
}

Outline outline_of(const Jit& jit) {
  const std::shared_ptr<Replay> replay = jit.latest();
  if (!replay) fail(Code::Jit, "the JIT has captured nothing yet");
  const Recording& recording = replay->recording();
  const std::vector<Output>& results = recording.function.outputs;
  std::unordered_map<int64_t, Node> params;
  for (const Node& param : params_of(recording.function)) params[param.arg(0)] = param;

  Outline outline;
  const Names names = names_of_places(jit, recording);
  for (size_t i = 0; i < names.size(); ++i) {
    const Place& place = recording.places[i];
    const bool is_argument = place.kind == Place::Kind::Argument;
    if (!is_argument && names[i].empty()) continue;
    const std::optional<Sym> size =
        is_argument ? recording.arguments[place.argument].size : std::nullopt;
    if (const Node node = size ? size->node() : params[place.input]) {
      (is_argument ? outline.inputs : outline.state).push_back({names[i], node});
    }
    if (place.output != absent) outline.updates.push_back({names[i], results[place.output].node});
  }
  const Names returned = names_or_numbers(recording.output_names, "output", recording.returned);
  for (size_t i = 0; i < recording.returned; ++i) {
    outline.outputs.push_back({returned[i], results[i].node});
  }
  outline.kernels = kernels_of(*replay->plan());
  return outline;
}

Attributes attributes_of(const Node& node) {
  switch (node.op()) {
    case Op::Param:
    case Op::Var: return {};
    case Op::Const: return {"", to_string(value_of(node)), {}};
    case Op::Pad: return {"", to_string(Scalar{node.dtype(), node.arg(1)}), {node.arg(0)}};
    default: break;
  }
  Attributes attributes = {"", "", node.args()};
  if (const int place = operation_argument(node.op()); place >= 0) {
    attributes.reduction = to_string(static_cast<Op>(node.arg(place)));
    attributes.args.erase(attributes.args.begin() + place);
  }
  return attributes;
}

}  // namespace tg
