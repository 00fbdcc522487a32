// Making tensors, and the statistics of the random ones.
#include <float.h>

#include "support/testing.h"

TEST(data_returns_unchanged_in_every_dtype) {
  for (size_t i = 0; i < COUNT(all_dtypes); i++) {
    tg_tensor* x = tensor_of(all_dtypes[i], SHAPE(2, 1, 2), VALUES(1, 0, 0, 1));
    assert_dtype(x, all_dtypes[i]);
    assert_int_equal(tg_ndim(x), 3);
    assert_int_equal(tg_dim(x, -2), 1);
    assert_int_equal(tg_numel(x), 4);
    assert_true(tg_is_realized(x) && tg_is_contiguous(x));
    assert_values(x, 1, 0, 0, 1);
  }
  assert_counter("kernels_run", 0);
}

TEST(scalars_and_empty_tensors_need_no_pointers) {
  tg_tensor* scalar = tg_from_data(cpu, TG_FLOAT64, NULL, 0, &(double){2.5}, sizeof(double));
  assert_rank_zero(scalar);
  assert_values(scalar, 2.5);
  tg_tensor* empty = tg_from_data(cpu, TG_FLOAT32, SHAPE(0, 3), NULL, 0);
  assert_shape(empty, 0, 3);
  assert_ok(tg_read(plus(empty, 1), NULL, 0));
}

TEST(full_converts_its_value_as_a_cast_does) {
  assert_same(tg_full(cpu, TG_FLOAT32, SHAPE(1, 2), 0.1), MATRIX(1, 2, 0.1, 0.1));
  assert_same(tg_full(cpu, TG_FLOAT64, SHAPE(1), 0.1), F64(0.1));
  assert_same(tg_full(cpu, TG_INT32, SHAPE(1), -2.9), I32(-2));
  assert_same(tg_full(cpu, TG_INT32, SHAPE(1), NAN), I32(0));
  assert_same(tg_full(cpu, TG_UINT8, SHAPE(1), 300), VECTOR(TG_UINT8, 255));
  assert_same(tg_full(cpu, TG_BOOL, SHAPE(1), 0.5), BOOLS(1));
}

TEST(empty_has_a_shape_and_takes_an_assignment) {
  tg_tensor *a = tg_empty(cpu, TG_INT32, SHAPE(2)), *b = tg_empty(cpu, TG_INT32, SHAPE(2));
  assert_ok(tg_assign(a, I32(1, 2)));
  assert_ok(tg_assign(part(b, 0, 1), integer(7)));
  assert_same(a, I32(1, 2));
  assert_values(part(b, 0, 1), 7);
}

TEST(eye_may_be_rectangular) {
  assert_same(tg_eye(cpu, TG_FLOAT32, 2, 3), MATRIX(2, 3, 1, 0, 0, 0, 1, 0));
  assert_values(tg_eye(cpu, TG_BOOL, 3, 2), 1, 0, 0, 1, 0, 0);
  assert_shape(tg_eye(cpu, TG_INT32, 0, 2), 0, 2);
}

TEST(arange_counts_up_and_down) {
  assert_same(tg_arange(cpu, TG_INT32, 2, 9, 3), I32(2, 5, 8));
  assert_same(tg_arange(cpu, TG_FLOAT32, 3, -3, -2), F32(3, 1, -1));
  assert_values(tg_arange(cpu, TG_INT64, INT64_C(1) << 40, (INT64_C(1) << 40) + 2, 1), 0x1p40,
                0x1p40 + 1);
  assert_shape(tg_arange(cpu, TG_INT32, 4, 4, 1), 0);
}

TEST(float_ranges_keep_their_ends_whatever_their_size) {
  assert_same(tg_arange_float(cpu, TG_FLOAT32, 1, 0, -0.25), F32(1, 0.75, 0.5, 0.25));
  assert_same(tg_arange_float(cpu, TG_FLOAT64, -0x1.8p1023, 0x1.8p1023, 0x1p1023),
              F64(-0x1.8p1023, -0x1p1022, 0x1p1022));
  assert_same(tg_linspace(cpu, TG_FLOAT64, -DBL_MAX, DBL_MAX, 3), F64(-DBL_MAX, 0, DBL_MAX));
  assert_same(tg_linspace(cpu, TG_INT32, 3, 9, 1), I32(3));
  assert_fails(tg_arange_float(cpu, TG_FLOAT32, 0, NAN, 1), TG_ERR_ARGUMENT, "finite");
  assert_fails(tg_arange_float(cpu, TG_FLOAT32, 0, 1e300, 1e-300), TG_ERR_SHAPE);
  assert_fails(tg_linspace(cpu, TG_FLOAT32, 0, 1, INT64_MAX), TG_ERR_SHAPE);
  assert_fails(tg_linspace(NULL, TG_FLOAT32, 0, 1, 2), TG_ERR_ARGUMENT);
}

TEST(a_dtype_has_a_size) {
  assert_int_equal(tg_dtype_size(TG_BFLOAT16), 2);
  assert_int_equal(tg_dtype_size(TG_UINT64), 8);
  assert_int_equal(tg_dtype_size(TG_NO_DTYPE), 0);
  assert_int_equal(tg_dtype_size((tg_dtype)14), 0);
}

TEST(makers_refuse_bad_shapes_dtypes_and_sizes) {
  static const float data[6];
  assert_fails(tg_from_data(cpu, TG_FLOAT32, SHAPE(2, 3), data, 20), TG_ERR_SHAPE, "20", "24");
  assert_fails(tg_from_data(cpu, TG_FLOAT32, SHAPE(2, 3), NULL, 24), TG_ERR_ARGUMENT);
  assert_fails(tg_from_data(cpu, TG_FLOAT32, NULL, 2, data, 24), TG_ERR_ARGUMENT);
  assert_fails(tg_empty(cpu, TG_NO_DTYPE, SHAPE(2)), TG_ERR_DTYPE);
  assert_fails(tg_empty(cpu, TG_FLOAT32, SHAPE(2, -3)), TG_ERR_SHAPE, "-3");
  assert_fails(tg_full(cpu, TG_FLOAT32, SHAPE(INT64_C(1) << 32, INT64_C(1) << 32), 0),
               TG_ERR_SHAPE);
  assert_fails(tg_full(cpu, TG_FLOAT32, SHAPE((INT64_C(1) << 48) + 1), 0), TG_ERR_SHAPE);
  assert_fails(tg_eye(cpu, TG_FLOAT32, -1, 2), TG_ERR_SHAPE);
  assert_fails(tg_arange(cpu, TG_INT32, 0, 5, 0), TG_ERR_ARGUMENT, "step");
  assert_non_null(tg_check(tg_arange(cpu, TG_INT64, INT64_MIN, INT64_MAX, 1)));

  int64_t ones[17];
  for (size_t i = 0; i < COUNT(ones); i++) ones[i] = 1;
  assert_values(plus(tg_full(cpu, TG_FLOAT32, ones, 16, 4), 1), 5);
  assert_fails(tg_full(cpu, TG_FLOAT32, ones, 17, 4), TG_ERR_SHAPE, "16");
}

// Each statistic may stray five standard errors, and the seed is fixed, so no test is flaky.
enum { draws = 200003 };

static void assert_moment(const double* x, int power, double mean, double variance) {
  double total = 0, error = 5 * sqrt(variance / draws);
  for (int i = 0; i < draws; i++) total += pow(x[i], power);
  assert_between(total / draws, mean - error, mean + error);
}

// Values in [low, high) fall evenly into the bins.
static void assert_even(const double* x, double low, double high, int bins) {
  double *counts = scratch((size_t)bins, sizeof *counts), expected = (double)draws / bins;
  for (int i = 0; i < draws; i++) {
    assert_true(x[i] >= low && x[i] < high);
    counts[(int)((x[i] - low) * bins / (high - low))]++;
  }
  for (int bin = 0; bin < bins; bin++) {
    assert_between(counts[bin], expected - 5 * sqrt(expected), expected + 5 * sqrt(expected));
  }
}

// For values uniform in [0, 1).
static void assert_unrelated(const double* a, const double* b, int count) {
  double total = 0;
  for (int i = 0; i < count; i++) total += 12 * (a[i] - 0.5) * (b[i] - 0.5);
  assert_between(total / sqrt(count), -5, 5);
}

TEST(rand_is_uniform) {
  for (tg_dtype dtype = TG_FLOAT32; dtype <= TG_FLOAT64; dtype++) {
    tg_tensor* x = tg_rand(cpu, dtype, SHAPE(draws));
    assert_dtype(x, dtype);
    const double* values = values_of(x);
    assert_even(values, 0, 1, 64);
    assert_moment(values, 1, 0.5, 1.0 / 12);
    for (int lag = 1; lag <= 1024; lag *= 2) assert_unrelated(values, values + lag, draws - lag);
    int finer_than_float32 = 0;
    for (int i = 0; i < 100; i++) finer_than_float32 += values[i] != (float)values[i];
    assert_int_equal(finer_than_float32 > 90, dtype == TG_FLOAT64);
  }
}

TEST(uniform_fills_its_range) {
  assert_even(values_of(tg_uniform(cpu, TG_FLOAT64, SHAPE(draws), -3, 5)), -3, 5, 32);
  assert_same(tg_uniform(cpu, TG_FLOAT32, SHAPE(2), 1.5, 1.5), F32(1.5, 1.5));
}

TEST(randn_is_standard_normal) {
  for (tg_dtype dtype = TG_FLOAT32; dtype <= TG_FLOAT64; dtype++) {
    double* values = values_of(tg_randn(cpu, dtype, SHAPE(draws)));
    assert_moment(values, 1, 0, 1);
    assert_moment(values, 2, 1, 2);
    assert_moment(values, 3, 0, 15);
    assert_moment(values, 4, 3, 96);
    for (int i = 0; i < draws; i++) values[i] = erfc(-values[i] / sqrt(2)) / 2;
    assert_even(values, 0, 1, 64);
    assert_unrelated(values, values + 1, draws - 1);
  }
}

TEST(randint_is_even_over_small_and_huge_ranges) {
  assert_even(values_of(tg_randint(cpu, TG_INT32, SHAPE(draws), -3, 4)), -3, 4, 7);
  assert_even(values_of(tg_randint(cpu, TG_UINT8, SHAPE(draws), 0, 256)), 0, 256, 256);
  // Taking 32 bits modulo this range would make its first third twice as likely.
  assert_even(values_of(tg_randint(cpu, TG_INT64, SHAPE(draws), 0, INT64_C(3) << 30)), 0, 0x3p30,
              6);
  assert_even(values_of(tg_randint(cpu, TG_INT64, SHAPE(draws), INT64_MIN, INT64_MAX)), -0x1p63,
              0x1p63, 8);
  assert_same(tg_randint(cpu, TG_INT32, SHAPE(2), 5, 6), I32(5, 5));
}

TEST(draws_and_seeds_are_unrelated) {
  const double* first = values_of(tg_rand(cpu, TG_FLOAT32, SHAPE(draws)));
  const double* second = values_of(tg_rand(cpu, TG_FLOAT32, SHAPE(draws)));
  assert_unrelated(first, second, draws);
  assert_unrelated(first + 1, second, draws - 1);
  for (uint64_t seed = 1; seed; seed <<= 32) {
    assert_ok(tg_seed(context, seed));
    const double* reseeded = values_of(tg_rand(cpu, TG_FLOAT32, SHAPE(draws)));
    assert_unrelated(first, reseeded, draws);
    assert_unrelated(second, reseeded, draws);
  }
}

TEST(a_draw_takes_its_place_when_it_is_made) {
  tg_tensor* first = realized(tg_rand(cpu, TG_FLOAT32, SHAPE(5)));
  tg_tensor* second = realized(tg_rand(cpu, TG_FLOAT32, SHAPE(5)));
  assert_ok(tg_seed(context, 0));
  tg_tensor* lazy_first = tg_rand(cpu, TG_FLOAT32, SHAPE(5));
  tg_tensor* lazy_second = tg_rand(cpu, TG_FLOAT32, SHAPE(5));
  assert_ok(tg_seed(context, 9));
  assert_same(lazy_second, second);
  assert_same(reversed(lazy_first), reversed(first));
  assert_all(tg_ne(first, second), 1);
}

TEST(initializers_scale_a_draw_by_the_shape) {
#define FIRST_DRAW(draw) (assert_ok(tg_seed(context, 7)), draw)
  tg_tensor* even = FIRST_DRAW(tg_uniform(cpu, TG_FLOAT64, SHAPE(2, 8), -1, 1));
  tg_tensor* bell = FIRST_DRAW(tg_randn(cpu, TG_FLOAT64, SHAPE(2, 8)));
  assert_close(FIRST_DRAW(tg_scaled_uniform(cpu, TG_FLOAT64, SHAPE(2, 8))), times(even, 0.25),
               1e-15);
  assert_close(FIRST_DRAW(tg_glorot_uniform(cpu, TG_FLOAT64, SHAPE(2, 8))), times(even, sqrt(0.6)),
               1e-15);
  assert_close(FIRST_DRAW(tg_kaiming_uniform(cpu, TG_FLOAT64, SHAPE(2, 8), 2)),
               times(even, sqrt(0.15)), 1e-15);
  assert_close(FIRST_DRAW(tg_kaiming_normal(cpu, TG_FLOAT64, SHAPE(2, 8), 0)), times(bell, 0.5),
               1e-15);
  assert_close(FIRST_DRAW(tg_normal(cpu, TG_FLOAT64, SHAPE(2, 8), 3, 2)), plus(times(bell, 2), 3),
               1e-15);
}

TEST(sampling_without_replacement_repeats_nothing) {
  assert_all(tg_sum(tg_one_hot(tg_randperm(cpu, TG_UINT8, 256), 256), AXES(0), false), 1);
  tg_tensor* chosen = tg_multinomial(F32(1e-30, 0, 5, 1e30), 3, false);
  assert_same(chosen, I32(3, 2, 0));
  assert_all(tg_multinomial(F32(0, 0, 2, 0, 0), 99, true), 2);
  assert_error(tg_realize(TENSORS(tg_multinomial(F32(1, 0), 2, false))), TG_ERR_ARGUMENT);
}

TEST(a_new_draw_compiles_nothing) {
  tg_tensor* first = realized(tg_randn(cpu, TG_FLOAT32, SHAPE(9)));
  int64_t compiled = counter("kernels_compiled");
  for (int i = 0; i < 5; i++) {
    assert_true(values_of(tg_randn(cpu, TG_FLOAT32, SHAPE(9)))[0] != values_of(first)[0]);
    assert_ok(tg_seed(context, (uint64_t)i + 1));
  }
  assert_counter("kernels_compiled", compiled);
}

TEST(random_makers_refuse_wrong_dtypes_and_ranges) {
  assert_fails(tg_rand(cpu, TG_INT32, SHAPE(2)), TG_ERR_DTYPE, "int32");
  assert_fails(tg_randn(cpu, TG_BOOL, SHAPE(2)), TG_ERR_DTYPE);
  assert_fails(tg_uniform(cpu, TG_INT8, SHAPE(2), 0, 1), TG_ERR_DTYPE);
  assert_fails(tg_randint(cpu, TG_INT32, SHAPE(2), 3, 3), TG_ERR_ARGUMENT, "randint");
  assert_fails(tg_randint(cpu, TG_UINT8, SHAPE(2), 0, 257), TG_ERR_ARGUMENT, "uint8");
  assert_fails(tg_randint(cpu, TG_UINT8, SHAPE(2), -1, 4), TG_ERR_ARGUMENT);
  assert_fails(tg_uniform(cpu, TG_FLOAT32, SHAPE(2), 0, 1e300), TG_ERR_ARGUMENT, "float32");
  assert_fails(tg_normal(cpu, TG_FLOAT32, SHAPE(2), 0, NAN), TG_ERR_ARGUMENT);
  assert_fails(tg_scaled_uniform(cpu, TG_FLOAT32, NULL, 2), TG_ERR_ARGUMENT);
  assert_fails(tg_glorot_uniform(cpu, TG_FLOAT32, NO_AXES), TG_ERR_SHAPE);
  assert_fails(tg_kaiming_uniform(NULL, TG_FLOAT32, SHAPE(2), 0), TG_ERR_ARGUMENT);
  assert_fails(tg_kaiming_normal(cpu, TG_FLOAT32, SHAPE(2), NAN), TG_ERR_ARGUMENT, "slope");
  assert_fails(tg_randperm(cpu, TG_INT64, INT64_MAX), TG_ERR_SHAPE);
  assert_fails(tg_multinomial(NULL, 1, true), TG_ERR_ARGUMENT);
  assert_fails(tg_multinomial(F32(1), INT64_MAX, true), TG_ERR_SHAPE);
}

int main(void) { return run_all_tests(); }
