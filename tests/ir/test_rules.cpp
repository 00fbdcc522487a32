#include <algorithm>
#include <cfloat>
#include <cmath>
#include <map>
#include <random>

#include "ir/pattern.h"
#include "ir/rules.h"
#include "ir/traverse.h"
#include "ir/typing.h"

#include "graphs.h"

namespace tg::test {
namespace {

constexpr DType dtypes[] = {DType::Bool,   DType::Int8,    DType::Int16,  DType::Int32,
                            DType::Int64,  DType::UInt8,   DType::UInt16, DType::UInt32,
                            DType::UInt64, DType::Float32, DType::Float64};
constexpr int random_rows = 200;

Values edge_values(DType dtype) {
  Values values = {Scalar::lowest(dtype), Scalar::highest(dtype)};
  if (dtype == DType::Bool) return values;
  for (const int64_t value : {0, 1, -1, 2, 63}) values.push_back(Scalar::from_int(dtype, value));
  if (!is_float(dtype)) return values;
  const bool single = dtype == DType::Float32;
  for (const double value : {-0.0, std::nan(""), -1.5, single ? FLT_MAX : DBL_MAX,
                             single ? FLT_TRUE_MIN : DBL_TRUE_MIN}) {
    values.push_back(Scalar::from_double(dtype, value));
  }
  return values;
}

// A column for each dtype. The rows are every combination of edge values, then random bits.
std::vector<Values> table_of(const std::vector<DType>& columns) {
  size_t combinations = 1;
  for (const DType dtype : columns) combinations *= edge_values(dtype).size();
  std::mt19937_64 random(columns.size());
  std::vector<Values> table;
  size_t period = 1;
  for (const DType dtype : columns) {
    const Values edges = edge_values(dtype);
    Values& column = table.emplace_back();
    for (size_t i = 0; i < combinations; ++i) column.push_back(edges[i / period % edges.size()]);
    for (int i = 0; i < random_rows; ++i) {
      const uint64_t bits = dtype == DType::Bool ? random() % 2 : random();
      column.push_back(Scalar::load(dtype, &bits));
    }
    period *= edges.size();
  }
  return table;
}

// Makes graphs that a pattern describes, with a Param for each name.
struct Instance {
  DType operands;
  bool swapped = false;
  Shape shape = {};
  std::map<size_t, DType> names = {};
  std::map<size_t, Scalar> constants = {};

  // Null where the pattern has no instance of this dtype.
  Node build(const Pattern& pattern, DType dtype) {
    if (pattern.kind == Pattern::Kind::Number) {
      const Scalar value = evaluate(Op::Cast, dtype, {&pattern.number, 1});
      const bool fits = pattern.number.dtype == DType::Bool
                            ? dtype == DType::Bool
                            : value.to_double() == pattern.number.to_double();
      return fits ? constant(value, shape) : Node();
    }
    if (pattern.kind == Pattern::Kind::Constant) {
      return constant(constants.try_emplace(pattern.slot, Scalar{dtype, 0}).first->second, shape);
    }
    if (pattern.kind == Pattern::Kind::Name) {
      names[pattern.slot] = dtype;
      return param(static_cast<int64_t>(pattern.slot), dtype, shape, 0);
    }
    if (is_comparison(pattern.op)) dtype = operands;
    if (!accepts(pattern.op, dtype)) return {};
    Nodes sources;
    for (const Pattern& operand : pattern.operands) {
      const bool condition = is_condition(pattern.op, sources.size());
      sources.push_back(build(operand, condition ? DType::Bool : dtype));
      if (!sources.back()) return {};
    }
    if (swapped && is_commutative(pattern.op)) std::swap(sources[0], sources[1]);
    return elementwise(pattern.op, sources);
  }
};

bool applies_to(RuleCondition condition, DType dtype) {
  if (condition == RuleCondition::Float) return is_float(dtype);
  if (condition == RuleCondition::Int) return is_integer(dtype);
  return condition == RuleCondition::Any || dtype == DType::Bool;
}

// Constants and Params cost a kernel no work.
auto work_in(const Node& node) {
  return std::ranges::count_if(topological_order({&node, 1}), is_elementwise, &Node::op);
}

void check_instance(const Rule& rule, Instance& instance, const std::vector<Values>& inputs) {
  const Node before = instance.build(*rule.pattern, instance.operands);
  const Node after = apply_rules(before, {&rule, 1});
  if (after == before) fail_msg("%s does not match itself", rule.pattern_text.c_str());
  assert_true(after.dtype() == before.dtype() && after.shape() == before.shape());
  assert_true(work_in(after) <= work_in(before));
  assert_true(topological_order({&after, 1}).size() <= topological_order({&before, 1}).size());

  const size_t rows = inputs[0].size();
  const Values expected = run(before, rows, inputs);
  const Values actual = run(after, rows, inputs);
  for (size_t row = 0; row < rows; ++row) {
    if (expected[row] == actual[row]) continue;
    if (std::isnan(expected[row].to_double()) && std::isnan(actual[row].to_double())) continue;
    const std::string facts = concat(rule.pattern_text, " on ", instance.operands, " is ",
                                     expected[row], ", not ", actual[row]);
    fail_msg("%s", facts.c_str());
  }
}

// Whether the rule has an instance of this dtype. Fails the test if one changes a value.
bool check_rule(const Rule& rule, DType dtype, bool swapped) {
  Instance instance = {dtype, swapped};
  if (!applies_to(rule.condition, dtype) || !instance.build(*rule.pattern, dtype)) return false;
  std::vector<DType> columns;
  for (const auto& [slot, type] : instance.names) {
    columns.resize(slot + 1, DType::Bool);
    columns[slot] = type;
  }
  const std::vector<Values> inputs = table_of(columns);
  instance.shape = {static_cast<int64_t>(inputs[0].size())};
  if (instance.constants.empty()) {
    check_instance(rule, instance, inputs);
    return true;
  }
  const std::vector<Values> constants = table_of({instance.constants.size(), dtype});
  for (size_t row = 0; row < constants[0].size(); ++row) {
    size_t column = 0;
    for (auto& [slot, value] : instance.constants) value = constants[column++][row];
    check_instance(rule, instance, inputs);
  }
  return true;
}

void builtin_rules_change_no_value(void**) {
  assert_false(builtin_rules().empty());
  for (const Rule& rule : builtin_rules()) {
    int checked = 0;
    for (const DType dtype : dtypes) {
      for (const bool swapped : {false, true}) checked += check_rule(rule, dtype, swapped) ? 1 : 0;
    }
    if (checked == 0) fail_msg("%s fits no dtype", rule.pattern_text.c_str());
  }
}

void builtin_rules_know_their_source(void**) {
  int line = 0;
  for (const Rule& rule : builtin_rules()) {
    assert_string_equal(rule.file.c_str(), "src/ir/builtin_rules.cpp");
    assert_true(rule.line > line);
    line = rule.line;
  }
}

Node input(int64_t index, DType dtype = DType::Float32) { return param(index, dtype, {3}, 0); }
Node number(double value, DType dtype = DType::Float32) {
  return constant(Scalar::from_double(dtype, value), {3});
}
Node add(const Node& a, const Node& b) { return elementwise(Op::Add, {a, b}); }
Node mul(const Node& a, const Node& b) { return elementwise(Op::Mul, {a, b}); }

Node rewrite(const Node& node, const std::string& pattern, const std::string& replacement,
             RuleCondition condition = RuleCondition::Any) {
  const Rule rule = make_rule(pattern, replacement, condition, "", 0);
  return apply_rules(node, {&rule, 1});
}

void builtin_rules_leave_unsafe_float_identities(void**) {
  const Node x = input(0);
  for (const Node& node : {mul(x, number(0)), add(x, number(0)), elementwise(Op::Sub, {x, x}),
                           elementwise(Op::Sub, {x, number(-0.0)}), elementwise(Op::Eq, {x, x}),
                           elementwise(Op::Ne, {x, x}), add(add(x, number(1)), number(2))}) {
    assert_true(apply_rules(node, builtin_rules()) == node);
  }
}

void names_bind_one_node(void**) {
  const Node x = input(0);
  const Node y = input(1);
  assert_true(rewrite(add(x, x), "add(a, a)", "mul(a, 2)") == mul(x, number(2)));
  assert_true(rewrite(add(x, y), "add(a, a)", "a") == add(x, y));
  assert_true(rewrite(add(x, y), "add(a, const(c))", "a") == add(x, y));
}

void commutative_operations_match_either_way(void**) {
  const Node x = input(0);
  const Node y = input(1);
  assert_true(rewrite(mul(number(2), x), " mul ( x , 2 ) ", "add(x, x)") == add(x, x));
  // The inner sum matches as written, and must turn round when the outer operand then fails.
  assert_true(rewrite(mul(add(x, y), y), "mul(add(a, b), a)", "b") == x);
  const Node difference = elementwise(Op::Sub, {number(2), x});
  assert_true(rewrite(difference, "sub(x, 2)", "x") == difference);
}

void numbers_match_exactly(void**) {
  const auto matches = [](const Node& node, const char* text) {
    return rewrite(node, text, "7") != node;
  };
  assert_true(matches(number(-0.0), "-0.0") && matches(number(-0.0), "-0"));
  assert_false(matches(number(-0.0), "0") || matches(number(0), "-0.0"));
  assert_true(matches(number(2, DType::Int8), "2.0") && matches(number(250), "2.5e+2"));
  assert_true(matches(number(NAN), "nan") && matches(number(-INFINITY), "-inf"));
  assert_false(matches(number(1), "true") || matches(number(255, DType::UInt8), "-1"));
  assert_false(matches(number(0x1p53, DType::Int64), "9007199254740993"));
  assert_true(matches(constant(Scalar::highest(DType::UInt64)), "18446744073709551615"));
}

void a_rule_can_double_constants(void**) {
  assert_true(rewrite(number(1.5), "const(c)", "mul(c, 2)") == number(3));
  assert_true(rewrite(size_node(4), "const(c)", "mul(c, 2)") == size_node(8));
  assert_true(rewrite(input(0), "const(c)", "mul(c, 2)") == input(0));
}

void conditions_look_at_the_operands(void**) {
  const Node less = elementwise(Op::Lt, {input(0), input(1)});
  assert_true(rewrite(less, "lt(a, b)", "true", RuleCondition::Bool) == less);
  assert_true(rewrite(less, "lt(a, b)", "true", RuleCondition::Int) == less);
  assert_true(rewrite(less, "lt(a, b)", "lt(0, b)", RuleCondition::Float) ==
              elementwise(Op::Lt, {number(0), input(1)}));
}

void the_first_matching_rule_wins(void**) {
  const Rule rules[] = {make_rule("add(a, a)", "1", RuleCondition::Any, "", 0),
                        make_rule("add(b, a)", "a", RuleCondition::Any, "", 0),
                        make_rule("add(a, b)", "3", RuleCondition::Any, "", 0)};
  assert_true(apply_rules(add(input(0), input(1)), rules) == input(1));
}

void a_failing_check_is_not_folded(void**) {
  const auto checked = [](double ok) {
    return elementwise(Op::Checked, {number(4), number(ok, DType::Bool)});
  };
  assert_true(fold_constants(checked(1)) == number(4));
  assert_true(fold_constants(checked(0)) == checked(0));
  assert_true(fold_constants(convert(Op::Cast, number(300.5), DType::UInt8)) ==
              number(255, DType::UInt8));
}

void ill_typed_replacements_are_refused(void**) {
  const Node x = input(0, DType::Int8);
  const auto refuses = [&](const char* replacement, const char* part) {
    assert_refuses(Code::DType, part, [&] { rewrite(add(x, x), "add(x, x)", replacement); });
  };
  refuses("sqrt(x)", "sqrt does not take int8");
  refuses("lt(x, 1)", "bool where int8 is needed");
  refuses("where(x, x, x)", "int8 where bool is needed");
  refuses("mul(x, 0.5)", "int8 cannot hold 0.5");
  refuses("mul(x, 128)", "int8 cannot hold 128");
}

void bad_text_is_refused(void**) {
  const auto refuses = [](const std::string& pattern, const char* replacement, const char* part) {
    assert_refuses(Code::Argument, part, [&] { rewrite(input(0), pattern, replacement); });
  };
  refuses("", "1", "bad pattern: expected a number, a name or an operation at character 1");
  refuses("add(x, y", "x", "expected ',' or ')' at character 9");
  refuses("add(x, y))", "x", "expected the end");
  refuses("add(x, \xff)", "x", "at character 8");
  refuses("add(x)", "x", "add takes 2 operands, not 1");
  refuses("gamma(x)", "x", "unknown operation 'gamma'; the valid ones are neg, sqrt");
  refuses("cast(x)", "x", "unknown operation 'cast'");
  refuses("const(2)", "1", "const takes a name");
  refuses("x+y", "1", "'x+y' is neither");
  refuses("1e999", "1", "'1e999' is neither");
  refuses("neg(x)", "y", "bad replacement: the pattern does not bind 'y'");
  refuses(std::string(2000, 'x'), "1", "longer than 1024");

  const auto nested = [](int depth, const std::string& op, bool new_names) {
    std::string text = "x";
    for (int i = 0; i < depth; ++i) text = concat(op, '(', text, ", y", new_names ? i : 0, ')');
    return text;
  };
  refuses(nested(40, "sub", false), "x", "nested more than 32");
  refuses(nested(17, "add", false), "x", "over 16 commutative");
  refuses(nested(17, "sub", true), "x", "over 16 names");
}

}  // namespace
}  // namespace tg::test

int main() {
  using namespace tg::test;
  const CMUnitTest tests[] = {
      cmocka_unit_test(builtin_rules_change_no_value),
      cmocka_unit_test(builtin_rules_know_their_source),
      cmocka_unit_test(builtin_rules_leave_unsafe_float_identities),
      cmocka_unit_test(names_bind_one_node),
      cmocka_unit_test(commutative_operations_match_either_way),
      cmocka_unit_test(numbers_match_exactly),
      cmocka_unit_test(a_rule_can_double_constants),
      cmocka_unit_test(conditions_look_at_the_operands),
      cmocka_unit_test(the_first_matching_rule_wins),
      cmocka_unit_test(a_failing_check_is_not_folded),
      cmocka_unit_test(ill_typed_replacements_are_refused),
      cmocka_unit_test(bad_text_is_refused),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
