#include "runtime/graph.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "base/error.h"
#include "base/lock.h"
#include "ir/typing.h"
#include "ir/variable.h"
#include "ops/ops.h"
#include "runtime/access.h"
#include "runtime/lower.h"

namespace tg {
namespace {

class GraphBuilder {
 public:
  explicit GraphBuilder(Graph& graph) : graph_(graph) {}

  void add_input(const std::string& name, const ValuePtr& value) {
    const bool variable = value->size && value->size->node().op() == Op::Var;
    if (value->origin != Origin::Input && !variable) {
      fail(Code::Argument, "input \"", name,
           "\" is neither a placeholder from tg_input nor a variable");
    }
    const Node node =
        variable ? value->size->node() : value->type.held_as(std::ssize(graph_.inputs));
    if (!nodes_.emplace(value.get(), node).second) {
      fail(Code::Argument, "input \"", name, "\" is the same tensor as an earlier one");
    }
    graph_.inputs.push_back({value->type, value->size});
    for (const Node& found : variables_of(std::span(&node, 1))) {
      if (std::ranges::count(graph_.variables, found) == 0) graph_.variables.push_back(found);
    }
  }

  Node add_output(const std::string& name, const ValuePtr& root) {
    const auto enter = [&](const Value& value) {
      return value.is_lazy() && value.origin == Origin::Plain && !seen_.contains(&value);
    };
    for (const ValuePtr* entry : values_in_order(std::span(&root, 1), enter)) {
      const Value& value = **entry;
      if (!seen_.insert(&value).second || nodes_.contains(&value)) continue;
      if (value.origin == Origin::Input) {
        fail(Code::Argument, "output \"", name, "\" needs a placeholder, ", value.type,
             ", that is not among the inputs");
      }
      const auto varies = [&](const ValuePtr& input) { return nodes_.contains(input.get()); };
      if (value.is_lazy() && value.origin == Origin::Plain &&
          (std::ranges::any_of(value.inputs, varies) || uses_variables(value.body))) {
        nodes_[&value] =
            inline_body(value.body, [&](size_t i) { return node_of(value.inputs[i]); });
      } else if (uses_variables(value.type.held_as(0))) {
        fail(Code::Shape, "a realized tensor inside the graph has the shape ", value.type.shape,
             ", which could not follow the inputs' variables");
      }
    }
    const Node node = node_of(root);
    return root->type.weak == DType::Void ? node : convert(Op::Weak, node, root->type.weak);
  }

 private:
  bool uses_variables(const Node& node) const {
    return std::ranges::any_of(variables_of(std::span(&node, 1)), [&](const Node& variable) {
      return std::ranges::count(graph_.variables, variable) != 0;
    });
  }

  // What depends on no input stays a value, so that gradients can reach it.
  Node node_of(const ValuePtr& value) {
    if (const auto found = nodes_.find(value.get()); found != nodes_.end()) return found->second;
    const auto [entry, fresh] = constants_.try_emplace(value.get(), graph_.constants.size());
    if (fresh) graph_.constants.push_back(value);
    return value->type.held_as(static_cast<int64_t>(graph_.inputs.size() + entry->second));
  }

  Graph& graph_;
  std::unordered_map<const Value*, Node> nodes_;  // of the values that depend on an input
  std::unordered_map<const Value*, size_t> constants_;
  std::unordered_set<const Value*> seen_;
};

// Solves `pattern` = `actual` if the pattern is a multiple of one new variable, plus a constant.
void learn(NodeMap<Node>& known, const std::string& name, const Sym& pattern, const Sym& actual,
           Code refusal) {
  if (pattern.terms().size() != 1) return;
  const auto& [variable, times] = pattern.terms()[0];
  if (variable.op() != Op::Var || known.contains(variable)) return;
  const Sym value = (actual - pattern.constant()) / times;
  const std::optional<int64_t> now = known_value(value);
  const Range range = now ? Range{*now, *now} : value.range();
  if (range.min < variable.range().min || range.max > variable.range().max) {
    fail(refusal, "input \"", name, "\" makes ", variable.name(), " ", now ? Sym(*now) : value,
         ", which is out of its range [", variable.range().min, ", ", variable.range().max, "]");
  }
  known[variable] = value.node();
}

// Constants in the form that patterns match.
Node gather_constants(const Node& node) {
  const bool moves = node.op() == Op::Reshape || node.op() == Op::Expand;
  if (moves && node.source(0).op() == Op::Const) {
    return constant(value_of(node.source(0)), node.shape());
  }
  return node.op() == Op::Cast || node.op() == Op::Weak ? fold_constants(node) : node;
}

// A number inside the graph is a constant to the rules, unless a gradient must reach it.
Node number_or_param(const Graph& graph, const Node& param) {
  const auto index = static_cast<size_t>(param.arg(0));
  if (index < graph.inputs.size() || index >= graph.inputs.size() + graph.constants.size()) {
    return param;
  }
  const Lock lock(graph.context->graph_mutex);
  const Value& value = *graph.constants[index - graph.inputs.size()];
  return value.scalar && !is_marked(value) ? constant(*value.scalar) : param;
}

}  // namespace

Graph make_graph(const NamedTensors& inputs, const NamedTensors& outputs) {
  if (outputs.tensors.empty()) fail(Code::Argument, "a graph needs an output");
  Tensors all = inputs.tensors;
  all.insert(all.end(), outputs.tensors.begin(), outputs.tensors.end());
  Graph graph;
  graph.context = common_context(all);
  graph.input_names = inputs.names;
  graph.output_names = outputs.names;
  Values values;
  for (const TensorPtr& tensor : all) values.push_back(tensor->value());

  const Lock lock(graph.context->graph_mutex);
  GraphBuilder builder(graph);
  for (size_t i = 0; i < inputs.names.size(); ++i) builder.add_input(inputs.names[i], values[i]);
  for (size_t i = 0; i < outputs.names.size(); ++i) {
    const ValuePtr& value = values[inputs.names.size() + i];
    graph.outputs.push_back(builder.add_output(outputs.names[i], value));
    graph.output_devices.push_back(value->type.device);
  }
  return graph;
}

NodeMap<Node> match_variables(const Graph& graph, const Tensors& arguments) {
  if (arguments.size() != graph.inputs.size()) {
    fail(Code::Argument, "the graph has ", graph.inputs.size(), " inputs, not ", arguments.size());
  }
  NodeMap<Node> known;
  std::vector<Shape> patterns;
  std::vector<Shape> actuals;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const auto& [wanted, size] = graph.inputs[i];
    const Type given = arguments[i]->type();
    const auto refuse = [&, &expected = wanted](Code code) {
      fail(code, "input \"", graph.input_names[i], "\" must be ", expected, ", not ", given);
    };
    if (arguments[i]->context() != graph.context) {
      fail(Code::Device, "input \"", graph.input_names[i], "\" belongs to another context");
    }
    if (given.device != wanted.device) refuse(Code::Device);
    if (!size && given.visible_dtype() != wanted.dtype) refuse(Code::DType);
    if (given.shape.size() != wanted.shape.size()) refuse(Code::Shape);
    patterns.push_back(size ? Shape{*size} : wanted.shape);
    actuals.push_back(size ? Shape{size_from(arguments[i])} : given.shape);
    for (size_t axis = 0; axis < patterns[i].size(); ++axis) {
      learn(known, graph.input_names[i], patterns[i][axis], actuals[i][axis],
            size ? Code::Argument : Code::Shape);
    }
  }
  for (const Node& variable : graph.variables) {
    if (!known.contains(variable)) {
      fail(Code::Shape, "no input tells variable ", variable.name(), ": make it an input itself");
    }
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Shape expected = substitute(patterns[i], known);
    if (expected == actuals[i]) continue;
    fail(Code::Shape, "input \"", graph.input_names[i], "\" must have the ",
         graph.inputs[i].size ? "value " : "shape ", expected, ", not ", actuals[i]);
  }
  return known;
}

Tensors apply_graph(const Graph& graph, const Tensors& arguments) {
  const NodeMap<Node> variables = match_variables(graph, arguments);
  Values available;
  for (const TensorPtr& argument : arguments) available.push_back(argument->value());
  available.insert(available.end(), graph.constants.begin(), graph.constants.end());
  for (const TensorPtr& weight : graph.state.tensors) available.push_back(weight->value());
  Tensors results;
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    Values used;
    const Node body = inline_body(substitute(graph.outputs[i], variables), [&](size_t index) {
      const Type& type = used.emplace_back(available[index])->type;
      const int64_t place = std::ssize(used) - 1;
      // A weak argument must not stay weak where the graph was built on a plain tensor.
      return index < arguments.size() ? ops::cast(type.seen_as(place), type.visible_dtype())
                                      : type.held_as(place);
    });
    results.push_back(
        Tensor::make(graph.context, derived_value(body, std::move(used), graph.output_devices[i])));
  }
  return results;
}

Graph rewrite_graph(Graph graph, std::span<const Rule> rules) {
  // Two passes, so that each constant meets the rules once, in its final dtype and shape.
  for (const bool gathering : {true, false}) {
    NodeMap<Node> rebuilt;
    for (const Node& node : topological_order(graph.outputs)) {
      Nodes sources = node.sources();
      // Rules must not touch sizes.
      const size_t tensors = tensor_sources(node.op(), sources.size());
      for (size_t i = 0; i < tensors; ++i) sources[i] = rebuilt.at(sources[i]);
      Node next = with_sources(node, std::move(sources));
      if (gathering && next.op() == Op::Param) {
        next = number_or_param(graph, next);
      } else if (gathering) {
        next = gather_constants(next);
      } else if (next.op() == Op::Composite && next.source(0) != node.source(0)) {
        // Its own gradient belongs to what it computed before.
        next = next.source(0);
      } else if (next.rank() > 0 || next.dtype() != DType::Int64 || next.device() != no_device) {
        next = apply_rules(next, rules);
      }
      rebuilt.emplace(node, std::move(next));
    }
    for (Node& output : graph.outputs) output = rebuilt.at(output);
  }
  return graph;
}

}  // namespace tg
