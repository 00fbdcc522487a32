// Sizes that change without compiling.
#include "support/testing.h"

static tg_tensor* first(tg_tensor* x, tg_tensor* count) {
  return tg_slice_sym(x, 0, integer(0), count, 1);
}

TEST(a_variable_is_an_integer_scalar) {
  tg_tensor* n = tg_variable(cpu, "n", -5, 9, 7);
  assert_rank_zero(n);
  assert_values(tg_mul(F32(0.5, 2), n), 3.5, 14);
  tg_tensor* size =
      tg_maximum(tg_floor_div(tg_sub(tg_mul(n, integer(3)), integer(2)), integer(4)), integer(1));
  assert_values(size, 4);
  assert_values(tg_dict_get(tg_variables(size), "n"), 7);
  assert_values(tg_full_sym(cpu, TG_FLOAT32, &size, 1, 6), 6, 6, 6, 6);
}

TEST(each_sym_function_matches_its_twin_and_compiles_once) {
  tg_tensor *x = counting(SHAPE(9, 2)), *zero = integer(0), *two = integer(2);
  Place symbolic = {context, cpu}, fixed = use_context("interpret=on");
  tg_tensor* y = counting(SHAPE(9, 2));
  int64_t compiled = 0;
  for (int64_t size = 5; size < 5 + 9; size++) {
    int64_t k = size % 9;
    use_place(symbolic);
    tg_tensor* n = tg_variable(cpu, "n", 0, 8, k);
    tg_tensor* results[12] = {tg_full_sym(cpu, TG_INT32, TENSORS(n, two), 3),
                              tg_eye_sym(cpu, TG_FLOAT32, two, n),
                              tg_arange_sym(cpu, TG_INT32, n, tg_mul(n, integer(3)), 3),
                              tg_reshape_sym(first(x, n), TENSORS(two, n)),
                              tg_expand_sym(part(x, 1, 2), TENSORS(n, two)),
                              tg_slice_sym(x, 0, n, integer(9), 2),
                              tg_slice_sym(x, 0, n, zero, -1),
                              tg_pad_sym(part(x, 1, 2), TENSORS(n, two), -1, NULL)};
    results[8] = tg_rand_sym(cpu, TG_FLOAT32, TENSORS(two, n));
    results[9] = tg_uniform_sym(cpu, TG_FLOAT32, TENSORS(n), 3, 5);
    results[10] = tg_randn_sym(cpu, TG_FLOAT32, TENSORS(n));
    results[11] = tg_randint_sym(cpu, TG_INT32, TENSORS(n), 3, 50);
    assert_shape(tg_empty_sym(cpu, TG_FLOAT32, TENSORS(n, two)), k, 2);

    use_place(fixed);
    tg_tensor* twins[12] = {tg_full(cpu, TG_INT32, SHAPE(k, 2), 3),
                            tg_eye(cpu, TG_FLOAT32, 2, k),
                            tg_arange(cpu, TG_INT32, k, 3 * k, 3),
                            tg_reshape(part(y, 0, k), SHAPE(2, k)),
                            tg_expand(part(y, 1, 2), SHAPE(k, 2)),
                            tg_slice(y, 0, k, 9, 2),
                            tg_slice(y, 0, k, 0, -1),
                            tg_pad(part(y, 1, 2), INTS(k, 2), -1, NULL)};
    twins[8] = tg_rand(cpu, TG_FLOAT32, SHAPE(2, k));
    twins[9] = tg_uniform(cpu, TG_FLOAT32, SHAPE(k), 3, 5);
    twins[10] = tg_randn(cpu, TG_FLOAT32, SHAPE(k));
    twins[11] = tg_randint(cpu, TG_INT32, SHAPE(k), 3, 50);
    for (size_t i = 0; i < COUNT(results); i++) {
      begin_case("function %zu with n = %d", i, (int)k);
      assert_close(results[i], twins[i], 1e-5);
    }
    if (size == 5) compiled = tg_counter(symbolic.context, "kernels_compiled");
  }
  end_case();
  assert_int_equal(tg_counter(symbolic.context, "kernels_compiled"), compiled);
}

TEST(sizes_match_only_if_they_are_equal_for_every_value) {
  tg_tensor* x = counting(SHAPE(20));
  tg_tensor *n = tg_variable(cpu, "n", 1, 9, 3), *m = tg_variable(cpu, "m", 1, 9, 3);
  assert_values(tg_add(first(x, n), first(x, tg_variable(cpu, "n", 1, 9, 3))), 0, 2, 4);
  assert_values(tg_add(first(x, n), tg_slice_sym(x, 0, m, tg_add(n, m), 1)), 3, 5, 7);
  assert_values(tg_sub(first(x, tg_add(n, n)), first(x, tg_mul(n, integer(2)))), 0, 0, 0, 0, 0, 0);
  assert_fails(tg_add(first(x, n), first(x, m)), TG_ERR_SHAPE, "add");
  assert_fails(tg_add(first(x, n), part(x, 0, 3)), TG_ERR_SHAPE);
  assert_fails(tg_add(first(x, n), first(x, tg_variable(cpu, "n", 1, 9, 4))), TG_ERR_SHAPE);
}

TEST(variables_and_sizes_are_checked) {
  tg_tensor *x = counting(SHAPE(9)), *either_sign = tg_variable(cpu, "n", -2, 2, 1);
  assert_fails(tg_variable(cpu, "length", 1, 9, 10), TG_ERR_ARGUMENT, "length", "10", "9");
  assert_fails(tg_variable(cpu, "n", 1, 9, 0), TG_ERR_ARGUMENT);
  assert_fails(tg_variable(cpu, "n", 9, 1, 5), TG_ERR_ARGUMENT);
  assert_non_null(tg_check(first(x, either_sign)));
  assert_fails(tg_full_sym(cpu, TG_FLOAT32, &either_sign, 1, 0), TG_ERR_SHAPE);
  assert_fails(first(x, tensor_of(TG_INT32, NO_AXES, VALUES(3))), TG_ERR_ARGUMENT, "size");
  assert_non_null(tg_check(first(x, number(3))));
  assert_fails(tg_dim_sym(x, 1), TG_ERR_SHAPE);
}

JIT_FUNCTION(classify) {
  tg_tensor* logits = tg_matmul(tg_relu(in[0]), user);
  out[0] = tg_softmax(logits, 0);
  out[1] = tg_mean(tg_mul(logits, logits), ALL_AXES, false);
  out[2] = tg_argmax(in[0], 0, false);
  return tg_gradient(out[1], TENSORS(user, in[0]), out + 3);
}

TEST(two_hundred_lengths_compile_nothing_after_the_capture) {
  enum { outputs = 5 };
  Place replayed = {context, cpu};
  tg_tensor* weight = noise(TG_FLOAT32, SHAPE(5, 3));
  tg_jit* jit = jit_of(classify, weight, NULL);
  assert_ok(tg_jit_set_dynamic(jit, 0, 0, "batch", 1, 200));
  Place plain = use_context("interpret=on jit=off");
  tg_jit* reference = jit_of(classify, tensor_like(weight, values_of(weight)), NULL);

  int64_t compiled = 0;
  for (int i = 0; i < 202; i++) {
    // This visits every length from 1 to 200 after the first two calls, in no simple order.
    int length = (i * 77 + 16) % 200 + 1;
    begin_case("length %d", length);
    SCOPED {
      tg_tensor *got[outputs], *expected[outputs];
      use_place(plain);
      tg_tensor* x = noise(TG_FLOAT32, SHAPE(length, 5));
      assert_ok(tg_jit_call(reference, &x, 1, expected, outputs));
      use_place(replayed);
      x = tensor_like(x, values_of(x));
      assert_ok(tg_jit_call(jit, &x, 1, got, outputs));
      for (int k = 0; k < outputs; k++) assert_close(got[k], expected[k], 1e-5);
      assert_int_equal(tg_dim(got[0], 0), length);
    }
    if (i == 1) compiled = counter("kernels_compiled");
  }
  end_case();
  assert_counter("kernels_compiled", compiled);
  assert_int_equal(function_calls, 202 + 2);
}

JIT_FUNCTION(convolve_and_pool) {
  tg_tensor* features = tg_relu(tg_conv2d(in[0], user, NULL, "padding=1 stride=2"));
  out[0] = tg_max_pool2d(features, SHAPE(2), NULL);
  return tg_gradient(sum_all(tg_mul(out[0], out[0])), TENSORS(user, in[0]), out + 1);
}

TEST(a_convolution_takes_a_dynamic_batch_and_length) {
  tg_tensor* weight = noise(TG_FLOAT32, SHAPE(17, 2, 3));
  tg_jit* jit = jit_of(convolve_and_pool, weight, "warmup=0");
  assert_ok(tg_jit_set_dynamic(jit, 0, 0, "batch", 1, 8));
  assert_ok(tg_jit_set_dynamic(jit, 0, -1, "length", 4, 64));
  Place replayed = {context, cpu}, plain = use_context("interpret=on jit=off");
  tg_jit* reference = jit_of(convolve_and_pool, tensor_like(weight, values_of(weight)), NULL);
  static const int64_t sizes[][2] = {{3, 17}, {1, 4}, {8, 64}, {2, 5}, {7, 38}};
  for (size_t i = 0; i < COUNT(sizes); i++) {
    tg_tensor *got[3], *expected[3];
    use_place(plain);
    tg_tensor* x = noise(TG_FLOAT32, SHAPE(sizes[i][0], 2, sizes[i][1]));
    assert_ok(tg_jit_call(reference, &x, 1, expected, 3));
    use_place(replayed);
    assert_ok(tg_jit_call(jit, TENSORS(tensor_like(x, values_of(x))), got, 3));
    for (int k = 0; k < 3; k++) assert_close(got[k], expected[k], 1e-4);
  }
  assert_int_equal(function_calls, COUNT(sizes) + 1);
}

JIT_FUNCTION(scale_by_length) {
  *(int64_t*)user = tg_dim(in[0], 0);
  out[0] = tg_mul(in[0], tg_dim_sym(in[0], 0));
  return NULL;
}

TEST(a_dynamic_size_cannot_be_frozen_as_a_number) {
  static int64_t seen;
  tg_jit* jit = jit_of(scale_by_length, &seen, NULL);
  assert_ok(tg_jit_set_dynamic(jit, 0, 0, "n", 0, 20));
  for (int n = 3; n < 20; n += 4) assert_all(CALL(jit, filled(SHAPE(n), 2)), 2 * n);
  assert_shape(CALL(jit, filled(SHAPE(0), 2)), 0);
  assert_true(seen == -2);
  assert_fails(tg_full(cpu, TG_FLOAT32, &seen, 1, 0), TG_ERR_SHAPE);
  assert_fails(tg_reshape(F32(1, 2), &seen, 1), TG_ERR_SHAPE);
}

TEST(a_dynamic_size_must_be_in_range_and_agree_with_its_namesakes) {
  tg_jit* jit = jit_of(add_inputs, NULL, NULL);
  assert_error(tg_jit_set_dynamic(jit, 0, 0, "length", 5, 2), TG_ERR_ARGUMENT);
  for (size_t i = 0; i < 2; i++) assert_ok(tg_jit_set_dynamic(jit, i, 0, "length", 2, 4));
  for (int i = 0; i < 3; i++) {
    assert_values(CALL(jit, F32(1, 2), F32(i, i)), i + 1, i + 2);
    assert_error(CALL_ERROR(jit, F32(1), F32(1)), TG_ERR_JIT, "length");
    assert_error(CALL_ERROR(jit, counting(SHAPE(5)), counting(SHAPE(5))), TG_ERR_JIT, "5", "4");
    assert_error(CALL_ERROR(jit, F32(1, 2), F32(1, 2, 3)), TG_ERR_JIT, "length");
  }
  assert_values(CALL(jit, F32(1, 2, 3, 4), F32(1, 1, 1, 1)), 2, 3, 4, 5);
  assert_non_null(tg_jit_set_dynamic(jit, 0, 0, "length", 1, 9));
}

TEST(a_variable_in_an_arguments_shape_may_change) {
  tg_tensor* x = counting(SHAPE(40));
  tg_jit* jit = jit_of(sum_input, NULL, NULL);
  for (int n = 1; n <= 40; n++) {
    assert_values(CALL(jit, first(x, tg_variable(cpu, "n", 1, 40, n))), n * (n - 1) / 2.0);
  }
  assert_int_equal(function_calls, 2);
  assert_error(CALL_ERROR(jit, first(counting(SHAPE(50)), tg_variable(cpu, "n", 1, 50, 45))),
               TG_ERR_JIT);
}

// Stores a row at a position, and sums the rows up to it.
JIT_FUNCTION(attend) {
  tg_tensor *position = in[0], *end = tg_add(position, integer(1));
  TRY(tg_assign(tg_slice_sym(user, 0, position, end, 1), in[1]));
  out[0] = tg_sum(first(user, end), AXES(0), false);
  return NULL;
}

TEST(a_kv_cache_is_updated_in_place) {
  enum { rows = 4096, width = 64, bytes = rows * width * 4 };
  tg_tensor* cache = filled(SHAPE(rows, width), -1);
  // On a GPU, which shows no address, the peak tells.
  void* place = strcmp(test_device(), "CPU") ? NULL : pointer_of(cache);
  tg_jit* jit = jit_of(attend, cache, NULL);
  int64_t compiled = 0;
  for (int i = 0; i < 50; i++) {
    SCOPED {
      tg_tensor* position = tg_variable(cpu, "position", 0, rows - 1, i);
      assert_all(CALL(jit, position, filled(SHAPE(width), i)), i * (i + 1) / 2.0);
    }
    if (place) assert_ptr_equal(pointer_of(cache), place);
    if (i == 1) compiled = counter("kernels_compiled");
  }
  assert_counter("kernels_compiled", compiled);
  assert_between(counter("peak_bytes"), bytes, 1.5 * bytes);
  assert_int_equal(function_calls, 2);
  const double* values = values_of(cache);
  for (int i = 0; i < rows * width; i++)
    assert_true(values[i] == (i < 50 * width ? i / width : -1));
}

TEST(a_lazy_reader_of_a_kv_cache_keeps_its_values) {
  tg_tensor *cache = filled(SHAPE(6, 1), 0), *totals[6];
  tg_jit* jit = jit_of(attend, cache, NULL);
  for (int i = 0; i < 6; i++) {
    totals[i] = sum_all(cache);
    assert_values(CALL(jit, tg_variable(cpu, "position", 0, 5, i), F32(1)), i + 1);
  }
  for (int i = 0; i < 6; i++) assert_values(totals[i], i);
}

TEST(trimming_an_axis_that_may_be_empty_keeps_its_size_simple) {
  tg_tensor* x =
      tg_slice_sym(counting(SHAPE(500)), 0, integer(0), tg_variable(cpu, "n", 0, 500, 203), 1);
  for (int i = 0; i < 100; i++) x = tg_slice(x, 0, 1, -1, 1);
  assert_values(x, 100, 101, 102);
  assert_values(tg_sub(tg_slice(x, 0, 1, INT64_MAX, 1), tg_slice(x, 0, 0, -1, 1)), 1, 1);
}

int main(void) { return run_all_tests(); }
