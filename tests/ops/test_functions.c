// Known answers of the functions, activations and further elementwise operations.
#include "support/testing.h"

TEST(functions_of_one_element_give_known_answers) {
  const double x = 0.75, sigmoid = 1 / (1 + exp(-x));
  const struct {
    tg_tensor* (*function)(tg_tensor*);
    double expected;
  } cases[] = {{tg_abs, x},
               {tg_sign, 1},
               {tg_square, x * x},
               {tg_rsqrt, 1 / sqrt(x)},
               {tg_reciprocal, 1 / x},
               {tg_exp2, exp2(x)},
               {tg_expm1, expm1(x)},
               {tg_log2, log2(x)},
               {tg_log10, log10(x)},
               {tg_log1p, log1p(x)},
               {tg_sin, sin(x)},
               {tg_cos, cos(x)},
               {tg_tan, tan(x)},
               {tg_asin, asin(x)},
               {tg_acos, acos(x)},
               {tg_atan, atan(x)},
               {tg_sinh, sinh(x)},
               {tg_cosh, cosh(x)},
               {tg_tanh, tanh(x)},
               {tg_asinh, asinh(x)},
               {tg_acosh, NAN},
               {tg_atanh, atanh(x)},
               {tg_erf, erf(x)},
               {tg_floor, 0},
               {tg_ceil, 1},
               {tg_round, 1},
               {tg_trunc, 0},
               {tg_relu6, x},
               {tg_quick_gelu, x / (1 + exp(-1.702 * x))},
               {tg_sigmoid, sigmoid},
               {tg_logsigmoid, log(sigmoid)},
               {tg_silu, x * sigmoid},
               {tg_hardswish, x * (x + 3) / 6},
               {tg_mish, x * tanh(log1p(exp(x)))},
               {tg_softsign, x / (1 + x)},
               {tg_logical_not, 0}};
  for (int interpret = 0; interpret < 2; interpret++) {
    use_context(interpret ? "interpret=on" : NULL);
    for (size_t i = 0; i < COUNT(cases); i++) {
      begin_case("function %zu", i);
      assert_near(cases[i].function(F32(x)), cases[i].expected);
      assert_near(cases[i].function(number(x)), cases[i].expected);
      assert_fails(cases[i].function(NULL), TG_ERR_ARGUMENT, "NULL");
    }
  }
  end_case();
}

TEST(activations_take_their_parameters) {
  tg_tensor* x = F32(-1, 2);
  assert_values(tg_leaky_relu(x, 0.25), -0.25, 2);
  assert_near(tg_elu(x, 3), 3 * expm1(-1), 2);
  assert_near(tg_celu(x, 4), 4 * expm1(-0.25), 2);
  assert_near(tg_selu(x, 3, 5), 15 * expm1(-1), 10);
  assert_near(tg_gelu(x, NULL), -0.158655254, 1.954499736);
  assert_near(tg_gelu(x, "approximate=tanh"), -0.158808009, 1.954597694);
  assert_values(tg_hardsigmoid(x, 0.25, 0.75), 0.5, 1);
  assert_values(tg_hardtanh(x, -0.5, 3), -0.5, 2);
  assert_near(tg_softplus(x, 3), log1p(exp(-3)) / 3, log1p(exp(6)) / 3);
  assert_fails(tg_celu(x, 0), TG_ERR_ARGUMENT, "celu", "alpha");
  assert_fails(tg_softplus(x, 0), TG_ERR_ARGUMENT, "softplus", "beta");
  assert_fails(tg_hardtanh(x, 1, -1), TG_ERR_ARGUMENT, "hardtanh", "order");
  assert_fails(tg_gelu(x, "approximate=fast"), TG_ERR_ARGUMENT, "gelu", "tanh");
}

TEST(numbers_are_classified) {
  tg_tensor* x = F32(NAN, INFINITY, -INFINITY, 3);
  assert_same(tg_isnan(x), BOOLS(1, 0, 0, 0));
  assert_same(tg_isinf(x), BOOLS(0, 1, 1, 0));
  assert_same(tg_isposinf(x), BOOLS(0, 1, 0, 0));
  assert_same(tg_isneginf(x), BOOLS(0, 0, 1, 0));
  assert_same(tg_isfinite(x), BOOLS(0, 0, 0, 1));
  assert_same(tg_isclose(x, F32(NAN, INFINITY, 0, 3.1), "atol=0.2"), BOOLS(0, 1, 0, 1));
  assert_values(tg_allclose(x, x, NULL), 0);
  assert_values(tg_allclose(x, x, "equal_nan=on"), 1);
  assert_fails(tg_isclose(x, x, "rtol=-1"), TG_ERR_ARGUMENT, "isclose", "rtol");
  assert_fails(tg_allclose(x, NULL, NULL), TG_ERR_ARGUMENT, "allclose", "NULL");
}

TEST(operations_of_two_operands_give_known_answers) {
  const struct {
    tg_tensor* (*function)(tg_tensor*, tg_tensor*);
    double expected;
  } cases[] = {{tg_trunc_div, -3},  {tg_mod, 1},         {tg_fmod, -2},
               {tg_pow, -1331},     {tg_copysign, 11},   {tg_logaddexp, log(exp(-11) + exp(3))},
               {tg_bitwise_and, 1}, {tg_bitwise_or, -9}, {tg_bitwise_xor, -10},
               {tg_lshift, -88},    {tg_rshift, -2}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    begin_case("operation %zu", i);
    assert_near(cases[i].function(I32(-11), I32(3)), cases[i].expected);
    assert_near(cases[i].function(integer(-11), integer(3)), cases[i].expected);
    assert_fails(cases[i].function(I32(1), NULL), TG_ERR_ARGUMENT, "NULL");
    assert_fails(cases[i].function(I32(1, 2), I32(1, 2, 3)), TG_ERR_SHAPE);
  }
  end_case();
  assert_same(tg_bitwise_not(I32(5)), I32(-6));
  assert_fails(tg_bitwise_not(F32(5)), TG_ERR_DTYPE, "bitwise_not", "float32");
}

TEST(clamp_and_lerp_give_known_answers) {
  tg_tensor* x = F32(-2, 0.5, 7);
  assert_values(tg_clamp(x, number(0), number(3)), 0, 0.5, 3);
  assert_values(tg_clamp(x, NULL, F32(1)), -2, 0.5, 1);
  assert_values(tg_lerp(x, number(4), F32(0.25, 1, 2)), -0.5, 4, 1);
  assert_fails(tg_clamp(x, NULL, NULL), TG_ERR_ARGUMENT, "clamp", "bound");
  assert_fails(tg_lerp(x, x, NULL), TG_ERR_ARGUMENT, "lerp", "NULL");
}

TEST(a_bitcast_resizes_the_last_axis) {
  tg_tensor* bytes = tg_bitcast(F32(1, -2), TG_UINT8);
  assert_same(bytes, VECTOR(TG_UINT8, 0, 0, 0x80, 0x3f, 0, 0, 0, 0xc0));
  assert_same(tg_bitcast(bytes, TG_FLOAT32), F32(1, -2));
  assert_fails(tg_bitcast(F32(1, 2, 3), TG_INT64), TG_ERR_SHAPE, "bitcast", "multiple of 2");
  assert_fails(tg_bitcast(bytes, TG_BOOL), TG_ERR_DTYPE, "bool");
  assert_fails(tg_bitcast(bytes, (tg_dtype)14), TG_ERR_DTYPE);
}

TEST(a_bitcast_resizes_a_variable_axis_if_it_always_divides) {
  tg_tensor* x = tg_slice_sym(F32(1, -2, 3), 0, integer(0), tg_variable(cpu, "n", 1, 3, 2), 1);
  assert_values(tg_bitcast(tg_bitcast(x, TG_INT16), TG_FLOAT32), 1, -2);
  assert_fails(tg_bitcast(x, TG_FLOAT64), TG_ERR_SHAPE, "multiple of 2");
}

TEST(a_remainder_of_sizes_is_a_size) {
  tg_tensor* size = tg_mod(tg_variable(cpu, "n", 1, 20, 11), integer(4));
  assert_values(tg_slice_sym(F32(5, 6, 7, 8), 0, integer(0), size, 1), 5, 6, 7);
}

TEST(an_overflow_does_not_reach_the_gradient_of_elu_or_sigmoid) {
  tg_tensor* x = F32(120, -300);
  assert_values(gradient(tg_elu(x, 1), x), 1, 0);
  assert_values(gradient(tg_sigmoid(x), x), 0, 0);
}

TEST(remainders_have_the_sign_of_their_division) {
  for (int floats = 0; floats < 2; floats++) {
    tg_dtype dtype = floats ? TG_FLOAT32 : TG_INT32;
    tg_tensor *a = VECTOR(dtype, -9, 9), *b = VECTOR(dtype, 4, -4);
    assert_values(tg_floor_div(a, b), -3, -3);
    assert_values(tg_mod(a, b), 3, -3);
    assert_values(tg_trunc_div(a, b), -2, -2);
    assert_values(tg_fmod(a, b), -1, 1);
  }
}

TEST(no_integer_division_raises_a_signal) {
  tg_tensor *a = I32(7, -7, INT32_MIN), *b = I32(0, 0, -1);
  assert_values(tg_trunc_div(a, b), 0, 0, INT32_MIN);
  assert_values(tg_mod(a, b), 0, 0, 0);
  assert_values(tg_fmod(a, b), 0, 0, 0);
}

TEST(a_lossy_cast_is_not_folded_away) {
  assert_values(tg_cast(tg_cast(F32(2049, 70000), TG_FLOAT16), TG_FLOAT32), 2048, INFINITY);
}

TEST(a_huge_angle_is_reduced_exactly) {
  assert_near(tg_cos(F32(1e8, 1e30)), -0.363385, cos(1e30f));
  assert_near(tg_sin(F64(1e300)), sin(1e300));
}

int main(void) { return run_all_tests(); }
