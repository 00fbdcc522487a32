// The accuracy of generated arithmetic, and its defined results at the edges. Functions such as exp
// are in test_accuracy.c.
#include <float.h>

#include "support/testing.h"

TEST(denormals_are_not_flushed) {
  assert_values(tg_add(F32(FLT_TRUE_MIN), F32(FLT_TRUE_MIN)), 2 * FLT_TRUE_MIN);
  assert_values(tg_mul(F32(FLT_MIN), F32(0.25)), FLT_MIN / 4);
  assert_values(tg_gt(F32(FLT_TRUE_MIN), F32(0)), 1);
}

static void assert_accurate_sums(int64_t rows, int64_t columns, int axis) {
  begin_scope();
  begin_case("%lld x %lld over axis %d", (long long)rows, (long long)columns, axis);
  size_t count = (size_t)(rows * columns), outputs = (size_t)(axis == 0 ? columns : rows);
  float* data = scratch(count, sizeof *data);
  double* expected = scratch(outputs, sizeof *expected);
  Random random = {3};
  for (size_t i = 0; i < count; i++) {
    // Nearly equal terms make the rounding errors of a running sum lean one way.
    data[i] = one_in(&random, 8) ? (float)random_unit(&random) : 0.1f;
    expected[axis == 0 ? i % (size_t)columns : i / (size_t)columns] += data[i];
  }
  tg_tensor* x = tg_from_data(cpu, TG_FLOAT32, SHAPE(rows, columns), data, count * sizeof *data);
  assert_array(tg_sum(x, AXES(axis), false), expected, outputs, 1e-6);
  end_case();
  end_scope();
}

TEST(long_float32_sums_are_within_a_millionth) {
  assert_accurate_sums(1, 1021, 1);
  assert_accurate_sums(1, 65537, 1);
  assert_accurate_sums(1, 4000037, 1);
  assert_accurate_sums(5, 400009, 1);
  assert_accurate_sums(400009, 5, 0);
  assert_accurate_sums(60013, 67, 0);
  assert_accurate_sums(1021, 33, 0);
}

TEST(sums_of_equal_terms_are_within_a_millionth) {
  for (int64_t n = 100; n < 3000000; n = n * 4 + 1) {
    begin_case("%lld terms", (long long)n);
    SCOPED {
      tg_tensor* x = filled(SHAPE(n), 0.1);
      assert_between(item(sum_all(x)) / ((double)n * 0.1f), 1 - 1e-6, 1 + 1e-6);
      assert_between(item(tg_mean(x, ALL_AXES, false)) / 0.1f, 1 - 1e-6, 1 + 1e-6);
    }
  }
  end_case();
}

TEST(long_sums_carry_nan_and_infinity) {
  enum { count = 100003 };
  double* values = scratch(count, sizeof *values);
  values[70001] = INFINITY;
  assert_values(sum_all(vector_of(TG_FLOAT32, values, count)), INFINITY);
  values[count - 1] = -INFINITY;
  assert_values(sum_all(vector_of(TG_FLOAT32, values, count)), NAN);
}

static tg_tensor* int64s(const int64_t* values, size_t count) {
  return tg_from_data(cpu, TG_INT64, SHAPE((int64_t)count), values, count * sizeof *values);
}

static void assert_int64s(tg_tensor* x, const int64_t* expected, size_t count) {
  assert_dtype(x, TG_INT64);
  assert_int_equal(numel_of(x), count);
  assert_memory_equal(bytes_of(x), expected, count * sizeof *expected);
}

TEST(floor_div_is_right_for_every_pair_of_bytes) {
  for (int is_signed = 0; is_signed < 2; is_signed++) {
    double *range = scratch(256, sizeof *range), *expected = scratch(65536, sizeof *expected);
    for (int i = 0; i < 256; i++) range[i] = i - 128 * is_signed;
    for (int i = 0; i < 65536; i++) {
      double a = range[i / 256], b = range[i % 256];
      expected[i] = b == 0 ? 0 : a == -128 && b == -1 ? -128 : floor(a / b);
    }
    tg_tensor* x = vector_of(is_signed ? TG_INT8 : TG_UINT8, range, 256);
    assert_array(tg_floor_div(tg_reshape(x, SHAPE(256, 1)), x), expected, 65536, 0);
  }
}

TEST(floor_div_has_defined_results_at_the_edges) {
  assert_values(tg_floor_div(I32(INT32_MIN, INT32_MIN, INT32_MAX, 0, -1, INT32_MIN),
                             I32(-1, 0, -1, 0, INT32_MAX, INT32_MAX)),
                INT32_MIN, 0, -INT32_MAX, 0, -1, -2);
  assert_int64s(
      tg_floor_div(int64s(INTS(INT64_MIN, 5, INT64_MAX, INT64_MIN + 1)), int64s(INTS(-1, 0, 3, 2))),
      INTS(INT64_MIN, 0, INT64_MAX / 3, INT64_MIN / 2));
  assert_values(
      tg_floor_div(VECTOR(TG_UINT32, UINT32_MAX, 7, 1), VECTOR(TG_UINT32, 2, 0, UINT32_MAX)),
      INT32_MAX, 0, 0);
}

TEST(floor_div_by_a_number_has_the_same_results) {
  tg_tensor* x = I32(INT32_MIN, -7, -1, 0, 7);
  assert_values(tg_floor_div(x, integer(0)), 0, 0, 0, 0, 0);
  assert_values(tg_floor_div(x, integer(-1)), INT32_MIN, 7, 1, 0, -7);
  assert_values(tg_floor_div(x, integer(2)), INT32_MIN / 2, -4, -1, 0, 3);
  assert_values(tg_floor_div(x, integer(-4)), 536870912, 1, 0, 0, -2);
}

TEST(integers_wrap_on_overflow) {
  assert_values(tg_add(I32(INT32_MAX), I32(1)), INT32_MIN);
  assert_values(tg_mul(I32(65536, 46341), I32(65536, 46341)), 0, -2147479015);
  assert_values(tg_neg(I32(INT32_MIN)), INT32_MIN);
  assert_values(tg_sub(VECTOR(TG_UINT8, 3), VECTOR(TG_UINT8, 5)), 254);
  assert_int64s(tg_add(int64s(INTS(INT64_MAX)), integer(1)), INTS(INT64_MIN));
  // A compiler that assumes no overflow folds this comparison to true.
  tg_tensor* x = I32(INT32_MAX, 0);
  assert_values(tg_gt(tg_add(x, integer(1)), x), 0, 1);
}

TEST(float_to_integer_casts_truncate_and_saturate) {
  for (size_t i = 0; i < COUNT(all_dtypes); i++) {
    tg_dtype to = all_dtypes[i];
    if (to == TG_BOOL || is_float(to)) continue;
    double range = ldexp(1, 8 * (int)dtype_size(to));
    double low = is_unsigned(to) ? 0 : -range / 2, high = low + range - 1;
    for (tg_dtype from = TG_FLOAT32; from <= TG_FLOAT64; from++) {
      begin_case("%s to %s", dtype_name(from), dtype_name(to));
      tg_tensor* x =
          VECTOR(from, NAN, INFINITY, -INFINITY, 1e30, -1e30, high + 1, low, 2.9, -2.9, -0.9, 0.9);
      assert_values(tg_cast(x, to), 0, high, low, high, low, high, low, 2, fmax(low, -2), 0, 0);
    }
  }
  end_case();
  assert_int64s(tg_cast(F64(0x1p63, 0x1p63 - 1024), TG_INT64), INTS(INT64_MAX, INT64_MAX - 1023));
  assert_values(tg_cast(F32(2147483520.0), TG_INT32), 2147483520.0);
  assert_values(tg_cast(F32(0x1.8p63), TG_UINT64), 0x1.8p63);
}

TEST(integer_casts_wrap_and_extend_by_the_sources_sign) {
  assert_values(tg_cast(I32(256, 255, -1, 128), TG_UINT8), 0, 255, 255, 128);
  assert_values(tg_cast(I32(256, 255, -1, 128), TG_INT8), 0, -1, -1, -128);
  assert_values(tg_cast(VECTOR(TG_INT8, -1), TG_UINT32), UINT32_MAX);
  assert_values(tg_cast(VECTOR(TG_UINT8, 255), TG_INT32), 255);
  assert_values(tg_cast(VECTOR(TG_UINT32, UINT32_MAX), TG_FLOAT64), UINT32_MAX);
  assert_values(tg_cast(VECTOR(TG_UINT64, 0x1.8p63), TG_FLOAT32), 0x1.8p63);
}

TEST(casts_to_float32_round_once_to_nearest) {
  assert_values(tg_cast(I32(16777217, 16777219), TG_FLOAT32), 16777216, 16777220);
  assert_values(tg_cast(F64(0.1, 1e300, -1e-300), TG_FLOAT32), 0.1f, INFINITY, 0);
  // By way of a double this would land on a tie, and then round down.
  int64_t above_a_tie = (INT64_C(1) << 60) + (INT64_C(1) << 36) + 1;
  assert_values(tg_cast(int64s(INTS(above_a_tie)), TG_FLOAT32), 0x1p60 + 0x1p37);
}

TEST(anything_but_zero_casts_to_true) {
  assert_values(tg_cast(F32(0, -0.0, 0.25, NAN, -INFINITY, FLT_TRUE_MIN), TG_BOOL), 0, 0, 1, 1, 1,
                1);
  assert_values(tg_cast(I32(0, 256, -2, INT32_MIN), TG_BOOL), 0, 1, 1, 1);
}

int main(void) { return run_all_tests(); }
