// What is fused into one kernel gives the values of the separate steps.
#include "support/testing.h"

// The same values in another buffer, so that no stored result of x's can be reused for it.
static tg_tensor* copy_of(tg_tensor* x) { return tensor_like(x, values_of(x)); }

static void assert_fused(tg_tensor* fused, int64_t kernels, tg_tensor* expected) {
  int64_t before = counter("kernels_run");
  realized(fused);
  assert_int_equal(counter("kernels_run") - before, kernels);
  assert_close(fused, expected, 1e-5);
}

// Runs a plain product, and gives its kernels, which may include packing.
static int64_t run_alone(tg_tensor* product) {
  int64_t before = counter("kernels_run");
  realized(product);
  int64_t kernels = counter("kernels_run") - before;
  assert_between(kernels, 1, 3);
  return kernels;
}

TEST(an_elementwise_chain_is_one_kernel) {
  tg_tensor *a = noise(TG_FLOAT32, SHAPE(37, 19)), *b = noise(TG_FLOAT32, SHAPE(19));
  tg_tensor* expected =
      realized(tg_exp(realized(tg_relu(realized(tg_mul(realized(tg_add(copy_of(a), b)), a))))));
  assert_fused(ALONE(tg_exp(tg_relu(tg_mul(tg_add(a, b), a)))), 1, expected);
}

TEST(movement_costs_no_kernel_of_its_own) {
  tg_tensor* moved = tg_pad(tg_transpose(counting(SHAPE(2, 3)), 0, 1), INTS(1, 0), 9, NULL);
  tg_tensor* y = plus(tg_slice(tg_reshape(moved, SHAPE(9)), 0, 0, 9, 2), 0.5);
  assert_fused(y, 1, F32(9.5, 3.5, 1.5, 9.5, 5.5));
}

TEST(a_reduction_takes_in_its_producer_and_its_consumer) {
  tg_tensor* x = noise(TG_FLOAT32, SHAPE(13, 67));
  tg_tensor* expected =
      realized(tg_sqrt(realized(tg_sum(realized(tg_mul(copy_of(x), x)), AXES(1), false))));
  assert_fused(ALONE(tg_sqrt(tg_sum(tg_mul(x, x), AXES(1), false))), 1, expected);
}

TEST(softmax_is_one_kernel) {
  tg_tensor* x = noise(TG_FLOAT32, SHAPE(13, 67));
  tg_tensor* e = realized(tg_exp(copy_of(x)));
  tg_tensor* expected = realized(tg_div(e, realized(tg_sum(e, AXES(1), true))));
  assert_fused(ALONE(tg_softmax(x, 1)), 1, expected);
}

static tg_tensor* layer_norm(tg_tensor* x) {
  tg_tensor* centred = tg_sub(x, tg_mean(x, AXES(1), true));
  return tg_div(centred, tg_sqrt(tg_mean(tg_mul(centred, centred), AXES(1), true)));
}

TEST(layer_norm_is_one_kernel) {
  tg_tensor* x = noise(TG_FLOAT32, SHAPE(13, 67));
  tg_tensor* centred = realized(tg_sub(x, realized(tg_mean(copy_of(x), AXES(1), true))));
  tg_tensor* variance = realized(tg_mean(tg_mul(centred, centred), AXES(1), true));
  tg_tensor* expected = realized(tg_div(centred, tg_sqrt(variance)));
  assert_fused(ALONE(layer_norm(x)), 1, expected);
}

TEST(a_matmul_takes_in_bias_and_activation) {
  static const int64_t sizes[][3] = {{3, 5, 4}, {67, 600, 45}, {1, 300, 129}};
  for (size_t i = 0; i < COUNT(sizes); i++) {
    int64_t m = sizes[i][0], k = sizes[i][1], n = sizes[i][2];
    begin_case("%d x %d x %d", (int)m, (int)k, (int)n);
    tg_tensor *x = noise(TG_FLOAT32, SHAPE(m, k)), *w = noise(TG_FLOAT32, SHAPE(k, n));
    tg_tensor *bias = noise(TG_FLOAT32, SHAPE(n)), *residual = noise(TG_FLOAT32, SHAPE(m, n));
    tg_tensor* product = tg_matmul(copy_of(x), w);
    int64_t kernels = run_alone(product);
    tg_tensor* expected = realized(tg_add(tg_relu(tg_add(product, bias)), residual));
    assert_fused(ALONE(tg_add(tg_relu(tg_linear(x, w, bias)), residual)), kernels, expected);
  }
  end_case();
}

TEST(a_convolution_takes_in_bias_and_activation) {
  tg_tensor *x = noise(TG_FLOAT32, SHAPE(3, 5, 11, 9)), *w = noise(TG_FLOAT32, SHAPE(19, 5, 3, 3));
  tg_tensor* bias = noise(TG_FLOAT32, SHAPE(19));
  tg_tensor* product = tg_conv2d(copy_of(x), w, NULL, "padding=1");
  int64_t kernels = run_alone(product);
  tg_tensor* expected = realized(tg_relu(tg_add(product, tg_reshape(bias, SHAPE(19, 1, 1)))));
  assert_fused(ALONE(tg_relu(tg_conv2d(x, w, bias, "padding=1"))), kernels, expected);
}

TEST(fuse_off_takes_more_kernels_for_the_same_values) {
  use_context("fuse=off");
  tg_tensor* y = tg_neg(tg_relu(tg_add(F32(1, -5, 3), F32(1, 2, 3))));
  assert_true(kernels_for(y) > 1);
  assert_values(y, -2, 0, -6);
}

TEST(a_very_deep_graph_runs_and_is_freed_without_recursion) {
  use_context("interpret=on");
  tg_tensor *one = I32(1, 1), *x = I32(0, 7);
  for (int i = 0; i < 50000; i++) {
    tg_tensor* next = tg_add(x, one);
    tg_release(x);
    x = next;
  }
  assert_values(x, 50000, 50007);
}

TEST(a_graph_with_very_many_paths_is_not_walked_path_by_path) {
  tg_tensor* x = F32(1, -3);
  for (int i = 0; i < 100; i++) x = tg_sub(tg_add(x, x), x);
  assert_values(x, 1, -3);
}

TEST(slices_at_other_offsets_compile_nothing_new) {
  tg_tensor *x = counting(SHAPE(20, 3)), *y = filled(SHAPE(20, 3), 0);
  int64_t compiled = 0;
  for (int i = 0; i < 20; i++) {
    SCOPED {
      assert_values(sum_all(tg_slice(x, 0, i, i + 1, 1)), 9 * i + 3);
      assert_ok(tg_assign(tg_slice(y, 0, i, i + 1, 1), tg_slice(x, 0, 19 - i, 20 - i, 1)));
      assert_values(tg_slice(y, 0, i, i + 1, 1), 57 - 3 * i, 58 - 3 * i, 59 - 3 * i);
    }
    if (i == 0) compiled = counter("kernels_compiled");
  }
  assert_counter("kernels_compiled", compiled);
}

TEST(a_padding_stays_zero_in_the_kernel_that_computes_what_it_hides) {
  tg_tensor* whole = tg_neg(realized(counting(SHAPE(2, 3))));
  tg_tensor* padded = tg_pad_to(tg_slice(whole, 1, 0, 2, 1), SHAPE(2, 3), 0);
  assert_ok(tg_realize(TENSORS(whole, padded)));
  assert_values(padded, 0, -1, 0, -3, -4, 0);
}

TEST(a_column_sum_takes_in_a_sum_over_more_axes) {
  tg_tensor* inner = tg_sum(realized(filled(SHAPE(40, 3, 64), 1)), SHAPE(0, 1), false);
  tg_tensor* x = realized(filled(SHAPE(40, 64), 121));
  assert_all(tg_sum(tg_sub(x, inner), SHAPE(0), false), 40);
}

int main(void) { return run_all_tests(); }
