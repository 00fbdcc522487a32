// Each kind of object comes back as it was saved, in this process and in another.
#include "support/shipping.h"
#include "support/testing.h"

// What `handle` gives, saved, released and loaded. The test runs in a second process too, which
// loads the first one's file.
#define ROUND_TRIP(handle)                                     \
  (file_to_continue() ? tg_load(cpu, file_to_continue(), NULL) \
                      : load_in_both(__func__, SAVED_ALONE(handle, NULL)))

static void* load_in_both(const char* test, tg_blob* file) {
  continue_test(test, file, true);
  return loaded_from(file, NULL);
}

static void* reloaded(void* handle) { return loaded_from(bytes_saved(handle, NULL), NULL); }

static void assert_same_bytes(tg_blob* actual, tg_blob* expected) {
  assert_good(actual);
  assert_good(expected);
  assert_int_equal(tg_blob_size(actual), tg_blob_size(expected));
  assert_memory_equal(tg_blob_data(actual), tg_blob_data(expected), tg_blob_size(expected));
}

static tg_graph* graph_of(tg_tensor* x, tg_tensor* y) {
  return tg_graph_new(DICT({"x", x}), DICT({"y", y}));
}

static tg_tensor* apply(tg_graph* graph, tg_tensor* x) {
  return tg_dict_get(tg_graph_apply(graph, DICT({"x", x})), "y");
}

TEST(save_realized_tensor) {
  tg_tensor* x = ROUND_TRIP(realized(plus(counting(SHAPE(2, 3)), 0.5)));
  int64_t kernels = counter("kernels_run"), buffers = counter("live_buffers");
  assert_true(tg_is_realized(x));
  assert_shape(x, 2, 3);
  assert_values(x, 0.5, 1.5, 2.5, 3.5, 4.5, 5.5);
  assert_counter("kernels_run", kernels);
  assert_counter("live_buffers", buffers);
}

TEST(save_tensor_from_host_data) {
  tg_tensor* x = ROUND_TRIP(tg_cast(F64(0.1, -2, 1e300), TG_FLOAT32));
  assert_dtype(x, TG_FLOAT32);
  assert_values(x, 0.1F, -2, INFINITY);
}

TEST(save_buffer) {
  const float expected[] = {1, -0.0F, 3};
  tg_blob* buffer = ROUND_TRIP(tg_buffer_of(F32(1, -0.0, 3)));
  assert_int_equal(tg_blob_size(buffer), sizeof expected);
  assert_memory_equal(tg_blob_data(buffer), expected, sizeof expected);
}

static tg_dict* overlapping_views(void) {
  tg_tensor* base = counting(SHAPE(10));
  return DICT({"pair", part(base, 3, 5)}, {"backwards", reversed(base)});
}

TEST(save_view_keeps_its_base) {
  tg_dict* views = ROUND_TRIP(overlapping_views());
  tg_tensor *pair = tg_dict_get(views, "pair"), *backwards = tg_dict_get(views, "backwards");
  assert_values(pair, 3, 4);
  assert_same_bytes(tg_buffer_of(pair), tg_buffer_of(counting(SHAPE(10))));
  assert_ptr_equal((float*)pointer_of(pair) + 6, pointer_of(backwards));
  assert_ok(tg_assign(pair, F32(30, 40)));
  assert_values(backwards, 9, 8, 7, 6, 5, 40, 30, 2, 1, 0);
}

TEST(save_lazy_tensor) {
  tg_tensor* y = ROUND_TRIP(plus(tg_matmul(MATRIX(2, 2, 1, 2, 3, 4), F32(10, 100)), 0.5));
  assert_counter("kernels_run", 0);
  assert_false(tg_is_realized(y));
  assert_int_equal(count_nodes(y, "contract"), 1);
  assert_values(y, 210.5, 430.5);
}

static tg_tensor* ones_by_variable(void) {
  return tg_full_sym(cpu, TG_FLOAT32, TENSORS(integer(10), tg_variable(cpu, "v", 1, 20, 10)), 1);
}

TEST(save_bound_variable) {
  tg_tensor* y = ROUND_TRIP(tg_sum(tg_add(ones_by_variable(), ones_by_variable()), AXES(1), false));
  const cJSON* variable = json_find(json_array(describe(y), "variables"), "name", "v");
  assert_int_equal(json_int(variable, "min"), 1);
  assert_int_equal(json_int(variable, "max"), 20);
  assert_shape(y, 10);
  assert_all(y, 20);
}

static tg_rules* doubling_rule(void) {
  tg_rules* rules = tg_rules_new();
  assert_ok(tg_rules_add(rules, "const(c)", "mul(c, 2)", "when=float file=mine.c line=7"));
  return rules;
}

TEST(save_rules) {
  tg_rules* rules = ROUND_TRIP(doubling_rule());
  tg_tensor* x = tg_input(cpu, TG_FLOAT32, SHAPE(2));
  assert_values(apply(tg_graph_rewrite(graph_of(x, plus(times(x, 2), 3.5)), rules), F32(1, 10)), 11,
                47);
  assert_same_bytes(tg_describe(rules, NULL), tg_describe(doubling_rule(), NULL));
}

TEST(save_builtin_rules) {
  tg_rules* rules = ROUND_TRIP(tg_rules_builtin());
  assert_same_bytes(tg_describe(rules, NULL), tg_describe(tg_rules_builtin(), NULL));
  const cJSON* list = json_array(describe(rules), "rules");
  assert_true(cJSON_GetArraySize(list) > 10);
  for (const cJSON* rule = list->child; rule; rule = rule->next) {
    assert_contains(json_text(rule, "file"), "builtin_rules.cpp");
    assert_true(json_int(rule, "line") > 0);
  }
}

static tg_context* overridden_context(void) {
  tg_context* made = tg_context_new("threads=3 memory_limit=1M fuse=off");
  assert_ok(tg_context_set(made, "memory_limit=2K"));
  return made;
}

static const char* setting(tg_context* of, const char* name) {
  return json_text(json_find(json_array(describe(of), "settings"), "name", name), "value");
}

TEST(save_settings) {
  tg_context* loaded = ROUND_TRIP(overridden_context());
  assert_string_equal(setting(loaded, "memory_limit"), "2048");
  assert_string_equal(setting(loaded, "fuse"), "off");
  assert_int_equal(tg_counter(loaded, "threads"), 3);
  tg_tensor* large = tg_full(tg_device_get(loaded, NULL), TG_FLOAT32, SHAPE(1000), 1);
  assert_error(tg_realize(&large, 1), TG_ERR_MEMORY, "2048");
}

TEST(a_saved_context_goes_on_with_its_random_stream) {
  assert_ok(tg_seed(context, 5));
  tg_rand(cpu, TG_FLOAT32, SHAPE(3));
  tg_device* loaded = tg_device_get(reloaded(context), NULL);
  assert_same(tg_rand(loaded, TG_FLOAT32, SHAPE(3)), tg_rand(cpu, TG_FLOAT32, SHAPE(3)));
}

TEST(save_target) {
  tg_target* target = ROUND_TRIP(tg_device_target(cpu));
  assert_same_bytes(tg_describe(target, NULL), tg_describe(tg_device_target(cpu), NULL));
  tg_tensor* y = tg_matmul(counting(SHAPE(40, 40)), counting(SHAPE(40, 40)));
  tg_program* kernel = tg_schedule_kernel(tg_schedule_new(&y, 1), 0);
  assert_same_bytes(tg_target_code(target, kernel, NULL), tg_program_code(kernel, NULL));
  assert_same_bytes(tg_target_code(target, kernel, "form=assembly"),
                    tg_program_code(kernel, "form=assembly"));
}

static tg_graph* linear_over_any_batch(void) {
  tg_tensor* x = tg_input_sym(cpu, TG_FLOAT32, TENSORS(tg_variable(cpu, "n", 1, 9, 4), integer(2)));
  return graph_of(x, tg_relu(tg_matmul(part(x, 1, 9), F32(1, -10))));
}

TEST(a_saved_graph_takes_any_size_and_has_a_gradient) {
  tg_graph* graph = ROUND_TRIP(linear_over_any_batch());
  tg_tensor* x = MATRIX(3, 2, 9, 9, 30, 1, 1, 1);
  assert_values(apply(graph, x), 20, 0);
  assert_values(gradient(apply(graph, x), x), 0, 0, 1, -10, 0, 0);
  assert_values(CALL(tg_graph_compile(graph, NULL), MATRIX(2, 2, 9, 9, 15, 1)), 5);
}

static tg_dict* mixed_objects(void) {
  tg_tensor *w = marked(F32(1, 2)), *x = tg_input(cpu, TG_FLOAT32, SHAPE(2));
  tg_dict* inner = DICT({"w", w});
  return DICT({"a", inner}, {"b", inner}, {"w", w}, {"lazy", times(w, 3)},
              {"graph", graph_of(x, tg_mul(x, w))});
}

TEST(objects_saved_together_keep_what_they_share) {
  tg_dict* all = ROUND_TRIP(mixed_objects());
  assert_counter("live_buffers", 1);
  assert_string_equal(tg_dict_name(all, 3), "lazy");
  tg_tensor* w = tg_dict_get(all, "w");
  assert_true(tg_requires_grad(w));
  assert_values(gradient(tg_dict_get(all, "lazy"), w), 3, 3);
  assert_values(gradient(apply(tg_dict_get(all, "graph"), F32(5, 6)), w), 5, 6);
  assert_ok(tg_assign(w, F32(7, 8)));
  assert_values(tg_dict_get(tg_dict_get(all, "a"), "w"), 7, 8);
  assert_ok(tg_dict_set(tg_dict_get(all, "a"), "more", w));
  assert_int_equal(tg_dict_size(tg_dict_get(all, "b")), 2);
}

TEST(save_can_be_inspected) {
  tg_blob* file = SAVED_ALONE(mixed_objects(), NULL);
  // Damage to the data goes unseen, since none is read.
  char* copy = memcpy(scratch(tg_blob_size(file), 1), tg_blob_data(file), tg_blob_size(file));
  copy[tg_blob_size(file) - 1] ^= 1;
  assert_same_bytes(tg_inspect_bytes(copy, tg_blob_size(file), NULL),
                    tg_inspect_bytes(tg_blob_data(file), tg_blob_size(file), NULL));
  const cJSON* objects = objects_in(file);
  assert_int_equal(json_count(objects, "kind", "dict"), 2);
  assert_int_equal(json_count(objects, "kind", "tensor"), 2);
  const cJSON* input = json_array(json_find(objects, "kind", "graph"), "inputs")->child;
  assert_string_equal(json_text(input, "dtype"), "float32");
  assert_int_equal(json_array(input, "shape")->child->valueint, 2);
  assert_counter("kernels_run", 0);
}

TEST(a_gradient_through_lost_history_is_an_error) {
  tg_tensor* w = marked(F32(1, 2));
  tg_tensor* y = sum_all(tg_add(realized(times(w, 3)), w));
  tg_dict* loaded = reloaded(DICT({"y", y}, {"w", w}));
  assert_values(tg_dict_get(loaded, "y"), 12);
  tg_tensor* result = NULL;
  assert_error(tg_gradient(tg_dict_get(loaded, "y"), TENSORS(tg_dict_get(loaded, "w")), &result),
               TG_ERR_ARGUMENT);
}

TEST(every_dtype_and_odd_shape_comes_back) {
  for (size_t i = 0; i < COUNT(all_dtypes); i++) {
    tg_tensor* x = noise(all_dtypes[i], SHAPE(3, 5));
    tg_tensor* cases[] = {x,
                          tg_transpose(x, 0, 1),
                          part(x, 3, 3),
                          tg_expand(part(x, 1, 2), SHAPE(2, 4, 5)),
                          noise(all_dtypes[i], NO_AXES),
                          noise(all_dtypes[i], SHAPE(0, 3))};
    for (size_t k = 0; k < COUNT(cases); k++) assert_same(reloaded(cases[k]), cases[k]);
  }
  assert_counter("kernels_run", 0);
}

TEST(numbers_stay_weak_and_sizes_stay_sizes) {
  assert_values(tg_mul(reloaded(number(0.1)), F64(1)), 0.1);
  assert_dtype(tg_add(reloaded(integer(3)), VECTOR(TG_INT8, 1)), TG_INT8);
  tg_tensor* size = reloaded(tg_add(tg_variable(cpu, "v", 1, 5, 2), integer(1)));
  assert_values(tg_full_sym(cpu, TG_FLOAT32, &size, 1, 7), 7, 7, 7);
}

TEST(wrapped_memory_is_saved_by_value) {
  uint8_t bools[] = {0, 2, 1, 255};
  tg_tensor* loaded = reloaded(
      tg_wrap(cpu, TG_BOOL, (int64_t[]){2}, (int64_t[]){-2}, 1, bools + 3, NULL, NULL, NULL));
  bools[1] = 0;
  assert_values(tg_cast(loaded, TG_INT32), 1, 1);
}

TEST(one_device_moves_and_several_keep_their_names) {
  tg_device *second = tg_device_get(context, "CPU:1"), *third = tg_device_get(context, "CPU:2");
  tg_blob* file = bytes_saved(tg_neg(F32(1)), NULL);
  tg_tensor* x = tg_load_bytes(second, tg_blob_data(file), tg_blob_size(file), NULL);
  assert_string_equal(tg_device_name(tg_device_of(x)), "CPU:1");
  tg_tensor* y = reloaded(tg_to(x, third));
  assert_string_equal(tg_device_name(tg_device_of(y)), "CPU:2");
  assert_values(y, -1);
}

TEST(the_same_object_gives_the_same_bytes) {
  tg_blob* file = SAVED_ALONE(mixed_objects(), NULL);
  if (!file_to_continue()) continue_in_another_process(file, true);
  tg_dict* loaded = file_to_continue() ? tg_load(cpu, file_to_continue(), NULL) : mixed_objects();
  assert_same_bytes(bytes_saved(loaded, NULL), file);
}

TEST(what_cannot_be_saved_says_why) {
  tg_tensor* x = F32(1);
  assert_fails(tg_save_bytes(NULL, NULL), TG_ERR_ARGUMENT);
  assert_fails(tg_save_bytes(x, "zip=1"), TG_ERR_ARGUMENT, "native");
  assert_fails(tg_save_bytes(x, "out_of_band=1"), TG_ERR_ARGUMENT, "tg_save_stream");
  assert_fails(tg_save_bytes(DICT({"token", tg_token_new()}), NULL), TG_ERR_ARGUMENT, "a token");
  assert_fails(tg_save_bytes(cpu, NULL), TG_ERR_ARGUMENT, "tg_device_target");
  assert_fails(tg_save_bytes(tg_add(x, tg_input(cpu, TG_FLOAT32, SHAPE(1))), NULL), TG_ERR_ARGUMENT,
               "placeholder");
  void* nested = x;
  for (int depth = 0; depth < 64; depth++) nested = DICT({"inner", nested});
  assert_string_equal(tg_kind_of(reloaded(nested)), "dict");
  assert_fails(tg_save_bytes(DICT({"inner", nested}), NULL), TG_ERR_UNSUPPORTED, "64 deep");
  use_context(NULL);
  assert_fails(tg_save_bytes(DICT({"a", x}, {"b", F32(1)}), NULL), TG_ERR_DEVICE, "contexts");
}

TEST(tensors_computed_from_each_other_save_as_plain_data) {
  enum { count = 500, bytes_each = 200 };
  tg_dict* steps = tg_dict_new();
  tg_tensor* x = F32(0);
  for (int i = 0; i < count; i++) {
    x = realized(plus(x, 1));
    assert_ok(tg_dict_set(steps, text("%d", i), x));
  }
  tg_blob* first = tg_save_bytes(steps, NULL);
  assert_between(tg_blob_size(first), 4 * count, bytes_each * count);
  assert_values(plus(x, 1), count + 1);
  tg_blob* second = tg_save_bytes(steps, NULL);
  assert_int_equal(tg_blob_size(second), tg_blob_size(first));
  assert_memory_equal(tg_blob_data(second), tg_blob_data(first), tg_blob_size(first));
}

TEST(a_bool_tensor_leaves_the_bytes_that_it_shares_alone) {
  static uint8_t memory[] = {0, 1, 2, 200};
  const int64_t size = sizeof memory;
  tg_tensor* mask = tg_wrap(cpu, TG_BOOL, &size, NULL, 1, memory, NULL, NULL, NULL);
  tg_tensor* bytes = tg_wrap(cpu, TG_UINT8, &size, NULL, 1, memory, NULL, NULL, NULL);
  tg_blob* file = tg_save_bytes(DICT({"mask", mask}, {"bytes", bytes}), NULL);
  tg_dict* loaded = tg_load_bytes(cpu, tg_blob_data(file), tg_blob_size(file), NULL);
  assert_values(tg_dict_get(loaded, "mask"), 0, 1, 1, 1);
  assert_values(tg_dict_get(loaded, "bytes"), 0, 1, 2, 200);
}

int main(void) { return run_all_tests(); }
