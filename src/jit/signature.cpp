#include "jit/signature.h"

#include <algorithm>

#include "base/error.h"
#include "base/lock.h"
#include "ir/variable.h"
#include "ops/ops.h"

namespace tg {
namespace {

// Makes the variables free and numbers them. Until then each is bound.
void free_variables(Signature& signature, const Nodes& variables) {
  NodeMap<Node> freed;
  for (const Node& variable : variables) {
    freed[variable] = free_variable(std::ssize(signature.variables), DType::Int64, variable.range(),
                                    variable.name());
    signature.variables.push_back(freed[variable]);
  }
  if (freed.empty()) return;
  for (auto& [type, size] : signature.arguments) {
    type.shape = substitute(type.shape, freed);
    if (size) size = substitute(*size, freed);
  }
}

Nodes declare_dynamic(Signature& signature, std::span<const DynamicAxis> dynamic) {
  Nodes declared;
  for (const auto& [input, axis, name, range] : dynamic) {
    if (input >= signature.arguments.size()) {
      fail(Code::Jit, "argument ", input, " has a dynamic axis, but the call has only ",
           signature.arguments.size(), " arguments");
    }
    Shape& shape = signature.arguments[input].type.shape;
    const auto rank = static_cast<int>(shape.size());
    if (axis < -rank || axis >= rank) {
      fail(Code::Jit, "axis ", axis, " of argument ", input, " is dynamic, but its shape is ",
           shape);
    }
    Sym& size = shape[axis < 0 ? axis + rank : axis];
    const int64_t value = evaluate(size, {});
    if (value < range.min || value > range.max) {
      fail(Code::Jit, "the size ", value, " of axis ", axis, " of argument ", input,
           " is out of the range [", range.min, ", ", range.max, "] of ", name);
    }
    const Node variable = bound_variable(name, range, value);
    for (const Node& other : declared) {
      if (other.name() != name || other == variable) continue;
      fail(Code::Jit, "the axes named ", name, " have the sizes ", bound_value(other), " and ",
           value);
    }
    if (std::ranges::count(declared, variable) == 0) declared.push_back(variable);
    size = Sym(variable);
    ops::check_shape(shape);
  }
  return declared;
}

bool is_constant(const ValuePtr& root) {
  if (root->size) return root->size->is_constant();
  return std::ranges::none_of(values_in_order(std::span(&root, 1), &Value::is_lazy),
                              [](const ValuePtr* value) {
                                return ((*value)->buffer && !(*value)->scalar) || (*value)->random;
                              });
}

std::string text_of(const ArgumentType& argument) {
  Nodes roots = {argument.type.held_as(0)};
  std::string text = to_string(argument.type);
  if (argument.size) {
    roots.push_back(argument.size->node());
    text += concat(" = ", *argument.size);
  }
  for (const Node& variable : variables_of(roots)) {
    text += concat(" with ", variable.name(), " in [", variable.range().min, ", ",
                   variable.range().max, "] as variable ", variable_id(variable));
  }
  return text;
}

}  // namespace

Signature signature_of(const Tensors& arguments, std::span<const DynamicAxis> dynamic) {
  Signature signature;
  signature.arguments.reserve(arguments.size());
  Shape sizes;
  for (const TensorPtr& argument : arguments) {
    ArgumentType& described = signature.arguments.emplace_back(ArgumentType{argument->type(), {}});
    if (described.type.weak == DType::Void) continue;
    // A plain number is data. Only what holds a variable can be a size in the capture.
    const std::optional<Sym> size = argument->value()->size;
    if (size && !size->is_constant()) described.size = size;
  }
  const Nodes declared = declare_dynamic(signature, dynamic);
  for (const auto& [type, size] : signature.arguments) {
    std::ranges::copy_if(type.shape, std::back_inserter(sizes), std::not_fn(&Sym::is_constant));
    if (size) sizes.push_back(*size);
  }
  if (sizes.empty()) return signature;
  const Nodes variables = variables_of(sizes);
  for (const Node& variable : variables) {
    if (!is_bound(variable)) fail(Code::Jit, "an argument belongs to another JIT's capture");
    const bool own = std::ranges::count(declared, variable) != 0;
    signature.values.push_back(own ? Sym(bound_value(variable)) : Sym(variable));
  }
  free_variables(signature, variables);
  return signature;
}

Signature signature_of(const Graph& graph) {
  Signature signature = {graph.inputs, {}, {}};
  free_variables(signature, graph.variables);
  return signature;
}

Signature signature_of(const Graph& graph, const Tensors& arguments) {
  NodeMap<Node> known;
  try {
    known = match_variables(graph, arguments);
  } catch (const Error& error) {
    throw Error(Code::Jit, error.what());
  }
  Signature signature = signature_of(graph);
  for (const Node& variable : graph.variables) signature.values.emplace_back(known.at(variable));
  // A weak number is held in 64 bits, so it needs a capture of its own.
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Type given = arguments[i]->type();
    if (given.weak != DType::Void && !graph.inputs[i].size) signature.arguments[i].type = given;
  }
  return signature;
}

void refuse_mismatch(std::span<const ArgumentType> captured, const Signature& given,
                     const Names& names) {
  if (captured.size() != given.arguments.size()) {
    fail(Code::Jit, "the call has ", given.arguments.size(), " arguments, but the capture had ",
         captured.size());
  }
  const auto index =
      static_cast<size_t>(std::ranges::mismatch(captured, given.arguments).in1 - captured.begin());
  fail(Code::Jit, "argument ", index, names.empty() ? "" : concat(" (\"", names[index], "\")"),
       " is ", text_of(given.arguments[index]), ", but was ", text_of(captured[index]),
       " at capture: reset the JIT, give it recapture=N, or make the axis dynamic");
}

void check_strictly(const Tensors& arguments) {
  std::unordered_map<const Slot*, size_t> seen;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (arguments[i]->is_view()) {
      fail(Code::Jit, "argument ", i, " is a view, which strict=on refuses");
    }
    if (const auto [first, fresh] = seen.emplace(arguments[i]->slot().get(), i); !fresh) {
      fail(Code::Jit, "arguments ", first->second, " and ", i,
           " are the same tensor, which strict=on refuses");
    }
    const ValuePtr value = arguments[i]->value();
    const Lock lock(arguments[i]->context()->graph_mutex);
    if (is_constant(value)) {
      fail(Code::Jit, "argument ", i, " is a constant, which strict=on refuses");
    }
  }
}

}  // namespace tg
