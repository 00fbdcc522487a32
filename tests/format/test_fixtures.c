// Files that version 1 of the format wrote. They are never written again: every release must open
// them as they are.
#include "support/testing.h"

static void* fixture(const char* name) {
  void* handle = tg_load(cpu, text("%s/format/fixtures/v1/%s.tg", TG_TEST_SOURCES, name), NULL);
  assert_good(handle);
  return handle;
}

TEST(a_tensor_and_a_blob_open) {
  assert_values(fixture("tensor"), 1, 2);
  assert_int_equal(tg_blob_size(fixture("blob")), 3);
  assert_memory_equal(tg_blob_data(fixture("blob")), "a\0b", 3);
}

TEST(a_dict_opens_with_its_views_marks_and_dtypes) {
  tg_dict* all = fixture("dict");
  tg_tensor *base = tg_dict_get(all, "base"), *size = tg_dict_get(all, "size");
  assert_true(tg_requires_grad(base));
  assert_values(part(tg_dict_get(all, "tripled"), 0, 3), 0, 3, 6);
  assert_values(tg_dict_get(all, "view"), 4, 3);
  assert_ok(tg_assign(base, number(5)));
  assert_values(tg_dict_get(all, "view"), 5, 5);
  assert_values(tg_mul(tg_dict_get(all, "number"), F64(1)), 0.1);
  assert_values(tg_full_sym(cpu, TG_FLOAT32, &size, 1, 7), 7, 7, 7);
  for (size_t i = 0; i < COUNT(all_dtypes); i++) {
    assert_same(tg_dict_get(tg_dict_get(all, "dtypes"), dtype_name(all_dtypes[i])),
                VECTOR(all_dtypes[i], 0, 1));
  }
}

// Most are functions of m = [[0, 1, 2], [3, 4, 5]].
TEST(lazy_tensors_open_and_their_operations_mean_the_same) {
  tg_dict* all = fixture("lazy");
  assert_false(tg_is_realized(tg_dict_get(all, "arithmetic")));
  assert_near(tg_dict_get(all, "arithmetic"), 0, 1, 2, 3, 4, 5);
  assert_near(tg_dict_get(all, "functions"), 0, 1, 2, 3, 4, 5);
  assert_values(tg_dict_get(all, "choices"), 1, 1, 2, 3, 4, 4);
  assert_values(tg_dict_get(all, "comparisons"), 1, 1, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 1, 1, 1,
                1);
  assert_values(tg_dict_get(all, "floor_div"), -2, -1, 0, -1, 1, 1);
  assert_values(tg_dict_get(all, "movement"), 9, 1, 4, 9, 2, 5);
  assert_values(tg_dict_get(all, "reductions"), 3, 12, 2, 5, 0, 3);
  assert_values(tg_dict_get(all, "matmul"), 5, 14);
  const double low = 1 / (1 + exp(3));
  assert_near(tg_dict_get(all, "softmax"), low, low, 1 - low, 1 - low);
  assert_values(tg_dict_get(all, "gather"), 2, 3);
  assert_values(tg_dict_get(all, "scatter"), 0, 0, 1, 1, 0, 0);
  assert_values(tg_dict_get(all, "pool"), 1, 2, 3);
  assert_values(tg_dict_get(all, "pool_gradient"), 0, 1, 1, 1);
  assert_values(tg_dict_get(all, "update"), 0, 7, 2, 7);
  assert_near(tg_dict_get(all, "loss"), log(1 + exp(1) + exp(2)) - 1);
  assert_values(tg_dict_get(all, "random"), 46, 46, 77, 77);
  assert_values(fixture("variable"), 4, 12, 20);
}

// Each case is a lazy function of x, with what PyTorch gave in float64 for its value, and for the
// gradient of its weighted sum.
TEST(every_operation_has_the_same_value_and_gradient) {
  tg_dict *all = fixture("operations"), *cases = tg_dict_get(all, "cases");
  assert_int_equal(tg_dict_size(cases), 84);
  for (int64_t i = 0; i < tg_dict_size(cases); i++) {
    tg_dict* each = tg_dict_get(cases, tg_dict_name(cases, i));
    tg_tensor* y = tg_dict_get(each, "lazy");
    tg_tensor* slope = gradient(tg_mul(y, tg_dict_get(each, "weights")), tg_dict_get(all, "x"));
    assert_close(y, tg_dict_get(each, "value"), 1e-5);
    assert_close(slope, tg_dict_get(each, "gradient"), 1e-5);
  }
}

TEST(halves_open) {
  tg_dict* all = fixture("halves");
  assert_same(tg_dict_get(all, "float16"), tg_cast(F32(1.5, -65504), TG_FLOAT16));
  assert_same(tg_dict_get(all, "bfloat16"), tg_cast(F32(1.5, 0x1p100), TG_BFLOAT16));
}

TEST(a_graph_opens_with_its_weights) {
  tg_graph* graph = fixture("graph_weights");
  assert_values(tg_dict_get(tg_state_dict(graph), "w"), 1, 2, 3, -4);
  assert_values(tg_dict_get(tg_graph_apply(graph, DICT({"x", MATRIX(1, 2, 1, 1)})), "y"), 4, 0);
}

TEST(a_graph_opens_with_a_variable_and_a_weak_output) {
  tg_dict* inputs = DICT({"x", F32(2, 4)}, {"n", tg_variable(cpu, "n", 1, 5, 5)});
  tg_dict* outputs = tg_graph_apply(fixture("graph_weak"), inputs);
  assert_values(tg_dict_get(outputs, "y"), 5, 10);
  assert_same(tg_mul(tg_dict_get(outputs, "half"), tg_cast(F32(2), TG_FLOAT16)),
              tg_cast(F32(5), TG_FLOAT16));
}

TEST(a_graph_opens) {
  tg_dict* inputs = DICT({"x", MATRIX(3, 2, 9, 9, 30, 1, 1, 1)}, {"skip", integer(1)});
  assert_values(tg_dict_get(tg_graph_apply(fixture("graph"), inputs), "y"), 20, 0);
}

TEST(rules_a_context_and_a_target_open) {
  assert_string_equal(tg_blob_data(tg_describe(fixture("rules"), NULL)),
                      "{\"rules\":[{\"pattern\":\"const(c)\",\"replacement\":\"mul(c, 2)\","
                      "\"when\":\"float\",\"file\":\"mine.c\",\"line\":7}]}");
  tg_context* loaded = fixture("context");
  assert_int_equal(tg_counter(loaded, "threads"), 3);
  assert_values(tg_randint(tg_device_get(loaded, NULL), TG_INT32, SHAPE(4), 0, 100), 46, 46, 77,
                77);
  const cJSON* target = describe(fixture("target"));
  assert_string_equal(json_text(target, "triple"), "x86_64-unknown-linux-gnu");
  assert_int_equal(json_int(target, "vector_bytes"), 32);
  const cJSON* gpu = describe(fixture("target_gpu"));
  assert_string_equal(json_text(gpu, "triple"), "opencl");
  assert_int_equal(json_int(gpu, "shared_bytes"), 524288);
}

int main(void) { return run_all_tests(); }
