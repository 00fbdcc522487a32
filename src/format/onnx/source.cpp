#include "format/onnx/source.h"

#include <algorithm>
#include <ranges>

#include "base/utf8.h"
#include "format/file_buffer.h"
#include "format/onnx/constants.h"
#include "format/onnx/external.h"
#include "format/onnx/operator.h"
#include "format/onnx/reader.h"

namespace tg::onnx {
namespace {

// They become the names of variables, which are C strings.
void check_dimension_names(const ValueInfo& input) {
  for (size_t axis = 0; input.shape && axis < input.shape->size(); ++axis) {
    const std::string name = dimension_name(input, axis);
    if (name.find('\0') == name.npos) continue;
    fail(Code::Format, "the name of the dimension ", quote_name(name), " has a zero byte");
  }
}

void check_interface(const GraphProto& graph) {
  if (graph.outputs.empty()) fail(Code::Format, "the ONNX model has no output");
  for (const std::vector<ValueInfo>* values : {&graph.inputs, &graph.outputs}) {
    NameSet seen;
    for (const ValueInfo& value : *values) {
      if (value.name.empty() || value.name.find('\0') != Name::npos ||
          !seen.insert(value.name).second) {
        fail(Code::Format, "an input or output is named ", quote_name(value.name),
             ", which is empty, repeated or has a zero byte");
      }
    }
  }
  for (const ValueInfo& input : graph.inputs) check_dimension_names(input);
}

// Makes these values the outputs, and drops the inputs that only the others needed.
void cut_at(Model& model, const std::vector<std::string>& names) {
  GraphProto& graph = model.graph;
  NameSet values;
  for (const ValueInfo& input : graph.inputs) values.insert(input.name);
  for (const auto& tensor : graph.initializers) values.insert(tensor->name);
  for (const NodeProto& node : graph.nodes) values.insert(node.outputs.begin(), node.outputs.end());
  graph.outputs.clear();
  for (const std::string& name : names) {
    if (name.empty() || values.erase(name) == 0) {
      fail(Code::Argument, "option outputs names ", quote_name(name),
           ", which stands twice or is no value of the model");
    }
    graph.outputs.emplace_back().name = model.keep(name);
  }
  const NameSet used = keep_what_is_needed(graph);
  std::erase_if(graph.inputs, [&](const ValueInfo& input) { return !used.contains(input.name); });
}

void trim(Model& model, const Options& options) {
  GraphProto& graph = model.graph;
  NameSet defaults;
  for (const auto& tensor : graph.initializers) defaults.insert(tensor->name);
  if (options.has("outputs")) cut_at(model, options.texts("outputs"));
  const NameSet used = keep_what_is_needed(graph);
  // Until version 4 every initializer had to be listed as an input.
  constexpr int64_t first_with_defaults = 4;
  std::erase_if(graph.inputs, [&](const ValueInfo& input) {
    return defaults.contains(input.name) &&
           (!used.contains(input.name) || model.ir_version < first_with_defaults);
  });
  check_interface(graph);
}

void check_operators(const Model& model) {
  for (const Opset& opset : model.opsets) {
    if (opset.domain.empty() && opset.version > newest_opset) {
      fail(Code::Unsupported, "the model's opset, ", opset.version,
           ", is not supported: the newest is ", newest_opset);
    }
  }
  const std::vector<std::string> missing = unsupported_operators(model.graph);
  if (missing.empty()) return;
  fail(Code::Unsupported, "these ONNX operators are not supported: ", join(missing));
}

void check_input_types(const GraphProto& graph) {
  for (const ValueInfo& input : graph.inputs) {
    try {
      if (!input.is_tensor) {
        fail(Code::Unsupported, "sequences, maps and optional values are not supported as inputs");
      }
      dtype_from(input.data_type);
    } catch (const Error& error) {
      fail(error.code(), "input ", quote_name(input.name), ": ", error.what());
    }
  }
}

void load(TensorProto& tensor, const Device& device, ExternalFiles& files, bool map) {
  if (tensor.loaded) return;
  try {
    Type type = {dtype_from(tensor.data_type), {tensor.dims.begin(), tensor.dims.end()}};
    ops::check_shape(type.shape);
    const auto size = static_cast<size_t>(bytes_of(type));
    SharedBytes elements = std::exchange(tensor.elements, {});
    if (tensor.external) elements = files.read(*tensor.external, size);
    if (elements.bytes.size() != size) {
      fail(Code::Format, type.dtype, " ", type.shape, " takes ", size, " bytes, but it has ",
           elements.bytes.size());
    }
    // The original keeps an external file mapped while it is copied.
    const SharedBytes from = {elements.bytes, map ? elements.owner : nullptr, elements.mapped};
    tensor.loaded = tensor_in_file(device, type.dtype, std::move(type.shape), from, from.bytes);
  } catch (const Error& error) {
    fail(error.code() == Code::Shape ? Code::Format : error.code(), "tensor ",
         quote_name(tensor.name), ": ", error.what());
  }
}

void load_tensors(const Source& source, const std::string& path, bool map) {
  ExternalFiles files(path);
  for_each_graph(source.model.graph, [&](const GraphProto& graph) {
    for (const auto& tensor : graph.initializers) load(*tensor, source.device, files, map);
    for (const NodeProto& node : graph.nodes) {
      for (const Attribute& attribute : node.attributes) {
        if (attribute.tensor) load(*attribute.tensor, source.device, files, map);
      }
    }
  });
}

NamedTensors state_of(const Source& source) {
  const GraphProto& graph = source.model.graph;
  const NameSet trained = trained_initializers(graph, source.deciding);
  NamedTensors state;
  for (const auto& tensor : graph.initializers) {
    const Type type = tensor->loaded->type();
    const bool is_trained = trained.contains(tensor->name);
    // What is small and not trained is a part of the formula, such as an axis or an exponent.
    const int64_t most_in_formula = is_float(type.dtype) ? 1 : most_folded_elements;
    const bool is_data =
        numel(type.shape).constant() > most_in_formula && !is_integer_zeros(tensor->loaded);
    if (!is_trained && (!is_data || source.deciding.contains(tensor->name))) continue;
    if (tensor->name.find('\0') != Name::npos) continue;
    tensor->loaded->mark(is_trained);
    state.names.emplace_back(tensor->name);
    state.tensors.push_back(tensor->loaded);
  }
  return state;
}

}  // namespace

Source open_model(const SharedBytes& file, const std::string& path, const Device& device,
                  const Options& options) {
  Source source = {device, read_model(file), {}, {}};
  inline_functions(source.model);
  trim(source.model, options);
  check_operators(source.model);
  check_input_types(source.model.graph);
  load_tensors(source, path, options.flag("map", true));
  // Reading the nodes touched pages all over the file, which nothing needs again.
  if (file.mapped) drop_mapped_pages(file.bytes);
  source.deciding = deciding_values(source.model.graph);
  source.state = state_of(source);
  return source;
}

}  // namespace tg::onnx
