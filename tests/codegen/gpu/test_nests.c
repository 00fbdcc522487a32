// Each way of sharing a kernel among threads, at sizes that fill no warp or tile evenly, against
// the interpreter. TG_TEST_DEVICE names the GPU.
#include "support/testing.h"

static Place tested, oracle;
static const double* expected;

static void begin_pass(int pass) {
  use_place(pass == 0 ? oracle : tested);
  restart_noise(1);
}

static void end_pass(int line, int pass, tg_tensor* x, double tolerance) {
  const bool is_half = tg_dtype_of(x) == TG_FLOAT16 || tg_dtype_of(x) == TG_BFLOAT16;
  if (is_half) x = tg_cast(x, TG_FLOAT32);
  if (pass == 0) {
    expected = values_of(x);
  } else {
    check_array(__FILE__, line, x, expected, numel_of(x), tolerance);
  }
}

#define assert_agrees(expression, tolerance) \
  for (int pass = 0; pass < 2; pass++)       \
  begin_pass(pass), end_pass(__LINE__, pass, expression, tolerance)

static void set_up(void) {
  tested = (Place){context, cpu};
  oracle = use_context("interpret=on");
  oracle.cpu = tg_device_get(oracle.context, "CPU");
}

#define FLOATS(...) noise(TG_FLOAT32, SHAPE(__VA_ARGS__))
#define SMALL_INTS(...) noise(TG_INT32, SHAPE(__VA_ARGS__))
#define HALVES(dtype, ...) realized(tg_cast(FLOATS(__VA_ARGS__), dtype))
#define INDICES(size, ...) realized(tg_mod(SMALL_INTS(__VA_ARGS__), integer(size)))

TEST(pointwise_kernels_broadcast_and_transpose) {
  set_up();
  assert_agrees(tg_mul(tg_tanh(FLOATS(131, 257)), FLOATS(257)), 1e-6);
  assert_agrees(tg_contiguous(tg_transpose(FLOATS(3, 37, 24), 1, 2)), 0);
}

static tg_tensor* edge_cases_of_integers(tg_dtype dtype, double least) {
  tg_tensor* a = VECTOR(dtype, least, least, 7, -9, 9, 100);
  tg_tensor* b = VECTOR(dtype, -1, least, 0, 4, -4, 67);
  tg_tensor* quotient = tg_floor_div(a, b);
  return tg_cat(
      TENSORS(quotient, tg_mod(a, b), tg_mul(a, b), tg_neg(a), tg_lshift(a, b), tg_rshift(a, b)),
      0);
}

static tg_tensor* casts_that_overflow(void) {
  tg_tensor* x = F32(NAN, INFINITY, -INFINITY, 3e9, -3e9, 1e19, 300.7, -0.9, -129, 65520);
  const tg_dtype dtypes[] = {TG_BOOL,   TG_INT8,  TG_UINT8,  TG_INT16,   TG_INT32,
                             TG_UINT32, TG_INT64, TG_UINT64, TG_FLOAT16, TG_BFLOAT16};
  tg_tensor* results[COUNT(dtypes)];
  for (size_t i = 0; i < COUNT(dtypes); i++)
    results[i] = tg_cast(tg_cast(x, dtypes[i]), TG_FLOAT32);
  return tg_cat(results, COUNT(results), 0);
}

TEST(what_c_leaves_undefined_is_defined) {
  set_up();
  assert_agrees(edge_cases_of_integers(TG_INT8, INT8_MIN), 0);
  assert_agrees(edge_cases_of_integers(TG_INT64, (double)INT64_MIN), 0);
  assert_agrees(casts_that_overflow(), 0);
}

TEST(a_product_is_rounded_before_it_is_added) {
  tg_tensor* x = F32(1 + 0x1p-13);
  assert_values(tg_sub(tg_mul(x, x), F32(1 + 0x1p-12)), 0);
}

TEST(positions_past_32_bits_are_kept) {
  const int64_t edge = INT64_C(1) << 31;
  tg_tensor* wide = tg_reshape(tg_expand(MATRIX(3, 1, 1, 2, 3), SHAPE(3, edge / 2)), SHAPE(-1));
  assert_values(plus(part(wide, edge - 1, edge + 1), 1), 3, 4);
}

TEST(teams_reduce_rows_and_columns) {
  set_up();
  assert_agrees(tg_softmax(FLOATS(37, 301), 1), 1e-6);
  assert_agrees(tg_softmax(FLOATS(3, 4099), 1), 1e-6);
  assert_agrees(tg_softmax(FLOATS(301, 37), 0), 1e-6);
  assert_agrees(tg_var(FLOATS(9, 5, 7, 11), AXES(0, 2, 3), false, 0), 1e-6);
  assert_agrees(tg_sum(SMALL_INTS(5003, 3), AXES(0), false), 0);
  assert_agrees(tg_max(noise(TG_INT8, SHAPE(5, 700)), AXES(1), false), 0);
}

TEST(a_long_sum_is_accurate_and_keeps_what_is_not_finite) {
  enum { count = 1000003 };
  tg_tensor* tenths = filled(SHAPE(count), 0.1);
  assert_near(sum_all(tenths), count * (double)0.1f);
  tg_tensor* rows = tg_cat(TENSORS(MATRIX(3, 1, INFINITY, NAN, 1), filled(SHAPE(3, 9000), 1)), 1);
  assert_values(tg_sum(realized(rows), AXES(1), false), INFINITY, NAN, 9001);
  assert_values(tg_max(rows, AXES(1), false), INFINITY, NAN, 1);
}

TEST(products_of_every_shape_agree) {
  set_up();
  assert_agrees(tg_relu(tg_add(tg_matmul(FLOATS(125, 37), FLOATS(37, 250)), FLOATS(250))), 1e-5);
  assert_agrees(tg_matmul(FLOATS(3, 17, 33), tg_transpose(FLOATS(3, 45, 33), 1, 2)), 1e-5);
  assert_agrees(tg_matmul(SMALL_INTS(9, 9001), SMALL_INTS(9001, 11)), 0);
  assert_agrees(tg_matmul(FLOATS(2, 301), FLOATS(301, 67)), 1e-5);
}

// A partial step must add zeros, and not what it read in their place times zero.
TEST(an_infinity_stays_in_its_own_row) {
  tg_tensor* a = realized(tg_pad(filled(SHAPE(8, 20), 1), INTS(0, 1), INFINITY, NULL));
  assert_all(tg_matmul(a, filled(SHAPE(21, 9), 1)), INFINITY);
}

TEST(products_of_halves_agree) {
  set_up();
  assert_agrees(tg_matmul(HALVES(TG_FLOAT16, 125, 71), HALVES(TG_FLOAT16, 71, 250)), 1e-3);
  assert_agrees(
      tg_matmul(HALVES(TG_BFLOAT16, 2, 19, 45), tg_transpose(HALVES(TG_BFLOAT16, 2, 37, 45), 1, 2)),
      8e-3);
}

static tg_tensor* convolution_with_gradients(const char* options) {
  tg_tensor* x = marked(FLOATS(3, 9, 15, 13));
  tg_tensor* w = marked(FLOATS(11, 9, 3, 3));
  tg_tensor* y = tg_conv2d(x, w, NULL, options);
  tg_tensor* results[3] = {y};
  assert_ok(tg_gradient_with(y, y, TENSORS(x, w), results + 1));
  for (int i = 0; i < 3; i++) results[i] = tg_reshape(realized(results[i]), SHAPE(-1));
  return tg_cat(results, 3, 0);
}

TEST(a_convolution_and_its_gradients_agree) {
  set_up();
  assert_agrees(convolution_with_gradients("padding=1"), 2e-4);
}

TEST(scans_agree_along_any_axis) {
  set_up();
  assert_agrees(tg_cumsum(FLOATS(3, 5003), 1), 1e-6);
  assert_agrees(tg_cumsum(SMALL_INTS(301, 37), 0), 0);
  assert_agrees(tg_logcumsumexp(FLOATS(5, 70), 1), 1e-5);
  assert_agrees(tg_cumprod(counting(SHAPE(4001)), 0), 0);
}

TEST(sorts_are_stable) {
  set_up();
  assert_agrees(tg_argsort(SMALL_INTS(2, 1031), 1, true), 0);
  assert_agrees(tg_argsort(FLOATS(37, 5), 0, false), 0);
}

TEST(scatters_keep_their_order) {
  set_up();
  assert_agrees(tg_scatter(FLOATS(7, 5), 0, INDICES(7, 301, 5), FLOATS(301, 5)), 0);
  assert_agrees(tg_scatter_reduce(SMALL_INTS(7), 0, INDICES(7, 999), SMALL_INTS(999), "reduce=sum"),
                0);
}

static tg_tensor* attention_to(int64_t length) {
  tg_tensor* keys = FLOATS(300, 19);
  tg_tensor* seen =
      tg_slice_sym(keys, 0, integer(0), tg_variable(cpu, "length", 1, 300, length), 1);
  tg_tensor* scores = tg_matmul(FLOATS(21, 19), tg_transpose(seen, 0, 1));
  return tg_matmul(tg_cumsum(tg_softmax(scores, 1), 1), seen);
}

TEST(sizes_may_be_variables) {
  set_up();
  const int64_t lengths[] = {1, 77, 300};
  for (size_t i = 0; i < COUNT(lengths); i++) assert_agrees(attention_to(lengths[i]), 2e-5);
}

int main(void) { return run_all_tests(); }
