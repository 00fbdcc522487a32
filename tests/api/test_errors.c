// Every function refuses NULL and a handle of the wrong kind, and passes an error handle on.
#include "support/testing.h"

// What stands in for a good handle, and the error that it must cause.
static void* bad;
static tg_code code;
static const char* words;

#define REFUSES(call) assert_error(call, code, words)
#define FAILS(call) assert_fails(call, code, words)

static void check_makers(void) {
  static float data[1];
  tg_tensor* n = integer(1);
  FAILS(tg_from_data(bad, TG_FLOAT32, SHAPE(1), data, sizeof data));
  FAILS(tg_wrap(bad, TG_FLOAT32, (int64_t[]){1}, NULL, 1, data, NULL, NULL, NULL));
  FAILS(tg_full(bad, TG_FLOAT32, SHAPE(1), 0));
  FAILS(tg_eye(bad, TG_FLOAT32, 1, 1));
  FAILS(tg_arange(bad, TG_INT32, 0, 1, 1));
  FAILS(tg_scalar(bad, 1));
  FAILS(tg_scalar_int(bad, 1));
  FAILS(tg_uniform(bad, TG_FLOAT32, SHAPE(1), 0, 1));
  FAILS(tg_randint(bad, TG_INT32, SHAPE(1), 0, 1));
  FAILS(tg_variable(bad, "n", 0, 1, 1));
  tg_tensor* (*const makers[])(tg_device*, tg_dtype, const int64_t*, size_t) = {tg_empty, tg_rand,
                                                                                tg_randn, tg_input};
  for (size_t i = 0; i < COUNT(makers); i++) FAILS(makers[i](bad, TG_FLOAT32, SHAPE(1)));

  for (int in_shape = 0; in_shape < 2; in_shape++) {
    tg_device* device = in_shape ? cpu : bad;
    tg_tensor* size = in_shape ? bad : n;
    FAILS(tg_empty_sym(device, TG_FLOAT32, &size, 1));
    FAILS(tg_full_sym(device, TG_FLOAT32, &size, 1, 0));
    FAILS(tg_eye_sym(device, TG_FLOAT32, n, size));
    FAILS(tg_arange_sym(device, TG_INT32, n, size, 1));
    FAILS(tg_rand_sym(device, TG_FLOAT32, &size, 1));
    FAILS(tg_uniform_sym(device, TG_FLOAT32, &size, 1, 0, 1));
    FAILS(tg_randn_sym(device, TG_FLOAT32, &size, 1));
    FAILS(tg_randint_sym(device, TG_INT32, &size, 1, 0, 1));
    FAILS(tg_input_sym(device, TG_FLOAT32, &size, 1));
  }
}

static void check_arithmetic(void) {
  tg_tensor* x = counting(SHAPE(1, 1, 1));
  tg_tensor* (*const unary[])(tg_tensor*) = {tg_neg,        tg_exp,   tg_log,    tg_sqrt, tg_relu,
                                             tg_contiguous, tg_clone, tg_detach, tg_grad};
  for (size_t i = 0; i < COUNT(unary); i++) FAILS(unary[i](bad));
  tg_tensor* (*const binary[])(tg_tensor*, tg_tensor*) = {
      tg_add, tg_sub, tg_mul, tg_div, tg_floor_div, tg_maximum, tg_minimum,
      tg_eq,  tg_ne,  tg_lt,  tg_le,  tg_gt,        tg_ge,      tg_matmul};
  for (size_t i = 0; i < COUNT(binary); i++) {
    FAILS(binary[i](bad, x));
    FAILS(binary[i](x, bad));
  }
  tg_tensor* (*const reductions[])(tg_tensor*, const int64_t*, size_t, bool) = {tg_sum, tg_mean,
                                                                                tg_max, tg_min};
  for (size_t i = 0; i < COUNT(reductions); i++) FAILS(reductions[i](bad, ALL_AXES, false));
  FAILS(tg_where(bad, x, x));
  FAILS(tg_where(BOOLS(1), bad, x));
  FAILS(tg_where(BOOLS(1), x, bad));
  FAILS(tg_cast(bad, TG_INT32));
  FAILS(tg_argmax(bad, 0, false));
  FAILS(tg_softmax(bad, 0));
  FAILS(tg_log_softmax(bad, 0));
  FAILS(tg_linear(bad, x, NULL));
  FAILS(tg_linear(x, bad, NULL));
  FAILS(tg_conv2d(bad, x, NULL, NULL));
  FAILS(tg_conv2d(x, bad, NULL, NULL));
  FAILS(tg_max_pool2d(bad, SHAPE(1), NULL));
  FAILS(tg_cross_entropy(bad, x, NULL));
  FAILS(tg_cross_entropy(x, bad, NULL));
}

static void check_movement(void) {
  tg_tensor *x = F32(1), *n = integer(1);
  FAILS(tg_reshape(bad, SHAPE(1)));
  FAILS(tg_flatten(bad, 0, 0));
  FAILS(tg_permute(bad, AXES(0)));
  FAILS(tg_transpose(bad, 0, 0));
  FAILS(tg_expand(bad, SHAPE(1)));
  FAILS(tg_slice(bad, 0, 0, 1, 1));
  FAILS(tg_pad(bad, INTS(1, 1), 0, NULL));
  FAILS(tg_cat(TENSORS(x, bad), 0));
  FAILS(tg_gather(bad, 0, I32(0)));
  FAILS(tg_gather(x, 0, bad));
  FAILS(tg_to(bad, cpu));
  FAILS(tg_to(x, bad));
  FAILS(tg_variables(bad));
  FAILS(tg_dim_sym(bad, 0));
  for (int in_shape = 0; in_shape < 2; in_shape++) {
    tg_tensor *data = in_shape ? x : bad, *size = in_shape ? bad : n;
    FAILS(tg_reshape_sym(data, &size, 1));
    FAILS(tg_expand_sym(data, &size, 1));
    FAILS(tg_slice_sym(data, 0, size, n, 1));
    FAILS(tg_slice_sym(data, 0, n, size, 1));
    FAILS(tg_pad_sym(data, TENSORS(n, size), 0, NULL));
  }
}

static void check_tensor_calls(void) {
  tg_tensor *x = F32(1), *result;
  double value;
  void* pointer;
  FAILS(tg_device_of(bad));
  REFUSES(tg_mark_changed(bad));
  REFUSES(tg_data_pointer(bad, &pointer));
  REFUSES(tg_realize(TENSORS(x, bad)));
  REFUSES(tg_realize_cancellable(TENSORS(bad), NULL));
  REFUSES(tg_read(bad, &value, sizeof value));
  REFUSES(tg_item(bad, &value));
  REFUSES(tg_assign(bad, x));
  REFUSES(tg_assign(x, bad));
  REFUSES(tg_set_requires_grad(bad, true));
  REFUSES(tg_gradient(bad, &x, 1, &result));
  REFUSES(tg_gradient(x, TENSORS(bad), &result));
  REFUSES(tg_backward(bad));
  REFUSES(tg_set_grad(bad, x));
  FAILS(tg_sgd(TENSORS(x, bad), 0.1, NULL));
  FAILS(tg_adam(TENSORS(bad), 0.1, NULL));
  REFUSES(tg_optimizer_zero_grad(bad));
  REFUSES(tg_optimizer_step(bad));
  FAILS(tg_optimizer_learning_rate(bad));
  assert_values(x, 1);
}

DICT_FUNCTION(negate) { return tg_dict_set(out, "y", tg_neg(tg_dict_get(in, "x"))); }

static void check_contexts_and_jits(void) {
  REFUSES(tg_context_set(bad, NULL));
  REFUSES(tg_context_set_log(bad, NULL, NULL, NULL));
  REFUSES(tg_context_trim(bad));
  REFUSES(tg_seed(bad, 1));
  FAILS(tg_device_get(bad, NULL));
  REFUSES(tg_token_cancel(bad));
  REFUSES(tg_pause_capture(bad, true));

  tg_tensor *x = F32(1), *result;
  FAILS(tg_jit_new(bad, sum_input, NULL, NULL, NULL));
  FAILS(tg_jit_new_dict(bad, negate, NULL, NULL, NULL));
  REFUSES(tg_jit_set_dynamic(bad, 0, 0, "n", 1, 2));
  REFUSES(tg_jit_call(bad, &x, 1, &result, 1));
  REFUSES(CALL_ERROR(jit_of(sum_input, NULL, NULL), bad));
  REFUSES(tg_jit_call_cancellable(bad, &x, 1, &result, 1, NULL));
  FAILS(tg_jit_call_dict(bad, tg_dict_new(), NULL));
  FAILS(tg_jit_call_dict(tg_jit_new_dict(context, negate, NULL, NULL, NULL), bad, NULL));
  REFUSES(tg_jit_reset(bad));
  FAILS(tg_jit_plan(bad));
  assert_int_equal(function_calls, 0);
}

static void check_other_objects(void) {
  tg_tensor* x = tg_input(cpu, TG_FLOAT32, SHAPE(1));
  tg_dict *inputs = DICT({"x", x}), *outputs = DICT({"y", tg_neg(x)});
  tg_graph* graph = tg_graph_new(inputs, outputs);
  REFUSES(tg_dict_set(bad, "x", x));
  FAILS(tg_dict_get(bad, "x"));
  FAILS(tg_graph_new(bad, outputs));
  FAILS(tg_graph_new(inputs, bad));
  FAILS(tg_graph_apply(bad, inputs));
  FAILS(tg_graph_apply(graph, bad));
  FAILS(tg_graph_compile(bad, NULL));
  FAILS(tg_graph_rewrite(bad, tg_rules_new()));
  FAILS(tg_graph_rewrite(graph, bad));
  REFUSES(tg_rules_add(bad, "neg(neg(x))", "x", NULL));
  FAILS(tg_schedule_new(TENSORS(bad)));
  REFUSES(tg_schedule_run(bad));
  FAILS(tg_schedule_kernel(bad, 0));
  FAILS(tg_program_code(bad, NULL));
  FAILS(tg_describe(bad, NULL));
  FAILS(tg_export_graph(bad, NULL));
}

static void check_queries(void) {
  assert_true(tg_ndim(bad) == -1 && tg_dim(bad, 0) == -1 && tg_numel(bad) == -1);
  assert_int_equal(tg_dtype_of(bad), TG_NO_DTYPE);
  assert_false(tg_is_realized(bad) || tg_is_contiguous(bad));
  assert_false(tg_requires_grad(bad) || tg_has_grad(bad));
  assert_true(tg_counter(bad, "threads") == -1 && tg_dict_size(bad) == -1);
  assert_true(tg_jit_kernel_count(bad) == -1 && tg_schedule_kernel_count(bad) == -1);
  assert_null(tg_device_name(bad));
  assert_null(tg_dict_name(bad, 0));
  assert_null(tg_program_name(bad));
}

// The places that may hold NULL.
static void check_optional_handles(void) {
  tg_tensor *x = counting(SHAPE(1, 1, 1)), *result;
  FAILS(tg_linear(x, x, bad));
  FAILS(tg_conv2d(x, x, bad, NULL));
  REFUSES(tg_set_grad(x, bad));
  REFUSES(tg_realize_cancellable(&x, 1, bad));
  REFUSES(tg_jit_call_cancellable(jit_of(sum_input, NULL, NULL), &x, 1, &result, 1, bad));
}

static void check_every_function(void* handle, tg_code expected, const char* message) {
  bad = handle;
  code = expected;
  words = message;
  check_makers();
  check_arithmetic();
  check_movement();
  check_tensor_calls();
  check_contexts_and_jits();
  check_other_objects();
  check_queries();
  if (handle) check_optional_handles();
  bad = NULL;
}

TEST(every_function_refuses_null) {
  check_every_function(NULL, TG_ERR_ARGUMENT, "NULL");
  assert_error(tg_check(NULL), TG_ERR_ARGUMENT);
  assert_error(tg_dict_set(tg_dict_new(), "x", NULL), TG_ERR_ARGUMENT);
  assert_null(tg_blob_data(NULL));
  assert_null(tg_retain(NULL));
  tg_release(NULL);
}

TEST(every_function_refuses_a_handle_of_the_wrong_kind) {
  // Only two functions take a blob.
  check_every_function(tg_describe(F32(1), NULL), TG_ERR_ARGUMENT, "blob");
  assert_null(tg_blob_data((tg_blob*)cpu));
  assert_int_equal(tg_blob_size((tg_blob*)cpu), 0);
}

TEST(every_function_passes_an_error_handle_on) {
  tg_tensor* failed = tg_reshape(F32(1, 2), SHAPE(3));
  assert_fails(failed, TG_ERR_SHAPE);
  const char* message = tg_error_message(tg_check(failed));
  check_every_function(failed, TG_ERR_SHAPE, message);
  assert_error(tg_dict_set(tg_dict_new(), "x", failed), TG_ERR_SHAPE, message);
  assert_null(tg_blob_data(tg_describe(failed, NULL)));
  assert_int_equal(tg_blob_size(tg_describe(failed, NULL)), 0);
}

TEST(the_first_error_reaches_the_end_of_a_model_unchanged) {
  tg_context* broken = tg_context_new("threads=0");
  tg_tensor* x = tg_full(tg_device_get(broken, NULL), TG_FLOAT32, SHAPE(2), 1);
  double value = 7;
  tg_error* error = tg_item(sum_all(tg_relu(tg_matmul(x, F32(1, 2, 3)))), &value);
  assert_error(error, TG_ERR_ARGUMENT, "threads");
  assert_string_equal(tg_error_message(error), tg_error_message(tg_check(broken)));
  assert_true(value == 7);
}

TEST(null_pointers_and_names_are_refused) {
  tg_tensor *x = F32(1), *result;
  tg_jit* jit = jit_of(sum_input, NULL, NULL);
  bad = NULL;
  code = TG_ERR_ARGUMENT;
  words = "NULL";
  REFUSES(tg_read(x, NULL, 4));
  REFUSES(tg_item(x, NULL));
  REFUSES(tg_data_pointer(x, NULL));
  REFUSES(tg_realize(NULL, 1));
  REFUSES(tg_gradient(x, NULL, 1, &result));
  REFUSES(tg_gradient(x, &x, 1, NULL));
  REFUSES(tg_jit_call(jit, NULL, 1, &result, 1));
  REFUSES(tg_jit_call(jit, &x, 1, NULL, 1));
  REFUSES(tg_jit_set_dynamic(jit, 0, 0, NULL, 1, 2));
  REFUSES(tg_dict_set(tg_dict_new(), NULL, x));
  REFUSES(tg_rules_add(tg_rules_new(), NULL, "x", NULL));
  REFUSES(tg_rules_add(tg_rules_new(), "neg(x)", NULL, NULL));
  FAILS(tg_dict_get(tg_dict_new(), NULL));
  FAILS(tg_variable(cpu, NULL, 0, 1, 1));
  FAILS(tg_reshape(x, NULL, 1));
  FAILS(tg_permute(x, NULL, 1));
  FAILS(tg_pad(x, NULL, 2, 0, NULL));
  FAILS(tg_cat(NULL, 1, 0));
  FAILS(tg_max_pool2d(x, NULL, 1, NULL));
  FAILS(tg_jit_new(context, NULL, NULL, NULL, NULL));
  FAILS(tg_jit_new_dict(context, NULL, NULL, NULL, NULL));
  assert_true(tg_counter(context, NULL) == -1);
}

TEST(an_unknown_option_is_refused_wherever_options_are_taken) {
  static float data[1];
  tg_tensor* x = counting(SHAPE(1, 1, 1));
  tg_tensor* y = tg_neg(x);
  tg_tensor* input = tg_input(cpu, TG_FLOAT32, SHAPE(1));
  const char* options = "colour=blue";
  code = TG_ERR_ARGUMENT;
  words = "colour";
  FAILS(tg_context_new(options));
  REFUSES(tg_context_set(context, options));
  FAILS(tg_wrap(cpu, TG_FLOAT32, (int64_t[]){1}, NULL, 1, data, NULL, NULL, options));
  FAILS(tg_pad(x, INTS(1, 1), 0, options));
  FAILS(tg_pad_sym(x, TENSORS(integer(1), integer(1)), 0, options));
  FAILS(tg_conv2d(x, x, NULL, options));
  FAILS(tg_max_pool2d(x, SHAPE(1), options));
  FAILS(tg_cross_entropy(x, x, options));
  FAILS(tg_sgd(&x, 1, 0.1, options));
  FAILS(tg_adam(&x, 1, 0.1, options));
  FAILS(tg_jit_new(context, sum_input, NULL, NULL, options));
  FAILS(tg_jit_new_dict(context, negate, NULL, NULL, options));
  FAILS(tg_graph_compile(tg_graph_new(DICT({"x", input}), DICT({"y", tg_neg(input)})), options));
  REFUSES(tg_rules_add(tg_rules_new(), "neg(neg(x))", "x", options));
  FAILS(tg_program_code(tg_schedule_kernel(tg_schedule_new(&y, 1), 0), options));
  FAILS(tg_describe(x, options));
  FAILS(tg_export_graph(x, options));
}

TEST(a_bad_option_value_is_refused_with_what_would_be_valid) {
  assert_fails(tg_context_new("thread=2"), TG_ERR_ARGUMENT, "threads", "memory_limit", "interpret");
  assert_fails(tg_context_new("threads=1025"), TG_ERR_ARGUMENT, "threads", "1024");
  assert_fails(tg_context_new("fuse=maybe"), TG_ERR_ARGUMENT, "maybe", "on", "off");
  static const char* const wrong[] = {"threads",
                                      "threads=",
                                      "=2",
                                      "threads=2x",
                                      "threads=1.5",
                                      "memory_limit=-1",
                                      "memory_limit=1T",
                                      "memory_limit=99999999999999G"};
  for (size_t i = 0; i < COUNT(wrong); i++) {
    begin_case("%s", wrong[i]);
    assert_fails(tg_context_new(wrong[i]), TG_ERR_ARGUMENT);
  }
  end_case();
  assert_error(tg_context_set(context, "threads=2"), TG_ERR_ARGUMENT, "threads", "debug");
  assert_fails(tg_jit_new(context, sum_input, NULL, NULL, "warmup=-1"), TG_ERR_ARGUMENT, "warmup");
  assert_good(tg_context_new(""));
}

TEST(reading_needs_the_exact_size) {
  tg_tensor* x = F32(1, 2);
  float out[3] = {7, 7, 7};
  double value;
  assert_error(tg_read(x, out, 4), TG_ERR_SHAPE, "read", "4", "8");
  assert_error(tg_read(x, out, 12), TG_ERR_SHAPE);
  assert_true(out[0] == 7);
  assert_error(tg_item(x, &value), TG_ERR_SHAPE, "item");
  assert_error(tg_item(part(x, 0, 0), &value), TG_ERR_SHAPE);
  assert_true(item(VECTOR(TG_UINT64, 0x1p63)) == 0x1p63 && item(BOOLS(1)) == 1);
  assert_true(tg_dim(x, 1) == -1 && tg_dim(x, -2) == -1);
}

TEST(an_error_keeps_its_code_and_a_copy_of_its_message) {
  char message[] = "disk full";
  tg_error* error = tg_error_new(TG_ERR_IO, message);
  message[0] = 'X';
  assert_int_equal(tg_error_code(error), TG_ERR_IO);
  assert_string_equal(tg_error_message(error), "disk full");
  assert_error(tg_check(error), TG_ERR_IO, "disk full");
  assert_int_equal(tg_error_code(NULL), TG_OK);
  assert_string_equal(tg_error_message(NULL), "");
}

TEST(an_index_out_of_range_is_told_from_the_other_checks) {
  tg_tensor* rows = tg_embedding(I32(1, 7), counting(SHAPE(7, 2)));
  assert_error(tg_realize(&rows, 1), TG_ERR_ARGUMENT, "out of range for an axis of size 7");
  tg_tensor* loss = tg_cross_entropy(counting(SHAPE(1, 3)), I32(3), NULL);
  assert_error(tg_realize(&loss, 1), TG_ERR_ARGUMENT, "label");
}

int main(void) { return run_all_tests(); }
