// From a model to a graph.
#include <algorithm>
#include <unordered_map>

#include "base/utf8.h"
#include "format/onnx/dimensions.h"
#include "format/onnx/scope.h"
#include "format/onnx/source.h"
#include "ir/variable.h"
#include "runtime/access.h"
#include "runtime/create.h"

namespace tg::onnx {
namespace {

using Role = Leaves::Role;

// One of the model's inputs that has no default, or whose default is not wanted.
struct Input {
  const ValueInfo* declared;
  std::optional<Type> given = {};
  TensorPtr fixed = nullptr;
};

// A copy, so that a later assignment changes nothing.
TensorPtr snapshot_of(const TensorPtr& tensor, const Type& type, const Device& device) {
  if (!variables_of(type.shape).empty()) fail(Code::Shape, "a value's shape must be fixed");
  std::vector<std::byte> bytes(bytes_of(type));
  read(tensor, bytes.data(), bytes.size());
  return from_data(device, type.dtype, type.shape, bytes.data(), bytes.size());
}

Input given_input(const ValueInfo& declared, const TensorPtr& tensor, const Device& device) {
  const Type type = {tensor->type().visible_dtype(), tensor->type().shape, device.index};
  if (type.dtype != dtype_from(declared.data_type)) {
    fail(Code::DType, "it must be ", dtype_from(declared.data_type), ", not ", type.dtype);
  }
  if (declared.shape) {
    std::vector<std::string> wanted;
    bool fits = declared.shape->size() == type.shape.size();
    for (size_t axis = 0; axis < declared.shape->size(); ++axis) {
      const std::optional<int64_t> size = (*declared.shape)[axis].size;
      wanted.push_back(size ? concat(*size) : quote_name(dimension_name(declared, axis)));
      fits = fits && (!size || type.shape[axis] == *size);
    }
    if (!fits) fail(Code::Shape, "it must have the shape (", join(wanted), "), not ", type.shape);
  }
  if (tensor->value()->origin == Origin::Input) return {&declared, type};
  return {&declared, type, snapshot_of(tensor, type, device)};
}

template <class Body>
auto about(const ValueInfo& input, const Body& body) {
  try {
    return body();
  } catch (const Error& error) {
    fail(error.code(), "input ", quote_name(input.name), ": ", error.what());
  }
}

std::vector<Input> inputs_of(const Source& source, const NamedTensors& given) {
  const GraphProto& graph = source.model.graph;
  std::unordered_map<Name, TensorPtr> left;
  for (size_t i = 0; i < given.names.size(); ++i) left[given.names[i]] = given.tensors[i];
  NameSet defaults;
  for (const auto& tensor : graph.initializers) defaults.insert(tensor->name);
  std::vector<Input> inputs;
  std::vector<std::string> names;
  for (const ValueInfo& input : graph.inputs) {
    names.push_back(quote_name(input.name));
    if (const auto entry = left.extract(input.name)) {
      inputs.push_back(
          about(input, [&] { return given_input(input, entry.mapped(), source.device); }));
    } else if (!defaults.contains(input.name)) {
      inputs.push_back({&input});
    }
  }
  for (const std::string& name : given.names) {
    if (!left.contains(name)) continue;
    fail(Code::Argument, "unknown input ", quote_name(name), "; the inputs are ",
         names.empty() ? "none" : join(names));
  }
  return inputs;
}

// The operators, run for one choice of sizes.
struct Attempt {
  Attempt(const Source& source, const std::vector<Input>& inputs, Dimensions sizes, Budget& budget)
      : dimensions(std::move(sizes)), translation(source.device, budget) {
    try {
      outputs = run(source, inputs);
    } catch (const Error& error) {
      if (error.code() == Code::Memory) throw;
      failure = error;
    }
  }

  Nodes run(const Source& source, const std::vector<Input>& inputs) {
    Leaves& leaves = translation.leaves;
    Scope scope(translation);
    translation.budget.spend(most_folded_elements * std::ssize(inputs));
    for (size_t i = 0; i < source.state.names.size(); ++i) {
      const TensorPtr& weight = source.state.tensors[i];
      const std::string& name = source.state.names[i];
      scope.define(name, leaves.add(Role::State, name, weight->type(), weight));
    }
    for (const auto& [declared, given, fixed] : inputs) {
      scope.define(declared->name, fixed ? leaves.constant(fixed) : add_input(*declared, given));
    }
    return scope.run(source.model.graph);
  }

  Node add_input(const ValueInfo& input, const std::optional<Type>& given) {
    return about(input, [&] {
      const Type type =
          given ? *given : Type{dtype_from(input.data_type), dimensions.shape_of(input)};
      translation.operands = {type.held_as(0)};
      ops::check_shape(type.shape);
      ++translation.operators_done;
      return translation.leaves.add(Role::Input, input.name, type);
    });
  }

  Dimensions dimensions;
  Translation translation;
  Nodes outputs;
  std::optional<Error> failure;
};

// The first guess that takes the import further than `failed` came, made as mild as it can be; null
// if there is none. A wrong guess can make the graph refuse sizes that the model takes, but never
// gives other values.
std::unique_ptr<Attempt> narrowed(const Source& source, const std::vector<Input>& inputs,
                                  const Attempt& failed, Budget& budget) {
  std::unique_ptr<Attempt> best;
  const auto helps = [&](const Refinement& guess) {
    if (budget.is_spent()) return false;
    auto next = std::make_unique<Attempt>(source, inputs, failed.dimensions.refined(guess), budget);
    if (next->translation.operators_done <= failed.translation.operators_done) return false;
    best = std::move(next);
    return true;
  };
  const Translation& stopped = failed.translation;
  for (Refinement& working : failed.dimensions.guesses(stopped.operands, stopped.lists)) {
    if (!helps(working)) continue;
    Refinement failing;
    while (const std::optional<Refinement> middle = halfway(failing, working)) {
      (helps(*middle) ? working : failing) = *middle;
    }
    break;
  }
  return best;
}

std::unique_ptr<Attempt> translate(const Source& source, const std::vector<Input>& inputs,
                                   const Dimensions& dimensions, Budget& budget) {
  auto attempt = std::make_unique<Attempt>(source, inputs, dimensions, budget);
  while (attempt->failure) {
    const Error failure = *attempt->failure;
    const auto varies = [](const Node& x) { return x && x.has_variables(); };
    if (failure.code() != Code::Shape ||
        std::ranges::none_of(attempt->translation.operands, varies)) {
      fail(failure.code(), failure.what());
    }
    attempt = narrowed(source, inputs, *attempt, budget);
    if (!attempt)
      fail(Code::Shape, failure.what(), "; the option dims can fix or bound a dimension");
  }
  return attempt;
}

// Numbers the Params as a graph has them, and leaves out those that the outputs don't need.
Graph graph_from(const Source& source, const Leaves& leaves, const Nodes& outputs) {
  Graph graph;
  graph.context = source.device.context;
  std::vector<bool> used(leaves.all().size());
  for (const Node& node : topological_order(outputs)) {
    if (node.op() == Op::Param) used[node.arg(0)] = true;
  }
  NodeMap<Node> numbered;
  Nodes inputs;
  for (const Role role : {Role::Input, Role::Constant, Role::State}) {
    for (const Leaves::Leaf& leaf : leaves.all()) {
      if (leaf.role != role || (role != Role::Input && !used[leaf.param.arg(0)])) continue;
      const Type type = {leaf.param.dtype(), leaf.param.shape(), source.device.index};
      numbered.emplace(leaf.param, type.held_as(std::ssize(numbered)));
      if (role == Role::Input) {
        graph.input_names.push_back(leaf.name);
        graph.inputs.push_back({type, std::nullopt});
        inputs.push_back(leaf.param);
      } else if (role == Role::Constant) {
        graph.constants.push_back(leaves.value_of(leaf));
      } else {
        graph.state.names.push_back(leaf.name);
        graph.state.tensors.push_back(leaf.tensor);
      }
    }
  }
  graph.variables = variables_of(inputs);
  graph.outputs = substitute(outputs, numbered);
  graph.output_devices.assign(outputs.size(), source.device.index);
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Name name = graph.output_names.emplace_back(source.model.graph.outputs[i].name);
    if (outputs[i].op() == Op::Group) {
      fail(Code::Unsupported, "output ", quote_name(name),
           ": sequences are not supported as outputs");
    }
  }
  return graph;
}

}  // namespace

Graph import_graph(const Source& source, const NamedTensors& inputs, const Options& options) {
  const std::vector<Input> all = inputs_of(source, inputs);
  std::vector<const ValueInfo*> open;
  for (const Input& input : all) {
    if (!input.given) open.push_back(input.declared);
  }
  Budget budget(std::ssize(source.model.graph.nodes));
  const std::unique_ptr<Attempt> done =
      translate(source, all, Dimensions(source.model.graph, open, options), budget);
  return graph_from(source, done->translation.leaves, done->outputs);
}

}  // namespace tg::onnx
