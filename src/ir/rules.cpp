#include "ir/rules.h"

#include <array>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "base/error.h"
#include "ir/pattern.h"
#include "ir/typing.h"

namespace tg {
namespace {

using Kind = Pattern::Kind;
using Bindings = std::array<const Node*, max_pattern_names>;

static_assert(std::numeric_limits<long double>::digits >= 64, "it must hold any integer exactly");

long double exact(const Scalar& value) {
  if (is_float(value.dtype)) return value.to_double();
  if (value.dtype == DType::UInt64) return static_cast<uint64_t>(value.bits);
  return value.bits;
}

bool same_number(const Scalar& number, const Scalar& value) {
  if (number.dtype == DType::Bool) return number == value;
  const long double a = exact(number);
  const long double b = exact(value);
  return (a == b && std::signbit(a) == std::signbit(b)) || (std::isnan(a) && std::isnan(b));
}

bool holds(RuleCondition condition, const Node& node) {
  const DType dtype = is_comparison(node.op()) ? node.source(0).dtype() : node.dtype();
  switch (condition) {
    case RuleCondition::Float: return is_float(dtype);
    case RuleCondition::Int: return is_integer(dtype);
    case RuleCondition::Bool: return dtype == DType::Bool;
    default: return dtype != DType::Void;
  }
}

bool may_match(const Pattern& pattern, const Node& node) {
  return pattern.op == node.op() || pattern.kind == Kind::Name;
}

// What is still to match, as a list on the stack. Each step matches the rest of the list before it
// returns, so that a failure anywhere later can turn an earlier commutative operation round.
struct Goal {
  const Pattern* pattern = nullptr;
  const Node* node = nullptr;
  const Goal* next = nullptr;
};

bool match(const Goal* goal, Bindings& bindings);

bool match_name(const Goal& goal, Bindings& bindings) {
  const Node*& bound = bindings[goal.pattern->slot];
  if (bound != nullptr) return *bound == *goal.node && match(goal.next, bindings);
  bound = goal.node;
  if (match(goal.next, bindings)) return true;
  bound = nullptr;
  return false;
}

bool match_operands(const Goal& goal, Bindings& bindings) {
  const std::vector<Pattern>& operands = goal.pattern->operands;
  std::array<Goal, 3> goals;
  for (size_t i = 0; i < operands.size(); ++i) {
    goals[i] = {&operands[i], &goal.node->source(i),
                i + 1 < operands.size() ? &goals[i + 1] : goal.next};
  }
  if (match(goals.data(), bindings)) return true;
  if (!is_commutative(goal.pattern->op) || *goals[0].node == *goals[1].node) return false;
  std::swap(goals[0].node, goals[1].node);
  return match(goals.data(), bindings);
}

bool match(const Goal* goal, Bindings& bindings) {
  if (goal == nullptr) return true;
  const Pattern& pattern = *goal->pattern;
  if (!may_match(pattern, *goal->node)) return false;
  switch (pattern.kind) {
    case Kind::Operation: return match_operands(*goal, bindings);
    case Kind::Number:
      return same_number(pattern.number, value_of(*goal->node)) && match(goal->next, bindings);
    default: return match_name(*goal, bindings);
  }
}

// Makes a rule's replacement for one match. Dtypes flow down from the node that it replaces.
class Builder {
 public:
  Builder(const Rule& rule, const Node& root, const Bindings& bindings)
      : rule_(rule), root_(root), bindings_(bindings) {}

  Node build(const Pattern& pattern, DType dtype) const {
    const std::optional<DType> own = own_dtype(pattern);
    if (own && *own != dtype) refuse("it has ", *own, " where ", dtype, " is needed");
    switch (pattern.kind) {
      case Kind::Operation: return operation(pattern, dtype);
      case Kind::Number: return number(pattern.number, dtype);
      default: return *bindings_[pattern.slot];
    }
  }

 private:
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail(Code::DType, "cannot replace ", rule_.pattern_text, " by ", rule_.replacement_text, ": ",
         parts...);
  }

  // None for an expression of plain numbers, which fits any dtype.
  std::optional<DType> own_dtype(const Pattern& pattern) const {
    switch (pattern.kind) {
      case Kind::Operation: return is_comparison(pattern.op) ? DType::Bool : operand_dtype(pattern);
      case Kind::Number:
        if (pattern.number.dtype == DType::Bool) return DType::Bool;
        return std::nullopt;
      default: return bindings_[pattern.slot]->dtype();
    }
  }

  std::optional<DType> operand_dtype(const Pattern& pattern) const {
    for (size_t i = 0; i < pattern.operands.size(); ++i) {
      if (is_condition(pattern.op, i)) continue;
      if (const std::optional<DType> dtype = own_dtype(pattern.operands[i])) return dtype;
    }
    return std::nullopt;
  }

  Node number(const Scalar& written, DType dtype) const {
    const Scalar value = evaluate(Op::Cast, dtype, std::array{written});
    if (is_integer(dtype) && exact(value) != exact(written)) {
      refuse(dtype, " cannot hold ", written);
    }
    return constant(value, root_.shape());
  }

  Node operation(const Pattern& pattern, DType dtype) const {
    const Op op = pattern.op;
    if (is_comparison(op)) dtype = operand_dtype(pattern).value_or(DType::Float64);
    if (!accepts(op, dtype)) refuse(op, " does not take ", dtype);
    Nodes sources;
    for (size_t i = 0; i < pattern.operands.size(); ++i) {
      sources.push_back(build(pattern.operands[i], is_condition(op, i) ? DType::Bool : dtype));
    }
    return fold_constants(elementwise(op, std::move(sources)));
  }

  const Rule& rule_;
  const Node& root_;
  const Bindings& bindings_;
};

}  // namespace

std::string to_string(RuleCondition condition) {
  constexpr const char* names[] = {"any", "float", "int", "bool"};
  return names[static_cast<int>(condition)];
}

Rule make_rule(std::string pattern, std::string replacement, RuleCondition condition,
               std::string file, int line) {
  std::vector<std::string> names;
  auto from = std::make_shared<const Pattern>(parse_pattern(pattern, RuleSide::Pattern, names));
  auto to =
      std::make_shared<const Pattern>(parse_pattern(replacement, RuleSide::Replacement, names));
  return {std::move(pattern), std::move(replacement), condition, std::move(file), line,
          std::move(from),    std::move(to)};
}

Node apply_rules(const Node& node, std::span<const Rule> rules) {
  Bindings bindings = {};  // a failed match leaves it empty again
  for (const Rule& rule : rules) {
    if (!may_match(*rule.pattern, node) || !holds(rule.condition, node)) continue;
    const Goal goal = {rule.pattern.get(), &node, nullptr};
    if (match(&goal, bindings)) {
      return Builder(rule, node, bindings).build(*rule.replacement, node.dtype());
    }
  }
  return node;
}

Node fold_constants(const Node& node) {
  if (!is_elementwise(node.op())) return node;
  std::array<Scalar, 3> values;
  const size_t count = arity(node.op());
  for (size_t i = 0; i < count; ++i) {
    if (node.source(i).op() != Op::Const) return node;
    values[i] = value_of(node.source(i));
  }
  if (node.op() == Op::Checked && values[1].bits == 0) return node;
  return constant(evaluate(node.op(), node.dtype(), std::span(values).first(count)), node.shape());
}

}  // namespace tg
