// Which values a graph needs, and what for.
#include <algorithm>
#include <ranges>
#include <set>
#include <unordered_map>

#include "base/utf8.h"
#include "format/onnx/operator.h"
#include "format/onnx/passes.h"

namespace tg::onnx {
namespace {

bool has_bit(uint32_t positions, size_t position) {
  return position < 32 && (positions >> position & 1) != 0;
}

// A node's operands, and every name that the graphs inside it use.
std::vector<Name> names_used_by(const NodeProto& node) {
  std::vector<Name> names = node.inputs;
  for (const Attribute& attribute : node.attributes) {
    if (!attribute.graph) continue;
    for_each_graph(*attribute.graph, [&](const GraphProto& graph) {
      for (const ValueInfo& output : graph.outputs) names.push_back(output.name);
      for (const NodeProto& inner : graph.nodes) {
        names.insert(names.end(), inner.inputs.begin(), inner.inputs.end());
      }
    });
  }
  return names;
}

// The node that gives each value. Inputs and initializers have none.
std::unordered_map<Name, NodeProto*> producers_in(GraphProto& graph) {
  std::unordered_map<Name, NodeProto*> producers;
  const auto define = [&](Name name, NodeProto* node) {
    if (!name.empty() && !producers.emplace(name, node).second) {
      fail(Code::Format, "the ONNX model defines ", quote_name(name), " twice");
    }
  };
  for (const auto& tensor : graph.initializers) define(tensor->name, nullptr);
  for (const ValueInfo& input : graph.inputs) producers.emplace(input.name, nullptr);
  for (NodeProto& node : graph.nodes) {
    for (const Name name : node.outputs) define(name, &node);
  }
  return producers;
}

// Whether the elements of this operand go into the node's results, and not only its type.
bool reads_elements(const NodeProto& node, size_t position) {
  if (node.op_type == "CastLike") return position == 0;
  return node.op_type != "Shape" && node.op_type != "Size" && node.op_type != "EyeLike";
}

// For each value, those that must be known if it is to be.
class Dependencies {
 public:
  void add(const NodeProto& node) {
    // The node is a value of its own in between, so that the links don't multiply.
    std::vector<Name>& needs = *needs_.emplace_back(std::make_unique<std::vector<Name>>());
    const uint32_t known = node.definition != nullptr ? node.definition->known_inputs : 0;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (reads_elements(node, i)) needs.push_back(node.inputs[i]);
      if (has_bit(known, i)) roots_.push_back(node.inputs[i]);
    }
    for (const Name output : node.outputs) sources_.emplace(output, &needs);
    for (const Attribute& attribute : node.attributes) {
      if (!attribute.graph) continue;
      const GraphProto& body = *attribute.graph;
      for (const ValueInfo& output : body.outputs) needs.push_back(output.name);
      // A loop's first input is its counter, and its first output says whether to go on.
      const bool is_loop = node.op_type == "Loop" && !body.outputs.empty();
      if (is_loop) roots_.push_back(body.outputs[0].name);
      for (const ValueInfo& input : body.inputs | std::views::drop(is_loop ? 2 : 0)) {
        sources_.emplace(input.name, &needs);
      }
    }
  }

  NameSet closure() {
    NameSet found;
    while (!roots_.empty()) {
      const Name name = roots_.back();
      roots_.pop_back();
      if (name.empty() || !found.insert(name).second) continue;
      for (auto [entry, end] = sources_.equal_range(name); entry != end; ++entry) {
        for (const Name needed : std::exchange(*entry->second, {})) roots_.push_back(needed);
      }
    }
    return found;
  }

 private:
  std::vector<Name> roots_;
  std::vector<std::unique_ptr<std::vector<Name>>> needs_;
  std::unordered_multimap<Name, std::vector<Name>*> sources_;
};

void for_each_node(const GraphProto& root, const std::function<void(const NodeProto&)>& visit) {
  for_each_graph(root, [&](const GraphProto& graph) { std::ranges::for_each(graph.nodes, visit); });
}

}  // namespace

void for_each_graph(const GraphProto& graph, const std::function<void(const GraphProto&)>& visit) {
  visit(graph);
  for (const NodeProto& node : graph.nodes) {
    for (const Attribute& attribute : node.attributes) {
      if (attribute.graph) for_each_graph(*attribute.graph, visit);
    }
  }
}

NameSet keep_what_is_needed(GraphProto& graph) {
  struct Visit {
    NodeProto* node;
    std::vector<Name> waiting;  // last first
  };
  const std::unordered_map<Name, NodeProto*> producers = producers_in(graph);
  std::unordered_map<const NodeProto*, bool> finished;
  std::vector<NodeProto> ordered;
  NameSet used;
  std::vector<Visit> stack(1);
  for (const ValueInfo& output : graph.outputs) stack[0].waiting.push_back(output.name);
  std::ranges::reverse(stack[0].waiting);
  while (!stack.empty()) {
    Visit& visit = stack.back();
    if (visit.waiting.empty()) {
      if (visit.node != nullptr) ordered.push_back(std::move(*visit.node));
      finished[visit.node] = true;
      stack.pop_back();
      continue;
    }
    const Name name = visit.waiting.back();
    visit.waiting.pop_back();
    used.insert(name);
    const auto producer = producers.find(name);
    if (producer == producers.end() || producer->second == nullptr) continue;
    NodeProto& node = *producer->second;
    if (const auto [state, fresh] = finished.emplace(&node, false); fresh) {
      for (const Attribute& attribute : node.attributes) {
        if (attribute.graph) keep_what_is_needed(*attribute.graph);
      }
      stack.push_back({&node, names_used_by(node)});
      std::ranges::reverse(stack.back().waiting);
    } else if (!state->second) {
      fail(Code::Format, "the ONNX model computes ", quote_name(name), " from itself");
    }
  }
  graph.nodes = std::move(ordered);
  std::erase_if(graph.initializers,
                [&](const auto& tensor) { return !used.contains(tensor->name); });
  return used;
}

NameSet deciding_values(const GraphProto& graph) {
  Dependencies dependencies;
  for_each_node(graph, [&](const NodeProto& node) { dependencies.add(node); });
  return dependencies.closure();
}

NameSet trained_initializers(const GraphProto& graph, const NameSet& deciding) {
  NameSet learnt;  // the operands that a gradient is meant for
  NameSet added;   // those among them that are more than a factor, a power or a bound
  for_each_node(graph, [&](const NodeProto& node) {
    constexpr Name scaling[] = {"Mul", "Div", "Pow", "Max", "Min", "Clip", "Where"};
    const uint32_t untrained = node.definition != nullptr ? node.definition->untrained_inputs : 0;
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (has_bit(untrained, i) || !reads_elements(node, i)) continue;
      learnt.insert(node.inputs[i]);
      if (std::ranges::count(scaling, node.op_type) == 0) added.insert(node.inputs[i]);
    }
  });
  NameSet trained;
  for (const auto& tensor : graph.initializers) {
    // Exporters write a formula's numbers as initializers too.
    const bool is_single = std::ranges::count(tensor->dims, 1) == std::ssize(tensor->dims);
    const bool is_number = tensor->dims.empty() || (is_single && !added.contains(tensor->name));
    if (is_float(dtype_from(tensor->data_type)) && !is_number && learnt.contains(tensor->name) &&
        !deciding.contains(tensor->name)) {
      trained.insert(tensor->name);
    }
  }
  return trained;
}

std::vector<std::string> unsupported_operators(const GraphProto& graph) {
  std::set<std::string> found;
  for_each_node(graph, [&](const NodeProto& node) {
    if (node.definition != nullptr) return;
    const std::string name = full_name(node);
    const bool has_other_opsets = OperatorTable::find(name, std::nullopt) != nullptr;
    found.insert(quote_name(name) + (has_other_opsets ? concat(" of opset ", node.opset) : ""));
  });
  return {found.begin(), found.end()};
}

}  // namespace tg::onnx
