#include "cli/onnx.h"

#include <algorithm>

#include "cli/inputs.h"

namespace tg::cli {
namespace {

// As an option of the library's, in which a blank or a comma would end a name.
std::string list_option(const char* key, const std::vector<std::string>& items) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (const std::string& item : items) {
    text += text.empty() ? concat(key, "=") : ",";
    for (const unsigned char byte : item) text += {'%', digits[byte / 16], digits[byte % 16]};
  }
  return text;
}

std::string dims_option(const Arguments& arguments) {
  std::vector<std::string> dims = arguments.values(dim_option.name);
  for (std::string& dim : dims) {
    const size_t equals = dim.rfind('=');
    if (equals == std::string::npos) fail(Exit::Usage, "--dim needs NAME=SIZE or NAME=MIN..MAX");
    dim[equals] = ':';
  }
  return list_option("dims", dims);
}

}  // namespace

bool is_onnx(const std::string& path, const Arguments& arguments) {
  if (text_field(parse_json(inspect_file(path).c_str()).get(), "format") == "onnx") return true;
  for (const Option& option : {dim_option, fix_option, value_option}) {
    if (arguments.has(option.name)) fail(Exit::Usage, option.name, " is for ONNX models");
  }
  return false;
}

tg_onnx* open_onnx(tg_device* device, const std::string& path, const Arguments& arguments) {
  if (arguments.has(entry_option.name)) fail(Exit::Usage, "an ONNX model has no entries");
  const std::string outputs = list_option("outputs", arguments.values(value_option.name));
  return checked(tg_onnx_open(device, path.c_str(), outputs.c_str()));
}

OnnxGraph onnx_graph(tg_device* device, const std::string& path, const Arguments& arguments,
                     std::optional<std::span<const std::string>> operands) {
  tg_onnx* model = open_onnx(device, path, arguments);
  const Json description = describe(model);
  const std::vector<const cJSON*> declared = children(field(description.get(), "inputs"));
  const std::vector<tg_tensor*> tensors =
      operands ? gather_inputs(device, declared, *operands)
               : gather_some_inputs(device, declared, arguments.values(fix_option.name));
  tg_dict* given = tg_dict_new();
  std::vector<tg_tensor*> inputs;
  for (size_t i = 0; i < tensors.size(); ++i) {
    tg_tensor* tensor = tensors[i];
    if (tensor == nullptr) continue;
    if (operands && field(declared[i], "decides_shape") == nullptr) {
      const std::vector<int64_t> shape = shape_of(inputs.emplace_back(tensor));
      tensor = tg_input(device, tg_dtype_of(tensor), shape.data(), shape.size());
    }
    check(tg_dict_set(given, text_field(declared[i], "name").c_str(), tensor));
  }
  return {checked(tg_onnx_graph(model, given, dims_option(arguments).c_str())), inputs};
}

}  // namespace tg::cli
