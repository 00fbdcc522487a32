// The JSON about an ONNX model.
#include <map>

#include "format/json.h"
#include "format/onnx/reader.h"
#include "format/onnx/source.h"

namespace tg::onnx {
namespace {

Json add_value(const Json& list, const ValueInfo& value) {
  const Json entry = list.add_object();
  entry.add_text("name", value.name);
  if (value.is_tensor) entry.add_text("dtype", data_type_name(value.data_type));
  if (!value.shape) return entry;
  const Json shape = entry.add_array("shape");
  for (size_t axis = 0; axis < value.shape->size(); ++axis) {
    const std::optional<int64_t> size = (*value.shape)[axis].size;
    size ? shape.add_integer(nullptr, *size) : shape.add_text(nullptr, dimension_name(value, axis));
  }
  return entry;
}

void add_interface(const Json& into, const GraphProto& graph, const NameSet& deciding) {
  NameSet defaults;
  for (const auto& tensor : graph.initializers) defaults.insert(tensor->name);
  const Json inputs = into.add_array("inputs");
  for (const ValueInfo& input : graph.inputs) {
    const Json entry = add_value(inputs, input);
    if (deciding.contains(input.name)) entry.add_integer("decides_shape", 1);
    if (defaults.contains(input.name)) entry.add_integer("has_default", 1);
  }
  const Json outputs = into.add_array("outputs");
  for (const ValueInfo& output : graph.outputs) add_value(outputs, output);
}

void add_operators(const Json& into, const GraphProto& root) {
  std::map<std::pair<std::string, bool>, int64_t> counts;
  for_each_graph(root, [&](const GraphProto& graph) {
    for (const NodeProto& node : graph.nodes)
      ++counts[{full_name(node), node.definition != nullptr}];
  });
  const Json list = into.add_array("operators");
  for (const auto& [kind, count] : counts) {
    const Json entry = list.add_object();
    entry.add_text("name", kind.first);
    entry.add_integer("count", count);
    if (!kind.second) entry.add_integer("unsupported", 1);
  }
}

void add_initializers(const Json& into, const GraphProto& graph) {
  const Json list = into.add_array("initializers");
  for (const auto& tensor : graph.initializers) {
    ValueInfo value = {tensor->name, true, tensor->data_type, std::vector<Dimension>()};
    for (const int64_t size : tensor->dims) value.shape->push_back({size, {}});
    const Json entry = add_value(list, value);
    if (tensor->external) entry.add_text("file", tensor->external->location);
  }
}

}  // namespace

std::string describe(const Source& source) {
  const JsonDocument document;
  add_interface(document.root(), source.model.graph, source.deciding);
  const Json nodes = document.root().add_array("nodes");
  for (const NodeProto& node : source.model.graph.nodes) {
    const Json entry = nodes.add_object();
    entry.add_text("op", full_name(node));
    for (const auto& [key, names] :
         {std::pair("inputs", &node.inputs), {"outputs", &node.outputs}}) {
      const Json list = entry.add_array(key);
      // Values inside a function have a zero byte, and can't be asked for.
      for (const Name name : *names) list.add_text(nullptr, name.substr(0, name.find('\0')));
    }
  }
  return document.text();
}

std::string inspect(std::span<const std::byte> file) {
  Model model = read_model({file});
  inline_functions(model);
  const JsonDocument document;
  document.root().add_text("format", "onnx");
  document.root().add_integer("version", model.ir_version);
  document.root().add_integer("bytes", std::ssize(file));
  const Json entry = document.root().add_array("objects").add_object();
  entry.add_text("kind", "graph");
  entry.add_text("producer", model.producer);
  const Json opsets = entry.add_array("opsets");
  for (const Opset& opset : model.opsets) {
    const Json item = opsets.add_object();
    item.add_text("name", opset.domain.empty() ? "ai.onnx" : opset.domain);
    item.add_integer("version", opset.version);
  }
  add_interface(entry, model.graph, deciding_values(model.graph));
  add_operators(entry, model.graph);
  add_initializers(entry, model.graph);
  document.root().add_integer("root", 0);
  return document.text();
}

}  // namespace tg::onnx
