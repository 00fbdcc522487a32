// Looking at graphs, schedules and kernels.
#include "support/testing.h"

static const cJSON* node_of(const cJSON* json, const char* list, const char* name) {
  int64_t index = json_int(json_find(json_array(json, list), "name", name), "node");
  return cJSON_GetArrayItem(json_array(json, "nodes"), (int)index);
}

TEST(each_node_stands_once_after_its_sources) {
  tg_tensor* x = counting(SHAPE(2, 3));
  tg_tensor* y = tg_add(tg_exp(x), tg_neg(tg_exp(x)));
  const cJSON *json = describe(y), *nodes = json_array(json, "nodes");
  int index = 0;
  for (const cJSON* node = nodes->child; node; node = node->next, index++) {
    for (const cJSON* source = json_array(node, "sources")->child; source; source = source->next) {
      assert_between(source->valueint, 0, index - 1);
    }
  }
  assert_int_equal(json_count(nodes, "op", "exp"), 1);
  const cJSON* output =
      cJSON_GetArrayItem(nodes, (int)json_int(json_array(json, "outputs")->child, "node"));
  assert_string_equal(json_text(output, "op"), "add");
  assert_string_equal(json_text(output, "dtype"), "float32");
  assert_int_equal(cJSON_GetArraySize(json_array(output, "shape")), 2);
  assert_int_equal(cJSON_GetArrayItem(json_array(output, "shape"), 1)->valueint, 3);
  assert_counter("kernels_run", 0);
  assert_all(y, 0);
}

TEST(a_graph_lists_its_inputs_outputs_and_variables) {
  const char* name = "a \"quoted\\\" name\n";
  tg_tensor* x =
      tg_input_sym(cpu, TG_INT32, TENSORS(tg_variable(cpu, "batch", 1, 8, 2), integer(3)));
  const cJSON* json = describe(tg_graph_new(DICT({name, x}), DICT({"mask", tg_lt(x, integer(0))})));
  assert_string_equal(json_text(node_of(json, "inputs", name), "dtype"), "int32");
  const cJSON* mask = node_of(json, "outputs", "mask");
  assert_string_equal(json_text(mask, "dtype"), "bool");
  assert_contains(cJSON_GetStringValue(json_array(mask, "shape")->child), "batch");
  assert_int_equal(json_int(json_find(json_array(json, "variables"), "name", "batch"), "max"), 8);
}

TEST(a_schedule_allocates_nothing_and_runs_once) {
  tg_tensor* y = sum_all(tg_contiguous(plus(counting(SHAPE(100)), 1)));
  int64_t allocations = counter("allocations");
  tg_schedule* schedule = tg_schedule_new(&y, 1);
  const cJSON* kernels = json_array(describe(schedule), "kernels");
  assert_int_equal(cJSON_GetArraySize(kernels), 2);
  assert_string_equal(json_text(kernels->child, "name"), kernel_name(schedule, 0));
  assert_int_equal(json_int(json_array(kernels->child, "reads")->child, "bytes"), 400);
  assert_int_equal(json_int(json_array(kernels->child->next, "writes")->child, "bytes"), 4);
  assert_fails(tg_schedule_kernel(schedule, 2), TG_ERR_ARGUMENT, "2");
  assert_counter("allocations", allocations);

  assert_ok(tg_schedule_run(schedule));
  assert_true(tg_is_realized(y));
  assert_values(y, 5050);
  assert_error(tg_schedule_run(schedule), TG_ERR_ARGUMENT);
  assert_counter("kernels_run", 2);
  assert_int_equal(kernels_for(y), 0);
}

TEST(a_kernel_shows_its_code_in_three_forms) {
  tg_tensor* y = tg_sqrt(filled(SHAPE(1000), 4));
  tg_schedule* schedule = tg_schedule_new(&y, 1);
  tg_program* program = tg_schedule_kernel(schedule, 0);
  tg_release(schedule);
  static const char* const forms[] = {"form=loops", "form=llvm", "form=assembly"};
  const char* code[3];
  for (int i = 0; i < 3; i++) {
    tg_blob* blob = tg_program_code(program, forms[i]);
    assert_good(blob);
    code[i] = tg_blob_data(blob);
    assert_int_equal(strlen(code[i]), tg_blob_size(blob));
    assert_contains(code[i], "sqrt");
  }
  assert_string_equal(tg_blob_data(tg_program_code(program, NULL)), code[0]);
  assert_contains(code[1], "define ");
  assert_contains(code[1], " x float>");
  assert_null(strstr(code[2], "define "));
  assert_fails(tg_program_code(program, "form=c"), TG_ERR_ARGUMENT, "loops", "llvm", "assembly");
  assert_all(y, 2);
}

TEST(a_dynamic_axis_stays_on_the_vector_path) {
  tg_jit* jit = jit_of(add_inputs, NULL, "warmup=0");
  for (size_t i = 0; i < 2; i++) assert_ok(tg_jit_set_dynamic(jit, i, 0, "n", 1, 1000));
  assert_values(CALL(jit, F32(1, 2), F32(3, 4)), 4, 6);
  tg_program* program = tg_schedule_kernel(tg_jit_plan(jit), 0);
  assert_contains(tg_blob_data(tg_program_code(program, "form=llvm")), " x float>");
}

int main(void) { return run_all_tests(); }
