#include "jit/interface.h"

#include "ir/variable.h"

namespace tg {
namespace {

TensorPtr stand_in(const ContextPtr& context, const Nodes& variables, ArgumentType of) {
  // A free variable belongs to its capture, so the user gets a bound one.
  NodeMap<Node> bound;
  for (const Node& variable : variables) {
    bound[variable] = bound_variable(variable.name(), variable.range(), variable.range().max);
  }
  of.type.shape = substitute(of.type.shape, bound);
  return Tensor::make(context, of.size ? weak_integer(substitute(*of.size, bound), of.type.device)
                                       : placeholder_value(std::move(of.type), Origin::Input));
}

}  // namespace

std::shared_ptr<Replay> last_capture(const Jit& jit) {
  std::shared_ptr<Replay> replay = jit.latest();
  if (!replay) fail(Code::Jit, "the JIT has captured nothing yet");
  return replay;
}

NamedTensors inputs_of(const Jit& jit) {
  const std::shared_ptr<Replay> replay = last_capture(jit);
  const Recording& recording = replay->recording();
  NamedTensors inputs = {names_or_numbers(jit.input_names(), "input", recording.arguments.size()),
                         {}};
  for (const ArgumentType& argument : recording.arguments) {
    inputs.tensors.push_back(stand_in(jit.context(), recording.variables, argument));
  }
  return inputs;
}

NamedTensors outputs_of(const Jit& jit) {
  const std::shared_ptr<Replay> replay = last_capture(jit);
  const Recording& recording = replay->recording();
  NamedTensors outputs = {names_or_numbers(recording.output_names, "output", recording.returned),
                          {}};
  for (const Result& result : std::span(recording.results).first(recording.returned)) {
    outputs.tensors.push_back(stand_in(jit.context(), recording.variables, {result.type, {}}));
  }
  return outputs;
}

}  // namespace tg
