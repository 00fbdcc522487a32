#include "ir/variable.h"

#include <algorithm>
#include <unordered_set>

#include "base/checked.h"
#include "ir/traverse.h"

namespace tg {
namespace {

int64_t evaluate_atom(const Node& atom, std::span<const int64_t> scalars) {
  if (atom.op() == Op::Const) return atom.arg(0);
  if (atom.op() == Op::Var) {
    if (is_bound(atom)) return bound_value(atom);
    ensure(static_cast<size_t>(variable_id(atom)) < scalars.size(), "a variable has no value");
    return scalars[variable_id(atom)];
  }
  const auto of = [&](size_t index) { return evaluate_atom(atom.source(index), scalars); };
  if (atom.op() == Op::Linear) {
    int64_t sum = atom.args().back();
    for (size_t i = 0; i < atom.sources().size(); ++i) {
      sum = checked_add(sum, checked_mul(of(i), atom.arg(i)));
    }
    return sum;
  }
  ensure(is_elementwise(atom.op()) && arity(atom.op()) == 2, "a size is no integer formula");
  const Scalar operands[] = {{DType::Int64, of(0)}, {DType::Int64, of(1)}};
  return evaluate(atom.op(), DType::Int64, operands).bits;
}

Nodes atoms_of(const Shape& shape) {
  Nodes atoms;
  for (const Sym& size : shape) {
    for (const Sym::Term& term : size.terms()) atoms.push_back(term.atom);
  }
  return atoms;
}

}  // namespace

Node bound_variable(std::string name, Range range, int64_t value) {
  return Node({.op = Op::Var,
               .dtype = DType::Int64,
               .args = {range.min, range.max, 0, 1, value},
               .name = std::move(name)});
}

Node free_variable(int64_t id, DType dtype, Range range, std::string name) {
  return Node({.op = Op::Var,
               .dtype = dtype,
               .args = {range.min, range.max, id, 0, 0},
               .name = std::move(name)});
}

Nodes variables_of(std::span<const Node> roots) {
  Nodes variables;
  if (std::ranges::none_of(roots, &Node::has_variables)) return variables;
  std::unordered_set<Node> seen;
  const auto note = [&](const Node& variable) {
    if (seen.insert(variable).second) variables.push_back(variable);
  };
  for (const Node& node : topological_order(roots, &Node::has_variables)) {
    if (node.op() == Op::Var) note(node);
    for (const Node& variable : variables_of(node.shape())) note(variable);
  }
  return variables;
}

Nodes variables_of(const Shape& shape) { return variables_of(atoms_of(shape)); }

bool has_free_variables(const Node& body) {
  return body.has_variables() && !std::ranges::all_of(variables_of(std::span(&body, 1)), is_bound);
}

int64_t evaluate(const Sym& size, std::span<const int64_t> scalars) {
  int64_t sum = size.constant();
  for (const Sym::Term& term : size.terms()) {
    sum = checked_add(sum, checked_mul(evaluate_atom(term.atom, scalars), term.coefficient));
  }
  return sum;
}

std::optional<int64_t> known_value(const Sym& size) {
  if (size.is_constant()) return size.constant();
  if (!std::ranges::all_of(variables_of(Shape{size}), is_bound)) return std::nullopt;
  return evaluate(size, {});
}

}  // namespace tg
