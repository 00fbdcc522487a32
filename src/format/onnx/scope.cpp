#include "format/onnx/scope.h"

#include "base/utf8.h"
#include "format/onnx/operator.h"
#include "ops/promotion.h"

namespace tg::onnx {
namespace {

// In the units of Budget, for building an operator's nodes and for each of its operands.
constexpr int64_t operator_work = 512;
constexpr int64_t operand_work = 16;

// Exporters often leave a node without a name.
std::string label_of(const NodeProto& node) {
  const Name name = node.name.empty() && !node.outputs.empty() ? node.outputs[0] : node.name;
  return concat(full_name(node), " ", quote_name(name));
}

}  // namespace

const Node& Scope::value_of(Name name) const {
  for (const Scope* scope = this; scope != nullptr; scope = scope->outer_) {
    if (const auto found = scope->values_.find(name); found != scope->values_.end()) {
      return found->second;
    }
  }
  fail(Code::Format, "the value ", quote_name(name), " is not defined");
}

void Scope::run(const NodeProto& node) {
  Nodes operands;
  for (const Name name : node.inputs) operands.push_back(name.empty() ? Node() : value_of(name));
  const size_t parts = node.inputs.size() + node.outputs.size() + node.attributes.size();
  translation_.budget.spend(operator_work + operand_work * static_cast<int64_t>(parts));
  translation_.operands = operands;
  translation_.lists.clear();
  const Nodes results = node.definition->build(Call(*this, node, operands)).nodes;
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (node.outputs[i].empty()) continue;
    if (i >= results.size() || !results[i])
      fail(Code::Unsupported, "output ", i, " is not supported");
    Node result = ops::cast(results[i], results[i].dtype());
    translation_.leaves.check_sizes(result.shape());
    ops::check_shape(result.shape());
    result = translation_.leaves.fold(result);
    define(node.outputs[i], translation_.idioms.recognise(node.op_type, operands, result));
  }
  ++translation_.operators_done;
}

Nodes Scope::run(const GraphProto& graph) {
  translation_.budget.spend(operator_work * std::ssize(graph.initializers) +
                            operand_work * std::ssize(graph.outputs));
  for (const auto& tensor : graph.initializers) {
    if (values_.contains(tensor->name)) continue;
    define(tensor->name, translation_.leaves.constant(tensor->loaded));
  }
  for (const NodeProto& node : graph.nodes) {
    try {
      run(node);
    } catch (const Error& error) {
      fail(error.code(), label_of(node), ": ", error.what());
    }
  }
  Nodes outputs;
  for (const ValueInfo& output : graph.outputs) outputs.push_back(value_of(output.name));
  return outputs;
}

}  // namespace tg::onnx
