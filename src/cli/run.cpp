// tg run: one call of a saved JIT or graph.
#include <algorithm>
#include <charconv>
#include <cstring>
#include <iostream>

#include "cli/commands.h"
#include "cli/files.h"
#include "cli/inputs.h"
#include "cli/model.h"
#include "cli/npy.h"

namespace tg::cli {
namespace {

// Enough for a classifier's scores, and still a line or two.
constexpr int64_t most_printed = 16;

template <class Number>
std::string number_at(const char* bytes) {
  Number number;
  std::memcpy(&number, bytes, sizeof number);
  char digits[32];
  return {digits, std::to_chars(digits, std::end(digits), number).ptr};
}

std::string element_text(tg_dtype dtype, const char* bytes) {
  switch (dtype) {
    case TG_BOOL: return *bytes != 0 ? "true" : "false";
    case TG_INT8: return number_at<int8_t>(bytes);
    case TG_INT16: return number_at<int16_t>(bytes);
    case TG_INT32: return number_at<int32_t>(bytes);
    case TG_INT64: return number_at<int64_t>(bytes);
    case TG_UINT8: return number_at<uint8_t>(bytes);
    case TG_UINT16: return number_at<uint16_t>(bytes);
    case TG_UINT32: return number_at<uint32_t>(bytes);
    case TG_UINT64: return number_at<uint64_t>(bytes);
    case TG_FLOAT32: return number_at<float>(bytes);
    case TG_FLOAT64: return number_at<double>(bytes);
    default: fail(Exit::Unsupported, "cannot print ", name_of(dtype), ": use --output");
  }
}

void print_tensor(const std::string& name, tg_tensor* tensor) {
  const tg_dtype dtype = tg_dtype_of(tensor);
  const std::string elements = elements_of(tensor);
  std::vector<std::string> values;
  for (int64_t i = 0; i < std::min(tg_numel(tensor), most_printed); ++i) {
    values.push_back(element_text(dtype, &elements[i * size_of(dtype)]));
  }
  if (tg_numel(tensor) > most_printed) values.emplace_back("...");
  std::cout << printable(name) << ": " << type_text(tensor) << " = [" << join(values) << "]\n";
}

// Checked before the call, which may be long.
std::vector<Operand> destinations_of(const Arguments& arguments,
                                     const std::vector<std::string>& names) {
  std::vector<Operand> destinations;
  for (const std::string& text : arguments.values("--output")) {
    Operand operand = split_operand(text);
    if (operand.name && std::ranges::count(names, *operand.name) == 0) {
      if (operand.name->find('/') == std::string::npos) {
        fail(Exit::Mismatch, "unknown output \"", *operand.name, "\"; the model gives ",
             join(names));
      }
      operand = {std::nullopt, text};
    }
    check_output_path(operand.value);
    if (!operand.name && text.ends_with(".npy") && names.size() != 1) {
      fail(Exit::Usage, "a .npy file holds one tensor, so write NAME=", text, " with one of ",
           join(names));
    }
    if (std::ranges::count(destinations, operand.value, &Operand::value) > 0) {
      fail(Exit::Usage, "two outputs would be written to \"", operand.value, "\"");
    }
    destinations.push_back(std::move(operand));
  }
  return destinations;
}

void run(const Arguments& arguments) {
  const std::span<const std::string> operands = arguments.operands();
  if (operands.empty()) fail(Exit::Usage, "expected a MODEL");
  const std::optional<std::string> state_path = arguments.value("--state");
  if (state_path) check_output_path(*state_path);
  tg_device* device = default_device(context_for(arguments));
  // An ONNX model is built for the shapes of its inputs, so they come first.
  std::optional<OnnxGraph> onnx;
  if (is_onnx(operands[0], arguments)) {
    onnx = onnx_graph(device, operands[0], arguments, operands.subspan(1));
  }
  tg_jit* jit =
      onnx ? compile_graph(onnx->graph, arguments, true) : load_jit(device, operands[0], arguments);
  const Json description = describe(jit);
  std::vector<std::string> names;
  for (const cJSON* output : children(field(description.get(), "outputs"))) {
    names.push_back(text_field(output, "name"));
  }
  const std::vector<Operand> destinations = destinations_of(arguments, names);
  const std::vector<tg_tensor*> inputs =
      onnx ? onnx->inputs
           : gather_inputs(device, children(field(description.get(), "inputs")),
                           operands.subspan(1));

  std::vector<tg_tensor*> outputs(names.size());
  check(tg_jit_call(jit, inputs.data(), inputs.size(), outputs.data(), outputs.size()));

  tg_dict* named = tg_dict_new();
  for (size_t i = 0; i < names.size(); ++i) {
    check(tg_dict_set(named, names[i].c_str(), outputs[i]));
    if (destinations.empty()) print_tensor(names[i], outputs[i]);
  }
  for (const auto& [name, path] : destinations) {
    if (name) {
      save_tensor(static_cast<tg_tensor*>(tg_dict_get(named, name->c_str())), *name, path);
    } else {
      save_dict(named, path);
    }
  }
  if (state_path) save_dict(checked(tg_jit_state(jit)), *state_path);
}

}  // namespace

Command run_command() {
  return {
      "run",
      "call a saved JIT, graph or ONNX model once",
      " MODEL [INPUT...]",
      "Calls the JIT, graph or ONNX model in MODEL, which stays as it is. Each INPUT is one of:\n"
      "  FILE.safetensors  tensors with the inputs' names\n"
      "  NAME=FILE         one input: the file's only tensor, or the one of that name\n"
      "  NAME=NUMBER       one input that is a scalar or a size\n"
      "  FILE.npy          the first input that is not given by name\n"
      "Without --output, the first values of each output are printed.\n",
      {{"--output", "FILE", "write all outputs, or as NAME=FILE one; may be repeated", "-o"},
       {"--state", "FILE", "write the JIT's state as it is after the call"},
       trust_option,
       weights_option,
       value_option,
       entry_option,
       device_option,
       threads_option,
       context_option},
      run};
}

}  // namespace tg::cli
