// The records of tensors, blobs, graphs and rules.
#include "format/kinds.h"

#include <algorithm>
#include <unordered_set>

#include "format/describe.h"
#include "ir/variable.h"
#include "ops/ops.h"
#include "runtime/access.h"

namespace tg::format {
namespace {

// Matching a graph's arguments compares each variable with the others.
constexpr size_t most_graph_variables = 1024;
constexpr size_t most_rules = size_t{1} << 16;

// What make_graph guarantees of the variables, and apply_graph relies on.
void check_variables(const Graph& graph, const Nodes& inputs) {
  const Nodes named = variables_of(inputs);
  require(std::ranges::is_permutation(named, graph.variables),
          "a graph's variables are not those of its inputs");
  require(std::ranges::all_of(named, is_bound) && !has_free_variables(group(graph.outputs)),
          "a graph has a variable of a JIT's capture");
  const std::unordered_set<Node> changing(named.begin(), named.end());
  for (const ValuePtr& constant : graph.constants) {
    for (const Node& variable : variables_of(constant->type.shape)) {
      require(!changing.contains(variable), "a graph's constant has the shape of an input");
    }
  }
}

}  // namespace

void write_tensor(Writer& out, const TensorPtr& tensor) { out.tensor(tensor); }
TensorPtr read_tensor(Reader& in) { return in.tensor(); }

void inspect_tensor(Reader& in, const Json& entry) {
  const TensorPtr& tensor = in.tensor();
  describe_type(entry, tensor->type());
  entry.add_integer("lazy", is_realized(tensor) ? 0 : 1);
  entry.add_integer("view", tensor->is_view() ? 1 : 0);
  entry.add_integer("requires_grad", tensor->marked() ? 1 : 0);
}

void write_blob(Writer& out, const std::shared_ptr<std::string>& blob) {
  out.block({bytes_in(*blob), blob});
}

std::shared_ptr<std::string> read_blob(Reader& in) {
  const Buffer& block = *in.block();
  return std::make_shared<std::string>(reinterpret_cast<const char*>(block.data()), block.bytes());
}

void inspect_blob(Reader& in, const Json& entry) {
  entry.add_integer("bytes", in.block()->bytes());
}

void write_graph(Writer& out, const std::shared_ptr<const Graph>& graph) {
  out.enter(graph->context);
  out.names(graph->input_names);
  for (const ArgumentType& input : graph->inputs) out.argument(input);
  out.number(graph->variables.size());
  for (const Node& variable : graph->variables) out.node(variable);
  out.number(graph->constants.size());
  for (const ValuePtr& constant : graph->constants) out.value(constant);
  out.names(graph->output_names);
  for (size_t i = 0; i < graph->outputs.size(); ++i) {
    out.node(graph->outputs[i]);
    out.device(graph->output_devices[i]);
  }
  if (graph->state.names.empty()) return;
  out.names(graph->state.names);
  for (const TensorPtr& weight : graph->state.tensors) out.tensor(weight);
}

std::shared_ptr<Graph> read_graph(Reader& in) {
  auto graph = std::make_shared<Graph>();
  graph->context = in.context();
  graph->input_names = in.names();
  std::vector<Type> params;
  Nodes inputs;
  for (size_t i = 0; i < graph->input_names.size(); ++i) {
    const auto& [type, size] = graph->inputs.emplace_back(in.argument());
    require(size ? size->node().op() == Op::Var : type.weak == DType::Void,
            "a graph's input is neither a tensor nor a variable");
    inputs.push_back(size ? size->node() : type.held_as(static_cast<int64_t>(i)));
    // No Param may stand for a variable.
    params.push_back(size ? Type() : type);
  }
  graph->variables.resize(in.count(most_graph_variables, "variables"));
  for (Node& variable : graph->variables) variable = in.node();
  graph->constants.resize(in.count());
  for (ValuePtr& constant : graph->constants) {
    constant = in.value();
    params.push_back(constant->type);
  }
  graph->output_names = in.names();
  require(!graph->output_names.empty(), "a graph has no output");
  for (size_t i = 0; i < graph->output_names.size(); ++i) {
    const int needed = graph->outputs.emplace_back(in.node()).device();
    const int device = graph->output_devices.emplace_back(in.device());
    require(needed == no_device || needed == device, "a graph's output is on two devices");
    ops::check_shape(graph->outputs.back().shape());
  }
  if (!in.at_end()) graph->state.names = in.names();
  for (size_t i = 0; i < graph->state.names.size(); ++i) {
    const TensorPtr& weight = graph->state.tensors.emplace_back(in.tensor());
    const Type& type = params.emplace_back(weight->type());
    require(!weight->is_view() && type.weak == DType::Void && variables_of(type.shape).empty(),
            "a graph's weight is not a plain tensor");
  }
  in.check_params(graph->outputs, params);
  check_variables(*graph, inputs);
  return graph;
}

void inspect_graph(Reader& in, const Json& entry) {
  const std::shared_ptr<Graph> graph = read_graph(in);
  const auto add = [](const Json& list, const std::string& name, const Type& type) {
    const Json item = list.add_object();
    item.add_text("name", name);
    describe_type(item, type);
  };
  const Json inputs = entry.add_array("inputs");
  for (size_t i = 0; i < graph->inputs.size(); ++i) {
    add(inputs, graph->input_names[i], graph->inputs[i].type);
  }
  const Json outputs = entry.add_array("outputs");
  for (size_t i = 0; i < graph->outputs.size(); ++i) {
    const Node& node = graph->outputs[i];
    add(outputs, graph->output_names[i], {node.dtype(), node.shape(), graph->output_devices[i]});
  }
  const Json constants = entry.add_array("constants");
  for (const ValuePtr& constant : graph->constants) {
    describe_type(constants.add_object(), constant->type);
  }
  const Json state = entry.add_array("state");
  for (size_t i = 0; i < graph->state.names.size(); ++i) {
    add(state, graph->state.names[i], graph->state.tensors[i]->type());
  }
  entry.add_integer("nodes", std::ssize(topological_order(graph->outputs)));
}

void write_rules(Writer& out, const std::shared_ptr<std::vector<Rule>>& rules) {
  out.number(rules->size());
  for (const Rule& rule : *rules) {
    out.text(rule.pattern_text);
    out.text(rule.replacement_text);
    out.text(to_string(rule.condition));
    out.text(rule.file);
    out.number(rule.line);
  }
}

std::shared_ptr<std::vector<Rule>> read_rules(Reader& in) {
  constexpr RuleCondition conditions[] = {RuleCondition::Any, RuleCondition::Float,
                                          RuleCondition::Int, RuleCondition::Bool};
  auto rules = std::make_shared<std::vector<Rule>>(in.count(most_rules, "rules"));
  for (Rule& rule : *rules) {
    std::string pattern = in.name();
    std::string replacement = in.name();
    const auto* condition = std::ranges::find(conditions, in.text(),
                                              [](RuleCondition each) { return to_string(each); });
    require(condition != std::end(conditions), "a rule's condition is unknown");
    std::string file = in.name();
    rule = make_rule(std::move(pattern), std::move(replacement), *condition, std::move(file),
                     static_cast<int>(in.number(INT32_MAX)));
  }
  return rules;
}

void inspect_rules(Reader& in, const Json& entry) { describe_rules(entry, *read_rules(in)); }

}  // namespace tg::format
