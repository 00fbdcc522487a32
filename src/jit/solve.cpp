// Fits a call's arguments to a capture's, where there is no function to capture again.
#include <algorithm>

#include "ir/variable.h"
#include "jit/signature.h"
#include "runtime/access.h"

namespace tg {
namespace {

// A size that the capture has as a formula, and what it is in the call.
struct Equation {
  size_t argument;
  Sym formula;
  Sym given;
};

// A program that reads its inputs from files has only plain tensors to give for a variable.
std::optional<Sym> size_in(const TensorPtr& argument) {
  const ValuePtr value = argument->value();
  if (value->size) return value->size;
  if (!is_integer(value->type.dtype) || !value->type.shape.empty()) return std::nullopt;
  return Sym(Scalar::from_double(DType::Int64, item(argument)).bits);
}

// Learns a variable from each formula that has just one unknown term.
void learn(NodeMap<Node>& known, std::span<const Equation> equations) {
  for (size_t before = SIZE_MAX; std::exchange(before, known.size()) != known.size();) {
    for (const auto& [argument, formula, given] : equations) {
      Sym rest = formula.constant();
      std::vector<Sym::Term> unknown;
      for (const Sym::Term& term : formula.terms()) {
        const auto found = known.find(term.atom);
        if (found == known.end()) unknown.push_back(term);
        if (found != known.end()) rest = rest + Sym(found->second) * term.coefficient;
      }
      if (unknown.size() != 1 || unknown[0].atom.op() != Op::Var) continue;
      known[unknown[0].atom] = ((given - rest) / unknown[0].coefficient).node();
    }
  }
}

std::string ranges_in(const ArgumentType& argument) {
  Shape sizes = argument.type.shape;
  if (argument.size) sizes.push_back(*argument.size);
  std::string text;
  for (const Node& variable : variables_of(sizes)) {
    text += concat(text.empty() ? " with " : " and ", variable.name(), " in [",
                   variable.range().min, ", ", variable.range().max, "]");
  }
  return text;
}

std::string refusal(const Signature& signature, const Tensors& arguments, const Names& names,
                    size_t i) {
  const ArgumentType& wanted = signature.arguments[i];
  const std::optional<Sym> size = wanted.size ? size_in(arguments[i]) : std::nullopt;
  return concat(
      "argument ", i, i < names.size() ? concat(" (\"", names[i], "\")") : "", " is ",
      size ? concat(evaluate(*size, {})) : concat(arguments[i]->type()), ", but the JIT takes ",
      wanted.size ? concat("the size ", *wanted.size) : concat(wanted.type), ranges_in(wanted));
}

// False if no values of the variables could make the argument fit.
bool add_equations(std::vector<Equation>& equations, size_t i, const ArgumentType& expected,
                   const TensorPtr& argument) {
  const auto& [wanted, size] = expected;
  const Type given = argument->type();
  if (size) {
    const std::optional<Sym> value = size_in(argument);
    if (!value) return false;
    equations.push_back({i, *size, *value});
    return true;
  }
  if (given.dtype != wanted.dtype || given.weak != wanted.weak || given.device != wanted.device ||
      given.shape.size() != wanted.shape.size()) {
    return false;
  }
  for (size_t axis = 0; axis < given.shape.size(); ++axis) {
    equations.push_back({i, wanted.shape[axis], given.shape[axis]});
  }
  return true;
}

}  // namespace

std::string solve(Signature& signature, const Tensors& arguments, const Names& names) {
  if (arguments.size() != signature.arguments.size()) {
    return concat("the call has ", arguments.size(), " arguments, but the JIT takes ",
                  signature.arguments.size());
  }
  std::vector<Equation> equations;
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!add_equations(equations, i, signature.arguments[i], arguments[i])) {
      return refusal(signature, arguments, names, i);
    }
  }
  for (const Equation& equation : equations) {
    if (!known_value(equation.given)) return "an argument belongs to another JIT's capture";
  }
  NodeMap<Node> known;
  learn(known, equations);
  if (known.size() < signature.variables.size()) {
    // No size tells a variable, as in v * w, so the arguments must bring variables of their own.
    Signature own = signature_of(arguments, {});
    if (own.arguments != signature.arguments || own.variables != signature.variables) {
      return "the arguments' sizes do not tell the values of the JIT's variables: give them the "
             "variables that they had at capture";
    }
    signature = std::move(own);
    return "";
  }
  Ints numbers;
  for (const Node& variable : signature.variables) {
    numbers.push_back(evaluate(signature.values.emplace_back(known.at(variable)), {}));
  }
  const auto in_range = [&](const Node& variable) {
    const int64_t number = numbers[variable_id(variable)];
    return number >= variable.range().min && number <= variable.range().max;
  };
  for (const auto& [argument, formula, given] : equations) {
    if (!std::ranges::all_of(variables_of(Shape{formula}), in_range) ||
        evaluate(formula, numbers) != evaluate(given, {})) {
      return refusal(signature, arguments, names, argument);
    }
  }
  return "";
}

}  // namespace tg
