#include "base/lock.h"
#include "format/describe.h"
#include "format/json.h"

namespace tg {
namespace {

Json add_tensor(const Json& list, const std::string& name, const Type& type) {
  const Json entry = list.add_object();
  entry.add_text("name", name);
  describe_type(entry, type);
  if (type.weak != DType::Void) entry.add_integer("weak", 1);
  return entry;
}

}  // namespace

void describe_interface(const Json& into, const Recording& recording, const Names& input_names) {
  const Json inputs = into.add_array("inputs");
  Names names = names_or_numbers(input_names, "input", recording.arguments.size());
  for (size_t i = 0; i < recording.arguments.size(); ++i) {
    const auto& [type, size] = recording.arguments[i];
    const Json entry = add_tensor(inputs, names[i], type);
    if (size) entry.add_text("size", to_string(*size));
  }
  const Json outputs = into.add_array("outputs");
  names = names_or_numbers(recording.output_names, "output", recording.returned);
  for (size_t i = 0; i < recording.returned; ++i) {
    add_tensor(outputs, names[i], recording.results[i].type);
  }
  const Json variables = into.add_array("variables");
  for (const Node& variable : recording.variables) {
    const Json entry = variables.add_object();
    entry.add_text("name", variable.name());
    entry.add_integer("min", variable.range().min);
    entry.add_integer("max", variable.range().max);
  }
}

void describe_state(const Json& into, const State& state) {
  const Json list = into.add_array("state");
  for (const auto& [name, slot, written, tensor] : state) {
    const Lock lock(slot->context->graph_mutex);
    if (!slot->value()) continue;
    add_tensor(list, name, slot->value()->type).add_integer("written", written ? 1 : 0);
  }
}

std::string describe(const Jit& jit) {
  const std::shared_ptr<Replay> replay = jit.latest();
  if (!replay) fail(Code::Jit, "the JIT has captured nothing yet");
  const JsonDocument document;
  describe_interface(document.root(), replay->recording(), jit.input_names());
  describe_state(document.root(), jit.state());
  const Json kernels = document.root().add_array("kernels");
  for (size_t i = 0; i < replay->kernel_count(); ++i) {
    kernels.add_object().add_text("name", replay->executable().kernel_name(i));
  }
  document.root().add_integer("captures", static_cast<int64_t>(jit.capture_count()));
  document.root().add_text("machine_code", replay->executable().native_cpu());
  return document.text();
}

}  // namespace tg
