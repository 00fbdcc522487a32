// Kinds of fault that tensor libraries are prone to.
#include "support/testing.h"

TEST(an_unused_branch_does_not_overflow_into_the_gradient) {
  tg_tensor* x = F32(120, -1);
  tg_tensor* negative_part = plus(tg_exp(tg_minimum(x, number(0))), -1);
  assert_near(gradient(tg_where(tg_gt(x, number(0)), x, negative_part), x), 1, exp(-1));
  // The sigmoid is the first element of softmax(x, 0).
  tg_tensor* pair = F32(-300, 0);
  assert_values(gradient(part(tg_softmax(pair, 0), 0, 1), pair), 0, 0);
  assert_values(gradient(part(tg_log_softmax(pair, 0), 0, 1), pair), 1, -1);
  tg_tensor* y = F32(-1, 1);
  assert_values(gradient(tg_mul(tg_relu(y), F32(INFINITY, 2)), y), 0, 2);
}

TEST(the_gradient_of_a_product_does_not_divide_by_its_input) {
  tg_tensor* x = F32(4, 0, 5);
  assert_values(gradient(tg_mul(tg_mul(part(x, 0, 1), part(x, 1, 2)), part(x, 2, 3)), x), 0, 20, 0);
}

TEST(a_result_does_not_depend_on_the_vector_tail) {
  static const int64_t sizes[] = {1, 7, 8, 9, 15, 16, 17, 33, 67};
  for (size_t i = 0; i < COUNT(sizes); i++) {
    int64_t n = sizes[i];
    begin_case("%d elements", (int)n);
    assert_all(tg_softmax(filled(SHAPE(n), -INFINITY), 0), NAN);
    assert_values(tg_max(filled(SHAPE(n), -3), ALL_AXES, false), -3);
    assert_values(sum_all(tg_exp(filled(SHAPE(n), 0))), (double)n);
    assert_values(sum_all(tg_log(filled(SHAPE(n), 1))), 0);
  }
  end_case();
}

TEST(padding_does_not_move_through_an_operation) {
  tg_tensor* x = F32(2, 4);
  assert_values(tg_pad(tg_div(number(1), x), INTS(1, 1), 0, NULL), 0, 0.5, 0.25, 0);
  assert_values(tg_div(number(1), tg_pad(x, INTS(1, 1), 0, NULL)), INFINITY, 0.5, 0.25, INFINITY);
  assert_values(tg_pad(plus(x, 3), INTS(1, 0), 0, NULL), 0, 5, 7);
  assert_values(tg_max(tg_pad(tg_neg(x), INTS(0, 1), 0, NULL), ALL_AXES, false), 0);
  tg_tensor* ones = tg_exp(filled(SHAPE(1, 1, 2), 0));
  assert_values(tg_conv2d(ones, filled(SHAPE(1, 1, 3), 1), NULL, "padding=1"), 2, 2);
}

TEST(selecting_is_not_multiplying_with_a_mask) {
  tg_tensor* x = F32(-INFINITY, 5, NAN);
  assert_values(tg_gather(x, 0, I32(1)), 5);
  assert_values(tg_where(BOOLS(0, 1, 0), x, number(0)), 0, 5, 0);
  assert_values(gradient(times(tg_gather(x, 0, I32(1)), INFINITY), x), 0, INFINITY, 0);
}

TEST(integer_division_rounds_down_whatever_the_signs) {
  tg_tensor *a = I32(-9, 9, -9, 9), *b = I32(4, -4, -4, 4);
  assert_values(tg_floor_div(a, b), -3, -3, 2, 2);
  assert_values(tg_sub(a, tg_mul(b, tg_floor_div(a, b))), 3, -3, -1, 1);
}

TEST(division_raises_no_signal) {
  for (int interpret = 0; interpret < 2; interpret++) {
    use_context(interpret ? "interpret=on" : NULL);
    assert_values(tg_floor_div(I32(7, INT32_MIN), I32(0, -1)), 0, INT32_MIN);
    assert_values(tg_floor_div(integer(7), integer(0)), 0);
    assert_values(tg_floor_div(integer(INT64_MIN), integer(-1)), -0x1p63);
  }
}

TEST(a_lossy_cast_is_not_folded_away) {
  assert_values(tg_cast(tg_cast(F64(16777217, 1e300), TG_FLOAT32), TG_FLOAT64), 16777216, INFINITY);
  assert_values(tg_cast(tg_cast(F32(2.5, NAN), TG_INT32), TG_FLOAT32), 2, 0);
  assert_values(tg_cast(tg_cast(I32(300, -1), TG_UINT8), TG_INT32), 44, 255);
  assert_values(tg_cast(tg_cast(I32(300, 0), TG_BOOL), TG_INT32), 1, 0);
}

TEST(narrow_types_do_not_accumulate_in_their_own_width) {
  tg_tensor* x = realized(tg_full(cpu, TG_UINT8, SHAPE(400), 200));
  assert_near(tg_mean(x, ALL_AXES, false), 200);
  assert_values(sum_all(x), 80000);
}

TEST(a_long_sum_is_split_at_a_prime_size_too) {
  enum { count = 33554467 };
  tg_tensor* lazy = tg_full(cpu, TG_FLOAT32, SHAPE(count), 1);
  assert_near(sum_all(lazy), count);
  assert_near(sum_all(realized(tg_contiguous(lazy))), count);
}

TEST(a_reduction_does_not_drop_nan) {
  assert_values(tg_max(F32(1, NAN, 7), ALL_AXES, false), NAN);
  assert_values(tg_argmax(F32(1, NAN, 7, NAN), 0, false), 1);
  enum { count = 67 };
  for (int place = 0; place < count; place++) {
    double values[count];
    for (int i = 0; i < count; i++) values[i] = i == place ? NAN : i % 5;
    tg_tensor* x = vector_of(TG_FLOAT32, values, count);
    assert_values(tg_max(x, ALL_AXES, false), NAN);
    assert_values(tg_min(x, ALL_AXES, false), NAN);
    assert_values(tg_argmax(x, 0, false), place);
  }
}

TEST(empty_tensors_multiply_to_zeros_and_have_no_maximum) {
  tg_tensor *a = counting(SHAPE(2, 0)), *b = counting(SHAPE(0, 2));
  assert_shape(realized(gradient(tg_matmul(a, b), a)), 2, 0);
  assert_same(tg_matmul(a, b), MATRIX(2, 2, 0, 0, 0, 0));
  assert_same(tg_linear(a, b, F32(1, 2)), MATRIX(2, 2, 1, 2, 1, 2));
  assert_shape(realized(tg_matmul(b, a)), 0, 0);
  assert_fails(tg_max(counting(SHAPE(3, 0)), AXES(1), false), TG_ERR_SHAPE);
}

TEST(the_last_pooling_window_counts_only_real_elements) {
  assert_values(tg_max_pool2d(MATRIX(1, 3, -1, -2, -3), SHAPE(2), "padding=0,1"), -1, -3);
}

TEST(indices_have_64_bits) {
  int64_t half = INT64_C(1) << 31;
  tg_tensor* wide = tg_expand(MATRIX(3, 1, 1, 2, 3), SHAPE(3, half / 2));
  assert_values(part(tg_reshape(wide, SHAPE(-1)), half - 1, half + 1), 2, 3);
  tg_tensor* counted = tg_arange(cpu, TG_INT64, 0, 4 * half, 1);
  assert_values(part(counted, 2 * half - 1, 2 * half + 1), 0x1p32 - 1, 0x1p32);
}

TEST(a_read_is_not_ordered_after_a_later_write) {
  tg_tensor* x = F32(3, 4);
  tg_tensor* y = times(x, 2);
  assert_ok(tg_assign(part(x, 0, 1), F32(50)));
  assert_values(x, 50, 4);
  assert_values(y, 6, 8);
}

JIT_FUNCTION(push) {
  out[0] = tg_cat(TENSORS(in[0], part(in[1], 0, -1)), 0);
  return NULL;
}

TEST(a_jits_output_can_be_fed_back) {
  for (int reuse = 0; reuse < 2; reuse++) {
    tg_jit* jit = jit_of(push, NULL, text("reuse_outputs=%d", reuse));
    tg_tensor* slots = F32(0, 0, 0);
    for (int n = 1; n <= 5; n++) slots = CALL(jit, F32(n), slots);
    assert_values(slots, 5, 4, 3);
  }
}

JIT_FUNCTION(multiply) {
  out[0] = tg_mul(in[0], user ? user : in[1]);
  return NULL;
}

TEST(a_host_value_is_not_frozen_in_a_jit) {
  tg_jit *floats = jit_of(multiply, NULL, NULL), *integers = jit_of(multiply, NULL, NULL);
  tg_jit *first = jit_of(multiply, F32(10), NULL), *second = jit_of(multiply, F32(20), NULL);
  for (int i = 0; i < 6; i++) {
    assert_values(CALL(floats, F32(3), number(i)), 3 * i);
    assert_values(CALL(integers, I32(3), integer(i)), 3 * i);
    assert_values(CALL(first, F32(i)), 10 * i);
    assert_values(CALL(second, F32(i)), 20 * i);
  }
}

int main(void) { return run_all_tests(); }
