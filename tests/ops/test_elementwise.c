// Elementwise operations: known answers, broadcasting and type promotion.
#include "support/testing.h"

TEST(arithmetic_gives_known_answers_in_every_numeric_dtype) {
  for (size_t i = 1; i < COUNT(all_dtypes); i++) {
    tg_dtype dtype = all_dtypes[i];
    begin_case("%s", dtype_name(dtype));
    tg_tensor *a = VECTOR(dtype, 9, 4, 7), *b = VECTOR(dtype, 2, 4, 1), *c = VECTOR(dtype, 3, 5, 7);
    tg_tensor* all = tg_cat(TENSORS(tg_add(a, b), tg_sub(a, b), tg_mul(a, b), tg_floor_div(a, b),
                                    tg_maximum(a, c), tg_minimum(a, c), tg_relu(a)),
                            0);
    assert_dtype(all, dtype);
    assert_values(all, 11, 8, 8, 7, 0, 6, 18, 16, 7, 4, 1, 7, 9, 5, 7, 3, 4, 7, 9, 4, 7);
    assert_dtype(tg_div(a, b), is_float(dtype) ? dtype : TG_FLOAT32);
    assert_values(tg_div(a, b), 4.5, 1, 7);
  }
  end_case();
}

TEST(bools_add_as_or_and_multiply_as_and) {
  tg_tensor *a = BOOLS(0, 0, 1, 1), *b = BOOLS(0, 1, 0, 1);
  assert_same(tg_add(a, b), BOOLS(0, 1, 1, 1));
  assert_same(tg_mul(a, b), BOOLS(0, 0, 0, 1));
  assert_same(tg_maximum(a, b), BOOLS(0, 1, 1, 1));
  assert_same(tg_minimum(a, b), BOOLS(0, 0, 0, 1));
  assert_same(tg_lt(a, b), BOOLS(0, 1, 0, 0));
}

TEST(comparisons_are_false_for_nan_except_not_equal) {
  tg_tensor *a = F32(1, 2, 3, NAN, NAN, -0.0), *b = F32(2, 2, 2, 2, NAN, 0);
  assert_same(tg_eq(a, b), BOOLS(0, 1, 0, 0, 0, 1));
  assert_same(tg_ne(a, b), BOOLS(1, 0, 1, 1, 1, 0));
  assert_same(tg_lt(a, b), BOOLS(1, 0, 0, 0, 0, 0));
  assert_same(tg_le(a, b), BOOLS(1, 1, 0, 0, 0, 1));
  assert_same(tg_gt(a, b), BOOLS(0, 0, 1, 0, 0, 0));
  assert_same(tg_ge(a, b), BOOLS(0, 1, 1, 0, 0, 1));
}

TEST(unsigned_numbers_compare_without_a_sign) {
  assert_values(tg_lt(VECTOR(TG_UINT32, 1, 4e9), VECTOR(TG_UINT32, 4e9, 1)), 1, 0);
  assert_values(tg_maximum(VECTOR(TG_UINT64, 0x1p63), VECTOR(TG_UINT64, 1)), 0x1p63);
  assert_values(tg_gt(VECTOR(TG_UINT8, 200), VECTOR(TG_INT8, -56)), 1);
}

TEST(maximum_minimum_and_relu_keep_nan) {
  tg_tensor *a = F32(NAN, 1, -INFINITY, -2), *b = F32(1, NAN, 0, INFINITY);
  assert_values(tg_maximum(a, b), NAN, NAN, 0, INFINITY);
  assert_values(tg_minimum(a, b), NAN, NAN, -INFINITY, -2);
  assert_values(tg_relu(a), NAN, 1, 0, 0);
}

TEST(float_division_follows_ieee) {
  assert_values(tg_div(F32(1, -1, 0, 1), F32(0, 0, 0, -0.0)), INFINITY, -INFINITY, NAN, -INFINITY);
  assert_values(tg_div(I32(1, 0), I32(0, 0)), INFINITY, NAN);
  assert_values(tg_floor_div(F32(7.5, -7.5, 7.5, 1, 0), F32(2, 2, -2, 0, 0)), 3, -4, -4, INFINITY,
                NAN);
}

TEST(unary_functions_give_known_answers) {
  assert_values(tg_neg(F32(1, -2)), -1, 2);
  assert_same(tg_neg(I32(1, -2)), I32(-1, 2));
  assert_same(tg_relu(I32(-3, 0, 3)), I32(0, 0, 3));
  assert_near(tg_exp(F32(0, 1, -2)), 1, 2.718281828, 0.135335283);
  assert_near(tg_log(F32(1, 10, 0.5)), 0, 2.302585093, -0.693147181);
  assert_values(tg_sqrt(F32(0, 6.25, -1, INFINITY)), 0, 2.5, NAN, INFINITY);
  assert_same(tg_sqrt(I32(49)), F32(7));
  assert_same(tg_exp(BOOLS(0)), F32(1));
  assert_same(tg_log(VECTOR(TG_INT64, 1)), F32(0));
}

TEST(where_selects_and_broadcasts_all_three) {
  tg_tensor* y = tg_where(tg_reshape(BOOLS(1, 0), SHAPE(2, 1)), I32(1, 2, 3), F32(0.5));
  assert_same(y, MATRIX(2, 3, 1, 2, 3, 0.5, 0.5, 0.5));
  assert_values(tg_where(BOOLS(1, 0), F32(1, NAN), F32(INFINITY, 2)), 1, 2);
  assert_same(tg_where(BOOLS(1, 0), number(3.5), integer(4)), F32(3.5, 4));
}

TEST(operands_broadcast_from_the_last_axis) {
  assert_same(tg_add(MATRIX(2, 1, 10, 20), F32(1, 2, 3)), MATRIX(2, 3, 11, 12, 13, 21, 22, 23));
  tg_tensor* y = tg_mul(counting(SHAPE(2, 1, 2)), MATRIX(2, 1, 1, -1));
  assert_shape(y, 2, 2, 2);
  assert_values(y, 0, 1, 0, -1, 2, 3, -2, -3);
  tg_tensor* empty = tg_add(counting(SHAPE(0, 1)), F32(1, 2));
  assert_shape(realized(empty), 0, 2);
}

TEST(tensors_promote_as_in_pytorch) {
  enum {
    B = TG_BOOL,
    U8 = TG_UINT8,
    I8 = TG_INT8,
    I16 = TG_INT16,
    I = TG_INT32,
    L = TG_INT64,
    F = TG_FLOAT32,
    D = TG_FLOAT64
  };
  // The first row and column are also the operands.
  static const int table[8][8] = {{B, U8, I8, I16, I, L, F, D},   {U8, U8, I16, I16, I, L, F, D},
                                  {I8, I16, I8, I16, I, L, F, D}, {I16, I16, I16, I16, I, L, F, D},
                                  {I, I, I, I, I, L, F, D},       {L, L, L, L, L, L, F, D},
                                  {F, F, F, F, F, F, F, D},       {D, D, D, D, D, D, D, D}};
  for (int i = 0; i < 8; i++) {
    for (int j = 0; j < 8; j++) {
      tg_dtype first = (tg_dtype)table[i][0], second = (tg_dtype)table[0][j];
      begin_case("%s with %s", dtype_name(first), dtype_name(second));
      tg_tensor *a = VECTOR(first, 1, 1), *b = VECTOR(second, 0, 1);
      tg_dtype expected = (tg_dtype)table[i][j];
      assert_same(tg_add(a, b), VECTOR(expected, 1, 2));
      assert_dtype(tg_mul(a, b), expected);
      assert_dtype(tg_maximum(a, b), expected);
      assert_dtype(tg_where(BOOLS(1), a, b), expected);
      assert_dtype(tg_cat(TENSORS(a, b), 0), expected);
      assert_dtype(tg_lt(a, b), TG_BOOL);
    }
  }
  end_case();
}

TEST(a_tensor_of_rank_zero_promotes_only_to_a_higher_kind) {
  tg_tensor* wide_float = tensor_of(TG_FLOAT64, NO_AXES, VALUES(0.5));
  tg_tensor* wide_integer = tensor_of(TG_INT64, NO_AXES, VALUES(3));
  assert_same(tg_add(F32(1), wide_float), F32(1.5));
  assert_same(tg_add(I32(1), wide_integer), I32(4));
  assert_same(tg_add(I32(1), wide_float), F64(1.5));
  assert_dtype(tg_add(tensor_of(TG_FLOAT32, NO_AXES, VALUES(1)), wide_float), TG_FLOAT64);
}

TEST(weak_scalars_take_their_operands_dtype) {
  assert_same(plus(F64(0), 0.1), F64(0.1));
  assert_same(plus(F32(0), 0.1), F32(0.1));
  assert_same(plus(VECTOR(TG_INT64, 1), 0.5), F32(1.5));
  assert_same(tg_add(VECTOR(TG_UINT8, 250), integer(10)), VECTOR(TG_UINT8, 4));
  assert_same(tg_add(F64(0.5), integer(16777217)), F64(16777217.5));
  assert_same(tg_add(BOOLS(1), integer(3)), I32(4));
  assert_same(tg_add(VECTOR(TG_INT64, 1), integer(INT64_C(1) << 40)), VECTOR(TG_INT64, 0x1p40 + 1));
}

TEST(weak_scalars_alone_have_default_dtypes) {
  assert_dtype(number(0.5), TG_FLOAT32);
  assert_dtype(integer(INT32_MAX), TG_INT32);
  assert_dtype(integer(INT64_C(1) << 31), TG_INT64);
  assert_rank_zero(number(0.5));
  assert_values(integer(INT64_C(1) << 31), 0x1p31);
  assert_values(tg_div(integer(7), integer(2)), 3.5);
  // A cast makes a scalar strong.
  assert_same(tg_add(F64(0), tg_cast(number(0.1), TG_FLOAT32)), F64(0.1f));
}

TEST(casts_between_all_dtypes_keep_small_numbers) {
  for (size_t from = 1; from < COUNT(all_dtypes); from++) {
    tg_tensor *x = VECTOR(all_dtypes[from], 0, 1, 100), *casts[COUNT(all_dtypes)];
    for (size_t to = 0; to < COUNT(all_dtypes); to++) casts[to] = tg_cast(x, all_dtypes[to]);
    assert_ok(tg_realize(casts, COUNT(casts)));
    for (size_t to = 0; to < COUNT(all_dtypes); to++) {
      begin_case("%s to %s", dtype_name(all_dtypes[from]), dtype_name(all_dtypes[to]));
      assert_same(casts[to], VECTOR(all_dtypes[to], 0, 1, 100));
    }
  }
  end_case();
  assert_same(tg_cast(BOOLS(0, 1), TG_INT8), VECTOR(TG_INT8, 0, 1));
  assert_same(tg_cast(BOOLS(0, 1), TG_FLOAT64), F64(0, 1));
}

TEST(simplifying_respects_nan_infinity_and_signed_zero) {
  tg_tensor* x = F32(NAN, INFINITY, 3);
  assert_values(times(x, 0), NAN, NAN, 0);
  assert_values(tg_sub(x, x), NAN, NAN, 0);
  assert_values(tg_div(x, x), NAN, NAN, 1);
  assert_values(tg_eq(x, x), 0, 1, 1);
  assert_values(tg_le(x, x), 0, 1, 1);
  assert_values(tg_div(number(1), plus(F32(-0.0), 0)), INFINITY);
  assert_values(tg_div(number(1), tg_sub(number(0), F32(0))), INFINITY);
  assert_values(tg_div(number(1), tg_neg(F32(0))), -INFINITY);
}

TEST(elementwise_operations_refuse_what_does_not_fit) {
  assert_fails(tg_add(counting(SHAPE(2, 3)), counting(SHAPE(4))), TG_ERR_SHAPE, "add", "(2, 3)",
               "(4");
  assert_fails(tg_mul(counting(SHAPE(0)), F32(1, 2)), TG_ERR_SHAPE, "mul");
  assert_fails(tg_where(BOOLS(1, 0), F32(1, 2, 3), F32(1)), TG_ERR_SHAPE, "where");
  assert_fails(tg_where(F32(1), F32(1), F32(1)), TG_ERR_DTYPE, "where", "float32");
  assert_fails(tg_sub(BOOLS(1), BOOLS(1)), TG_ERR_DTYPE, "sub", "bool");
  assert_fails(tg_neg(BOOLS(1)), TG_ERR_DTYPE, "neg", "bool");
  assert_fails(tg_relu(BOOLS(1)), TG_ERR_DTYPE, "relu", "bool");
  assert_fails(tg_cast(F32(1), (tg_dtype)14), TG_ERR_DTYPE, "cast");
  assert_fails(tg_cast(F32(1), TG_NO_DTYPE), TG_ERR_DTYPE);
}

int main(void) { return run_all_tests(); }
