// A model's own functions, which are inlined.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/utf8.h"
#include "format/onnx/operator.h"
#include "format/onnx/passes.h"
#include "format/onnx/reader.h"

namespace tg::onnx {
namespace {

// Inlining may multiply a model's size. This is several times what most_parts lets a file have.
constexpr size_t most_inlined_bytes = size_t{1} << 28;

// The body of a function as one call sees it, or else the main graph.
struct Frame {
  const std::vector<Opset>& opsets;
  const NodeProto* caller = nullptr;  // its names and attributes are resolved already
  const FunctionProto* function = nullptr;
  std::unordered_map<Name, Name> renamed = {};
};

const Attribute* named(const std::vector<Attribute>& attributes, Name name) {
  const auto found = std::ranges::find(attributes, name, &Attribute::name);
  return found != attributes.end() ? &*found : nullptr;
}

class Inliner {
 public:
  explicit Inliner(Model& model) : model_(model) {
    for (const FunctionProto& function : model.functions) {
      functions_[{function.domain, function.name, function.overload}] = &function;
    }
  }

  GraphProto expand(const GraphProto& graph, Frame& frame, int depth) {
    GraphProto out = {{}, graph.initializers, graph.inputs, graph.outputs};
    for (std::shared_ptr<TensorProto>& tensor : out.initializers) {
      if (frame.caller == nullptr) continue;
      // A copy under the call's own name has its elements loaded anew.
      spend(sizeof(TensorProto) + tensor->elements.bytes.size());
      tensor = std::make_shared<TensorProto>(*tensor);
      tensor->name = rename(tensor->name, frame);
    }
    for (std::vector<ValueInfo>* values : {&out.inputs, &out.outputs}) {
      for (ValueInfo& value : *values) {
        spend(sizeof value + (value.shape ? value.shape->size() * sizeof(Dimension) : 0));
        value.name = rename(value.name, frame);
      }
    }
    for (const NodeProto& node : graph.nodes) add(node, frame, depth, out.nodes);
    return out;
  }

 private:
  void spend(size_t bytes) {
    spent_ += bytes;
    if (spent_ > most_inlined_bytes) {
      fail(Code::Format, "the ONNX model is too large with its functions inlined: over 256 MiB");
    }
  }

  Name rename(Name name, Frame& frame) {
    if (frame.caller == nullptr || name.empty()) return name;
    spend(sizeof name + name.size());
    const auto [entry, fresh] = frame.renamed.try_emplace(name);
    // The zero byte keeps it apart from the names that exporters write.
    if (fresh) entry->second = model_.keep(concat(name, '\0', ++serial_));
    return entry->second;
  }

  // Nothing for a reference to an attribute that the call does not have.
  std::optional<Attribute> resolve(const Attribute& attribute, Frame& frame, int depth) {
    const Attribute* source = &attribute;
    if (frame.caller != nullptr && !attribute.reference.empty()) {
      spend(frame.caller->attributes.size() + frame.function->defaults.size());
      source = named(frame.caller->attributes, attribute.reference);
      if (source == nullptr) source = named(frame.function->defaults, attribute.reference);
      if (source == nullptr) return std::nullopt;
    }
    spend(sizeof attribute +
          sizeof(Name) * (source->floats.size() + source->ints.size() + source->strings.size()));
    Attribute resolved = *source;
    resolved.name = attribute.name;
    if (source->graph) {
      // A graph that the caller passed has the caller's names.
      Frame outside = {frame.opsets};
      resolved.graph = std::make_shared<GraphProto>(
          expand(*source->graph, source == &attribute ? frame : outside, depth + 1));
    }
    return resolved;
  }

  int64_t opset_of(Name domain, const Frame& frame) {
    for (const std::vector<Opset>* opsets : {&frame.opsets, &std::as_const(model_.opsets)}) {
      spend(opsets->size());
      const auto found = std::ranges::find(*opsets, domain, &Opset::domain);
      if (found != opsets->end()) return found->version;
    }
    if (!domain.empty()) return 1;
    fail(Code::Format, "the ONNX model does not say which opset it uses");
  }

  void add(const NodeProto& original, Frame& frame, int depth, std::vector<NodeProto>& nodes) {
    if (depth > deepest_nesting) {
      fail(Code::Format, "functions and graphs are nested more than ", deepest_nesting, " deep at ",
           quote_name(original.op_type), ": does a function call itself?");
    }
    spend(sizeof original + original.domain.size() + original.op_type.size() +
          original.overload.size() +
          sizeof(Name) * (original.inputs.size() + original.outputs.size()));
    NodeProto node = {original.name, original.domain, original.op_type, original.overload};
    for (const Name name : original.inputs) node.inputs.push_back(rename(name, frame));
    for (const Name name : original.outputs) node.outputs.push_back(rename(name, frame));
    for (const Attribute& attribute : original.attributes) {
      if (auto resolved = resolve(attribute, frame, depth)) node.attributes.push_back(*resolved);
    }
    node.opset = opset_of(node.domain, frame);
    node.definition = OperatorTable::find(full_name(node), node.opset);
    const auto function = functions_.find({node.domain, node.op_type, node.overload});
    if (function == functions_.end() || (node.domain.empty() && node.definition != nullptr)) {
      nodes.push_back(std::move(node));
    } else {
      add_call(node, *function->second, depth + 1, nodes);
    }
  }

  void add_call(const NodeProto& call, const FunctionProto& function, int depth,
                std::vector<NodeProto>& nodes) {
    const GraphProto& body = function.body;
    if (call.inputs.size() > body.inputs.size() || call.outputs.size() > body.outputs.size()) {
      fail(Code::Format, "a call to function ", quote_name(function.name),
           " has more inputs or outputs than the function");
    }
    Frame frame = {function.opsets, &call, &function};
    for (size_t i = 0; i < body.inputs.size(); ++i) {
      spend(sizeof(Name) + body.inputs[i].name.size());
      frame.renamed[body.inputs[i].name] = i < call.inputs.size() ? call.inputs[i] : Name();
    }
    for (const NodeProto& node : body.nodes) add(node, frame, depth, nodes);
    // An output may be an input, or stand twice, so it can't simply take the caller's name.
    for (size_t i = 0; i < call.outputs.size(); ++i) {
      if (call.outputs[i].empty()) continue;
      NodeProto copy = {call.name, "", "Identity", ""};
      copy.inputs = {rename(body.outputs[i].name, frame)};
      copy.outputs = {call.outputs[i]};
      copy.opset = newest_opset;
      copy.definition = OperatorTable::find(copy.op_type, copy.opset);
      spend(sizeof copy);
      nodes.push_back(std::move(copy));
    }
  }

  Model& model_;
  std::map<std::array<Name, 3>, const FunctionProto*> functions_;
  size_t spent_ = 0;
  uint64_t serial_ = 0;
};

}  // namespace

void inline_functions(Model& model) {
  Frame main = {model.opsets};
  model.graph = Inliner(model).expand(model.graph, main, 0);
  model.functions.clear();
}

}  // namespace tg::onnx
