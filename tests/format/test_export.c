// tg_export_graph. tests/view has Graphviz read the DOT.
#include "support/inspection.h"
#include "support/testing.h"

static const cJSON* exported(void* handle) { return json_in(tg_export_graph(handle, NULL)); }

static const char* dot_of(void* handle) {
  tg_blob* blob = tg_export_graph(handle, "format=dot");
  assert_good(blob);
  return tg_blob_data(blob);
}

static const cJSON* named_node(const cJSON* graph, const char* list, const char* name) {
  const int64_t node = json_int(json_find(json_array(graph, list), "name", name), "node");
  return cJSON_GetArrayItem(json_array(graph, "nodes"), (int)node);
}

static const cJSON* kernel_at(const cJSON* graph, int index) {
  return cJSON_GetArrayItem(json_array(graph, "kernels"), index);
}

static int count_in_kernel(const cJSON* graph, int kernel, const char* op) {
  int count = 0;
  const cJSON* index = NULL;
  cJSON_ArrayForEach(index, json_array(kernel_at(graph, kernel), "nodes")) {
    const cJSON* node = cJSON_GetArrayItem(json_array(graph, "nodes"), index->valueint);
    count += strcmp(json_text(node, "op"), op) == 0;
  }
  return count;
}

TEST(nodes_have_their_attributes) {
  const cJSON* graph = exported(tg_sum(tg_relu(counting(SHAPE(2, 3))), SHAPE(1), true));
  const cJSON* sum = named_node(graph, "outputs", "output_0");
  assert_string_equal(json_text(sum, "reduction"), "add");
  assert_int_equal(cJSON_GetArraySize(json_array(sum, "args")), 1);
  assert_int_equal(json_array(sum, "args")->child->valueint, 1);
  const cJSON* nodes = json_array(graph, "nodes");
  assert_string_equal(json_text(json_find(nodes, "op", "composite"), "name"), "relu");
  assert_string_equal(json_text(json_find(nodes, "op", "const"), "value"), "0");
  assert_string_equal(json_text(named_node(graph, "inputs", "input_0"), "op"), "param");
  assert_null(cJSON_GetObjectItem(graph, "kernels"));
  assert_counter("kernels_run", 0);
}

TEST(each_kernel_lists_the_nodes_that_it_computes) {
  tg_tensor* y = sum_all(tg_sin(tg_contiguous(tg_exp(counting(SHAPE(100))))));
  tg_schedule* schedule = tg_schedule_new(&y, 1);
  const cJSON* graph = exported(schedule);
  assert_int_equal(cJSON_GetArraySize(json_array(graph, "kernels")), 2);
  for (int i = 0; i < 2; i++) {
    assert_string_equal(json_text(kernel_at(graph, i), "name"), kernel_name(schedule, i));
    assert_int_equal(count_in_kernel(graph, i, "exp"), i == 0);
    assert_int_equal(count_in_kernel(graph, i, "sin"), i == 1);
    assert_int_equal(count_in_kernel(graph, i, "reduce"), i == 1);
    assert_int_equal(cJSON_GetArraySize(json_array(kernel_at(graph, i), "sources")), i);
  }
  assert_contains(dot_of(schedule), text("kernel 1: %s", kernel_name(schedule, 1)));
}

TEST(a_kernel_that_packs_an_operand_works_for_the_contraction) {
  tg_tensor* y = tg_tanh(tg_matmul(counting(SHAPE(96, 64)), counting(SHAPE(64, 512))));
  const cJSON* graph = exported(tg_schedule_new(&y, 1));
  assert_int_equal(cJSON_GetArraySize(json_array(graph, "kernels")), 2);
  for (int i = 0; i < 2; i++) {
    assert_int_equal(count_in_kernel(graph, i, "contract"), 1);
    assert_int_equal(count_in_kernel(graph, i, "tanh"), i);
  }
}

static tg_error* accumulate(void* total, tg_tensor* const* inputs, size_t n_inputs,
                            tg_tensor** outputs, size_t n_outputs) {
  (void)n_inputs, (void)n_outputs;
  outputs[0] = tg_exp(inputs[0]);
  tg_tensor* sum = tg_add(total, inputs[0]);
  tg_error* error = tg_assign(total, sum);
  tg_release(sum);
  return error;
}

TEST(a_jit_names_what_it_reads_and_writes_however_it_is_loaded) {
  tg_tensor *total = F32(0, 0), *x = F32(1, 2), *y = NULL;
  tg_jit* jit = tg_jit_new(context, accumulate, total, NULL, "warmup=0");
  assert_fails(tg_export_graph(jit, NULL), TG_ERR_JIT, "captured nothing");
  assert_ok(tg_jit_call(jit, &x, 1, &y, 1));
  assert_ok(tg_jit_name_state(jit, DICT({"total", total})));
  const cJSON* graph = exported(jit);
  assert_string_equal(json_text(named_node(graph, "inputs", "input_0"), "op"), "param");
  assert_string_equal(json_text(named_node(graph, "state", "total"), "op"), "param");
  assert_string_equal(json_text(named_node(graph, "updates", "total"), "op"), "add");
  assert_string_equal(json_text(named_node(graph, "outputs", "output_0"), "op"), "exp");
  assert_int_equal(cJSON_GetArraySize(json_array(graph, "kernels")), tg_jit_kernel_count(jit));

  tg_blob* file = tg_save_bytes(jit, "native=1");
  static const char* const ways[][2] = {{"compiler=off", "trust=1"},
                                        {"compiler=off interpret=on", NULL}};
  for (size_t i = 0; i < COUNT(ways); i++) {
    tg_device* device = tg_device_get(tg_context_new(ways[i][0]), "CPU");
    void* loaded = tg_load_bytes(device, tg_blob_data(file), tg_blob_size(file), ways[i][1]);
    assert_true(cJSON_Compare(exported(loaded), graph, true));
  }
}

TEST(only_a_whole_program_has_a_graph) {
  tg_tensor* y = tg_exp(counting(SHAPE(8)));
  tg_program* program = tg_schedule_kernel(tg_schedule_new(&y, 1), 0);
  assert_int_equal(count_in_kernel(exported(program), 0, "exp"), 1);
  assert_contains(tg_blob_data(tg_program_code(program, "form=expression")), "= exp(");
  y = sum_all(tg_contiguous(y));
  assert_fails(tg_export_graph(tg_schedule_kernel(tg_schedule_new(&y, 1), 0), NULL),
               TG_ERR_UNSUPPORTED, "schedule");
  assert_fails(tg_export_graph(context, NULL), TG_ERR_ARGUMENT, "a graph", "context");
  assert_fails(tg_export_graph(y, "format=svg"), TG_ERR_ARGUMENT, "json", "dot");
}

TEST(names_stay_text) {
  const char* name = "a\"];b\\N&lt;\n\xff";
  tg_tensor* x = tg_input(cpu, TG_FLOAT32, SHAPE(2));
  tg_graph* graph = tg_graph_new(DICT({name, x}), DICT({"y", tg_exp(x)}));
  assert_contains(dot_of(graph), "\"input a\\\"];b\\\\N&amp;lt;\\\\x0a\\\\xff\\n");
  assert_string_equal(json_text(json_array(exported(graph), "inputs")->child, "name"),
                      "a\"];b\\N&lt;\n\xef\xbf\xbd");
}

int main(void) { return run_all_tests(); }
