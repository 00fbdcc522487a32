// Rewrite rules that a user builds, lists and applies to a graph.
#include "support/testing.h"

static tg_rules* one_rule(const char* pattern, const char* replacement, const char* options) {
  tg_rules* rules = tg_rules_new();
  assert_ok(tg_rules_add(rules, pattern, replacement, options));
  return rules;
}

static tg_graph* graph_of(tg_tensor* x, tg_tensor* y) {
  return tg_graph_new(DICT({"x", x}), DICT({"y", y}));
}

static tg_tensor* apply(tg_graph* graph, tg_tensor* x) {
  return tg_dict_get(tg_graph_apply(graph, DICT({"x", x})), "y");
}

TEST(a_rule_rewrites_a_copy_of_the_graph) {
  tg_tensor* x = tg_input(cpu, TG_FLOAT32, SHAPE(2));
  tg_graph* before = graph_of(x, tg_neg(times(x, 2)));
  tg_graph* after = tg_graph_rewrite(before, one_rule("mul(x, 2)", "add(x, x)", NULL));
  assert_int_equal(count_nodes(after, "mul"), 0);
  assert_int_equal(count_nodes(after, "add"), 1);
  assert_int_equal(count_nodes(before, "mul"), 1);
  assert_values(apply(after, F32(3, 4)), -6, -8);
  assert_values(CALL(tg_graph_compile(after, NULL), F32(3, 4)), -6, -8);
}

TEST(a_rule_can_double_every_constant) {
  tg_tensor* x = tg_input(cpu, TG_FLOAT32, SHAPE(2));
  tg_graph* graph = graph_of(x, plus(times(x, 2), 3.5));
  assert_values(apply(tg_graph_rewrite(graph, one_rule("const(c)", "mul(c, 2)", NULL)), F32(1, 10)),
                11, 47);
  assert_values(apply(graph, F32(1, 10)), 5.5, 23.5);
}

TEST(the_first_rule_that_matches_is_applied_once_at_each_node) {
  tg_tensor* x = tg_input(cpu, TG_FLOAT32, SHAPE(1));
  tg_rules* rules = one_rule("neg(x)", "neg(add(x, 1))", NULL);
  assert_ok(tg_rules_add(rules, "neg(x)", "x", NULL));
  // -(-(10 + 1) + 1)
  assert_values(apply(tg_graph_rewrite(graph_of(x, tg_neg(tg_neg(x))), rules), F32(10)), 10);
  assert_values(apply(tg_graph_rewrite(graph_of(x, tg_neg(x)), rules), F32(10)), -11);
}

TEST(a_name_that_stands_twice_matches_the_same_tensor) {
  tg_tensor* x = tg_input(cpu, TG_FLOAT32, SHAPE(1));
  tg_graph* graph = graph_of(x, tg_mul(tg_mul(x, x), tg_neg(x)));
  assert_values(apply(tg_graph_rewrite(graph, one_rule("mul(a, a)", "a", NULL)), F32(3)), -9);
}

TEST(a_rule_applies_only_to_the_dtypes_that_it_names) {
  tg_rules* rules = one_rule("neg(x)", "x", "when=int");
  tg_tensor *whole = tg_input(cpu, TG_INT32, SHAPE(1)), *real = tg_input(cpu, TG_FLOAT32, SHAPE(1));
  assert_values(apply(tg_graph_rewrite(graph_of(whole, tg_neg(whole)), rules), I32(3)), 3);
  assert_values(apply(tg_graph_rewrite(graph_of(real, tg_neg(real)), rules), F32(3)), -3);
}

TEST(a_replacement_of_another_dtype_is_refused) {
  tg_tensor* x = tg_input(cpu, TG_FLOAT32, SHAPE(1));
  assert_fails(tg_graph_rewrite(graph_of(x, tg_neg(x)), one_rule("neg(x)", "lt(x, 0)", NULL)),
               TG_ERR_DTYPE);
}

TEST(rules_are_listed_with_their_sources) {
  const cJSON* list = json_array(
      describe(one_rule("mul(x, 2)", "add(x, x)", "when=float file=mine.c line=12")), "rules");
  assert_int_equal(cJSON_GetArraySize(list), 1);
  const cJSON* rule = json_find(list, "pattern", "mul(x, 2)");
  assert_string_equal(json_text(rule, "replacement"), "add(x, x)");
  assert_string_equal(json_text(rule, "when"), "float");
  assert_string_equal(json_text(rule, "file"), "mine.c");
  assert_int_equal(json_int(rule, "line"), 12);
}

TEST(the_builtin_rules_can_be_listed_rebuilt_and_applied) {
  const cJSON* list = json_array(describe(tg_rules_builtin()), "rules");
  tg_rules* rebuilt = tg_rules_new();
  for (const cJSON* rule = list->child; rule; rule = rule->next) {
    assert_contains(json_text(rule, "file"), ".cpp");
    assert_true(json_text(rule, "file")[0] != '/' && json_int(rule, "line") > 0);
    assert_ok(tg_rules_add(rebuilt, json_text(rule, "pattern"), json_text(rule, "replacement"),
                           text("when=%s", json_text(rule, "when"))));
  }
  tg_tensor* x = tg_input(cpu, TG_FLOAT32, SHAPE(2));
  tg_graph* graph = tg_graph_rewrite(graph_of(x, times(tg_neg(tg_neg(x)), 1)), rebuilt);
  assert_int_equal(count_nodes(graph, "neg") + count_nodes(graph, "mul"), 0);
  assert_values(apply(graph, F32(NAN, 2)), NAN, 2);
}

TEST(changing_a_copy_of_the_builtin_rules_does_not_change_the_compiler) {
  int count = cJSON_GetArraySize(json_array(describe(tg_rules_builtin()), "rules"));
  assert_ok(tg_rules_add(tg_rules_builtin(), "neg(x)", "x", NULL));
  assert_int_equal(cJSON_GetArraySize(json_array(describe(tg_rules_builtin()), "rules")), count);
  assert_values(tg_neg(F32(1)), -1);
}

TEST(a_bad_rule_is_refused) {
  tg_rules* rules = tg_rules_new();
  assert_error(tg_rules_add(rules, "frobnicate(x)", "x", NULL), TG_ERR_ARGUMENT, "frobnicate");
  assert_error(tg_rules_add(rules, "neg(x)", "unbound", NULL), TG_ERR_ARGUMENT, "unbound");
  assert_error(tg_rules_add(rules, "neg(x)", "x", "when=never"), TG_ERR_ARGUMENT, "never", "float");
  static const char* const wrong[] = {"", "neg(x", "neg(x))", "add(x)", "neg(x, x)", "add(x,, x)"};
  for (size_t i = 0; i < COUNT(wrong); i++)
    assert_error(tg_rules_add(rules, wrong[i], "x", NULL), TG_ERR_ARGUMENT);
  assert_int_equal(cJSON_GetArraySize(json_array(describe(rules), "rules")), 0);
}

int main(void) { return run_all_tests(); }
