// Sums, extrema and softmax.
#include "support/testing.h"

static tg_tensor* sample(void) { return MATRIX(2, 3, 1, 5, 3, 4, -2, 4); }

TEST(reductions_give_known_answers_on_each_axis) {
  tg_tensor* x = sample();
  assert_same(tg_sum(x, AXES(0), false), F32(5, 3, 7));
  assert_same(tg_sum(x, AXES(-1), true), MATRIX(2, 1, 9, 6));
  assert_same(tg_mean(x, AXES(0), true), MATRIX(1, 3, 2.5, 1.5, 3.5));
  assert_near(tg_mean(x, AXES(1), false), 3, 2);
  assert_same(tg_max(x, AXES(1), false), F32(5, 4));
  assert_same(tg_min(x, AXES(0), false), F32(1, -2, 3));
  assert_same(tg_sum(counting(SHAPE(2, 3, 2)), AXES(2, 0), false), F32(14, 22, 30));
}

TEST(null_means_all_axes_and_an_empty_list_none) {
  tg_tensor* x = sample();
  assert_rank_zero(sum_all(x));
  assert_values(sum_all(x), 15);
  assert_same(tg_max(x, ALL_AXES, true), MATRIX(1, 1, 5));
  assert_same(tg_sum(x, NO_AXES, false), x);
  assert_same(tg_min(x, NO_AXES, false), x);
  assert_values(sum_all(sum_all(x)), 15);
}

TEST(narrow_integers_are_summed_in_32_bits) {
  assert_same(tg_sum(BOOLS(1, 0, 1), ALL_AXES, true), I32(2));
  assert_same(tg_sum(VECTOR(TG_INT8, -100, -100), ALL_AXES, true), I32(-200));
  assert_same(tg_sum(I32(INT32_MAX, 1), ALL_AXES, true), I32(INT32_MIN));
  assert_same(tg_sum(VECTOR(TG_INT64, 0x1p40, 1), ALL_AXES, true), VECTOR(TG_INT64, 0x1p40 + 1));
  tg_tensor* bytes = sum_all(VECTOR(TG_UINT8, 255, 255));
  assert_int_equal(dtype_size(tg_dtype_of(bytes)), 4);
  assert_values(bytes, 510);
}

TEST(the_mean_of_integers_is_a_float_and_does_not_overflow) {
  assert_same(tg_mean(I32(1, 2), ALL_AXES, true), F32(1.5));
  assert_same(tg_mean(I32(0x1p30, 0x1p30, 0x1p30, 0x1p30), ALL_AXES, true), F32(0x1p30));
}

TEST(extrema_reach_the_ends_of_each_dtype) {
  assert_same(tg_max(I32(INT32_MIN, INT32_MIN), ALL_AXES, true), I32(INT32_MIN));
  assert_same(tg_min(VECTOR(TG_UINT8, 255, 255), ALL_AXES, true), VECTOR(TG_UINT8, 255));
  assert_values(tg_max(VECTOR(TG_UINT32, 1, 4e9), ALL_AXES, false), 4e9);
  assert_values(tg_max(F32(-INFINITY, -INFINITY), ALL_AXES, false), -INFINITY);
  assert_same(tg_max(BOOLS(0, 1), ALL_AXES, true), BOOLS(1));
  assert_same(tg_min(BOOLS(0, 1), ALL_AXES, true), BOOLS(0));
}

TEST(argmax_finds_the_first_largest) {
  assert_same(tg_argmax(sample(), 1, false), I32(1, 0));
  assert_values(tg_argmax(sample(), 0, true), 1, 0, 1);
  assert_shape(tg_argmax(sample(), 0, true), 1, 3);
  assert_values(tg_argmax(F32(-INFINITY, -INFINITY), 0, false), 0);
  assert_values(tg_argmax(I32(16777216, 16777217), -1, false), 1);
}

TEST(argmax_of_a_very_long_axis_is_int64) {
  assert_dtype(tg_argmax(tg_expand(F32(1), SHAPE(INT64_C(1) << 32)), 0, false), TG_INT64);
}

TEST(reductions_over_nothing_give_their_identity) {
  tg_tensor* x = counting(SHAPE(2, 0));
  assert_same(tg_sum(x, AXES(1), false), F32(0, 0));
  assert_same(tg_mean(x, AXES(1), false), F32(NAN, NAN));
  assert_shape(realized(tg_max(x, AXES(0), false)), 0);
  assert_shape(realized(tg_softmax(x, 1)), 2, 0);
}

TEST(softmax_gives_known_answers_on_each_axis) {
  tg_tensor* x = tg_log(MATRIX(2, 2, 1, 3, 4, 1));
  assert_near(tg_softmax(x, -1), 0.25, 0.75, 0.8, 0.2);
  assert_near(tg_softmax(x, 0), 0.2, 0.75, 0.8, 0.25);
  assert_near(tg_log_softmax(x, 1), log(0.25), log(0.75), log(0.8), log(0.2));
}

TEST(softmax_neither_overflows_nor_underflows) {
  assert_values(tg_softmax(F32(1000, 1000, -1000, -INFINITY), 0), 0.5, 0.5, 0, 0);
  assert_near(tg_log_softmax(F32(0, -1000, -INFINITY), 0), 0, -1000, -INFINITY);
  assert_near(tg_log_softmax(F32(1e10, 1e10), 0), log(0.5), log(0.5));
  assert_values(tg_softmax(MATRIX(3, 2, NAN, 1, INFINITY, 1, 2, 2), 1), NAN, NAN, NAN, NAN, 0.5,
                0.5);
}

TEST(reductions_refuse_bad_axes_and_dtypes) {
  tg_tensor* x = sample();
  assert_fails(tg_sum(x, AXES(2), false), TG_ERR_SHAPE, "sum", "axis", "2");
  assert_fails(tg_mean(x, AXES(-3), false), TG_ERR_SHAPE, "mean", "-3");
  assert_fails(tg_sum(x, AXES(INT64_C(1) << 32), false), TG_ERR_SHAPE);
  assert_fails(tg_max(x, AXES(1, -1), false), TG_ERR_SHAPE, "max");
  assert_fails(tg_min(counting(SHAPE(0)), ALL_AXES, false), TG_ERR_SHAPE, "min");
  assert_fails(tg_argmax(counting(SHAPE(0)), 0, false), TG_ERR_SHAPE, "argmax");
  assert_fails(tg_argmax(x, 2, false), TG_ERR_SHAPE);
  assert_fails(tg_softmax(x, 2), TG_ERR_SHAPE, "softmax");
  assert_fails(tg_softmax(I32(1), 0), TG_ERR_DTYPE, "softmax", "int32");
  assert_fails(tg_log_softmax(I32(1), 0), TG_ERR_DTYPE, "log_softmax");
}

TEST(a_product_has_the_dtype_of_a_sum) {
  assert_same(tg_prod(sample(), AXES(1), false), F32(15, -32));
  assert_same(tg_prod(VECTOR(TG_INT8, 100, -100), ALL_AXES, true), I32(-10000));
  assert_values(tg_prod(counting(SHAPE(0)), ALL_AXES, false), 1);
  assert_fails(tg_prod(NULL, ALL_AXES, false), TG_ERR_ARGUMENT, "prod");
}

TEST(half_types_are_reduced_in_float32) {
  tg_tensor* x = tg_cast(filled(SHAPE(400), 300), TG_FLOAT16);
  assert_dtype(tg_mean(x, ALL_AXES, false), TG_FLOAT16);
  assert_values(tg_cast(tg_mean(x, ALL_AXES, false), TG_FLOAT32), 300);
  tg_tensor* ones = tg_cast(filled(SHAPE(4096), 1), TG_BFLOAT16);
  assert_values(tg_cast(sum_all(ones), TG_FLOAT32), 4096);
}

TEST(variances_give_known_answers) {
  tg_tensor *x = MATRIX(2, 2, 1, 3, 2, 8), *spread = NULL, *mean = NULL;
  assert_same(tg_var(x, AXES(1), false, 1), F32(2, 18));
  assert_same(tg_std(x, AXES(1), true, 0), MATRIX(2, 1, 1, 3));
  assert_ok(tg_var_mean(x, AXES(0), false, 0, &spread, &mean));
  assert_same(spread, F32(0.25, 6.25));
  assert_same(mean, F32(1.5, 5.5));
  assert_ok(tg_std_mean(I32(1, 5), ALL_AXES, true, 0, &spread, &mean));
  assert_same(spread, F32(2));
  assert_same(mean, F32(3));
  assert_values(tg_var(F32(1), ALL_AXES, false, 1), NAN);
}

TEST(a_variance_is_not_lost_in_a_large_mean) {
  assert_values(tg_var(F32(1e8, 1e8 + 8), ALL_AXES, false, 0), 16);
  tg_tensor* equal = filled(SHAPE(7), 0.1);
  assert_all(gradient(tg_std(equal, ALL_AXES, false, 1), equal), 0);
  assert_values(tg_std(equal, ALL_AXES, false, 1), 0);
}

TEST(any_and_all_take_nan_for_true_and_have_an_answer_for_nothing) {
  tg_tensor* x = MATRIX(3, 2, 0, -0.0, NAN, 0, 1, -2);
  assert_same(tg_any(x, AXES(1), false), BOOLS(0, 1, 1));
  assert_same(tg_all(x, AXES(1), false), BOOLS(0, 0, 1));
  assert_same(tg_any(counting(SHAPE(0)), ALL_AXES, true), BOOLS(0));
  assert_same(tg_all(counting(SHAPE(0)), ALL_AXES, true), BOOLS(1));
}

TEST(argmin_finds_the_first_smallest_or_nan) {
  assert_same(tg_argmin(MATRIX(2, 3, 2, 1, 1, 0, NAN, NAN), 1, false), I32(1, 1));
}

TEST(logsumexp_and_softmin_do_not_overflow) {
  tg_tensor* x = MATRIX(3, 2, 1000, 1000, -INFINITY, -INFINITY, INFINITY, 1);
  assert_near(tg_logsumexp(x, AXES(1), false), 1000 + log(2), -INFINITY, INFINITY);
  assert_values(tg_softmin(F32(-1000, -1000, 1000), 0), 0.5, 0.5, 0);
}

TEST(normalize_divides_by_each_kind_of_norm) {
  tg_tensor* x = F32(3, 0, -4);
  assert_near(tg_normalize(x, 2, 0, 1e-12), 0.6, 0, -0.8);
  assert_near(tg_normalize(x, 0, 0, 1e-12), 1.5, 0, -2);
  assert_near(tg_normalize(x, INFINITY, 0, 1e-12), 0.75, 0, -1);
  assert_near(tg_normalize(x, 1, 0, 10), 0.3, 0, -0.4);
}

TEST(the_newer_reductions_refuse_bad_arguments) {
  tg_tensor *x = sample(), *spread = x, *mean = x;
  assert_fails(tg_var(NULL, ALL_AXES, false, 1), TG_ERR_ARGUMENT, "var");
  assert_fails(tg_std(x, AXES(0, 0), false, 1), TG_ERR_SHAPE, "std");
  assert_fails(tg_any(x, (int64_t[]){0}, SIZE_MAX, false), TG_ERR_SHAPE, "any");
  assert_fails(tg_logsumexp(x, AXES(2), false), TG_ERR_SHAPE, "logsumexp");
  assert_fails(tg_argmin(counting(SHAPE(0)), 0, false), TG_ERR_SHAPE, "argmin");
  assert_fails(tg_softmin(BOOLS(1), 0), TG_ERR_DTYPE, "softmin");
  assert_fails(tg_normalize(x, NAN, 0, 0), TG_ERR_ARGUMENT, "normalize");
  assert_error(tg_var_mean(x, ALL_AXES, false, 1, &spread, NULL), TG_ERR_ARGUMENT, "var_mean");
  assert_error(tg_std_mean(x, AXES(7), false, 1, &spread, &mean), TG_ERR_SHAPE, "std_mean");
  assert_true(spread == NULL && mean == NULL);
}

int main(void) { return run_all_tests(); }
