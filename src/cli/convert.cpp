// tg convert: tensors from one format to another.
#include <filesystem>
#include <iostream>
#include <unordered_set>

#include "cli/commands.h"
#include "cli/onnx.h"

namespace tg::cli {
namespace {

std::string name_for(const Operand& operand, const std::optional<std::string>& entry) {
  return operand.name.value_or(entry.value_or(std::filesystem::path(operand.value).stem()));
}

// The user must hear of what the output will lack.
void note_metadata(const std::string& path) {
  const Json file = parse_json(inspect_file(path).c_str());
  if (children(field(file.get(), "metadata")).empty()) return;
  std::cerr << "tg convert: note: the metadata of \"" << printable(path) << "\" is left out\n";
}

// A model gives its state.
Loaded tensors_in(tg_device* device, const std::string& path, const Arguments& arguments) {
  if (is_onnx(path, arguments)) {
    return {checked(tg_state_dict(open_onnx(device, path, arguments))), "dict"};
  }
  const Loaded loaded = load_file(device, path, arguments.value(entry_option.name));
  note_metadata(path);
  if (loaded.kind == "dict" || loaded.kind == "tensor") return loaded;
  if (loaded.kind == "graph" && tg_dict_size(tg_state_dict(loaded.handle)) > 0) {
    return {tg_state_dict(loaded.handle), "dict"};
  }
  if (loaded.kind != "jit") {
    fail(Exit::Mismatch, "\"", path, "\" gives an object of the kind ", loaded.kind,
         ", not a tensor, a dict or a JIT");
  }
  return {checked(tg_jit_state(static_cast<tg_jit*>(loaded.handle))), "dict"};
}

void convert(const Arguments& arguments) {
  std::vector<std::string> inputs = arguments.operands();
  std::optional<std::string> output = arguments.value("--output");
  // With more than two, a forgotten output would overwrite the last input.
  if (!output && inputs.size() == 2) {
    output = inputs.back();
    inputs.pop_back();
  }
  if (!output || inputs.empty()) fail(Exit::Usage, "expected INPUT OUTPUT, or INPUT... -o OUTPUT");
  check_output_path(*output);
  const std::optional<std::string> entry = arguments.value(entry_option.name);
  tg_device* device = default_device(context_for(arguments));
  if (inputs.size() == 1 && output->ends_with(".tg") && !split_operand(inputs[0]).name &&
      is_onnx(inputs[0], arguments)) {
    return check(tg_save(onnx_graph(device, inputs[0], arguments).graph, output->c_str(), nullptr));
  }

  tg_dict* all = tg_dict_new();
  std::unordered_set<std::string> taken;
  const auto add = [&](const std::string& name, void* handle) {
    if (!taken.insert(name).second) fail(Exit::Mismatch, "two inputs are named \"", name, "\"");
    check(tg_dict_set(all, name.c_str(), handle));
  };
  for (const std::string& input : inputs) {
    const Operand operand = split_operand(input);
    const auto [handle, kind] = tensors_in(device, operand.value, arguments);
    if (kind == "tensor" && inputs.size() == 1 && !operand.name) {
      return save_tensor(static_cast<tg_tensor*>(handle), name_for(operand, entry), *output);
    }
    if (kind == "tensor") {
      add(name_for(operand, entry), handle);
      continue;
    }
    auto* dict = static_cast<tg_dict*>(handle);
    for (const std::string& name : names_in(dict)) {
      add(operand.name ? concat(*operand.name, ".", name) : name, tg_dict_get(dict, name.c_str()));
    }
  }
  save_dict(all, *output);
}

}  // namespace

Command convert_command() {
  return {
      "convert",
      "move tensors between libtg, safetensors and .npy files",
      " INPUT OUTPUT\n   or: tg convert [OPTION...] [NAME=]INPUT... --output OUTPUT",
      "Writes the inputs' tensors to OUTPUT, which ends in .tg, .safetensors or .npy. A JIT gives\n"
      "its state. A lone tensor is named NAME, or after its file; a dict's names get the prefix\n"
      "\"NAME.\". An ONNX model gives its weights, or alone and to a .tg file, its graph.\n",
      {{"--output", "OUTPUT", "the file to write", "-o"},
       dim_option,
       fix_option,
       value_option,
       entry_option,
       context_option},
      convert};
}

}  // namespace tg::cli
