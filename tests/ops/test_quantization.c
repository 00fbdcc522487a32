// Weights as int8 values with scales, and graphs that store theirs in a narrower dtype.
#include <float.h>

#include "support/testing.h"

typedef struct Quantized {
  tg_tensor *values, *scales;
} Quantized;

static Quantized quantized(tg_tensor* x, int axis) {
  Quantized q;
  assert_ok(tg_quantize(x, axis, &q.values, &q.scales));
  return q;
}

static tg_tensor* rounded(tg_tensor* x, int axis) {
  const Quantized q = quantized(x, axis);
  return realized(tg_dequantize(q.values, q.scales));
}

static tg_tensor* rounded_to(tg_tensor* x, tg_dtype dtype) {
  return realized(tg_cast(tg_cast(x, dtype), TG_FLOAT32));
}

TEST(each_channel_is_rounded_to_the_nearest_step_of_its_own_scale) {
  tg_tensor* x = MATRIX(2, 3, 127, 0.6, -2.5, 1.2, -254, 7);
  const Quantized rows = quantized(x, 0);
  assert_dtype(rows.values, TG_INT8);
  assert_shape(rows.scales, 2, 1);
  assert_values(rows.scales, 1, 2);
  assert_values(rows.values, 127, 1, -2, 1, -127, 4);
  assert_values(tg_dequantize(rows.values, rows.scales), 127, 1, -2, 2, -254, 8);
  const Quantized columns = quantized(x, -1);
  assert_shape(columns.scales, 1, 3);
  assert_values(columns.values, 127, 0, -45, 1, -127, 127);
}

TEST(every_float_dtype_and_rank_is_within_half_a_step) {
  const tg_dtype dtypes[] = {TG_FLOAT16, TG_BFLOAT16, TG_FLOAT32, TG_FLOAT64};
  for (size_t i = 0; i < COUNT(dtypes); ++i) {
    tg_tensor* x = realized(tg_cast(noise(TG_FLOAT32, SHAPE(3, 5, 7)), dtypes[i]));
    const Quantized q = quantized(x, 1);
    assert_dtype(q.scales, TG_FLOAT32);
    assert_shape(q.scales, 1, 5, 1);
    tg_tensor* steps = tg_div(tg_abs(tg_sub(tg_dequantize(q.values, q.scales), x)), q.scales);
    assert_between(item(tg_max(steps, ALL_AXES, false)), 0.4, 0.5001);
  }
  assert_near(rounded(F32(3, -0.25), 0), 3, -0.25);
}

TEST(a_channel_of_zeros_stays_zeros_and_one_that_is_not_finite_becomes_nan) {
  const Quantized q = quantized(MATRIX(4, 2, 0, 0, 1, NAN, -INFINITY, 1, 127, 3), 0);
  assert_values(q.scales, 1, NAN, NAN, 1);
  assert_values(q.values, 0, 0, 0, 0, 0, 0, 127, 3);
  assert_values(tg_dequantize(q.values, q.scales), 0, 0, NAN, NAN, NAN, NAN, 127, 3);
}

TEST(the_ends_of_the_float_range_stay_in_range) {
  const double least = 0x1p-149;
  const Quantized q = quantized(MATRIX(3, 1, -FLT_MAX, -180 * least, least), 0);
  assert_values(q.values, -127, -127, 0);
  assert_all(tg_isfinite(tg_dequantize(q.values, q.scales)), 1);
}

TEST(bad_arguments_are_refused) {
  Quantized q;
  assert_error(tg_quantize(I32(1, 2), 0, &q.values, &q.scales), TG_ERR_DTYPE, "int32");
  assert_null(q.values);
  assert_error(tg_quantize(F32(1, 2), 1, &q.values, &q.scales), TG_ERR_SHAPE, "axis");
  assert_error(tg_quantize(F32(1, 2), 0, NULL, &q.scales), TG_ERR_ARGUMENT, "NULL");
  q = quantized(counting(SHAPE(3, 3)), 0);
  assert_fails(tg_dequantize(q.scales, q.scales), TG_ERR_DTYPE, "the values");
  assert_fails(tg_dequantize(q.values, q.values), TG_ERR_DTYPE, "the scales");
  assert_fails(tg_dequantize(q.values, F32(1, 2, 3)), TG_ERR_SHAPE, "as many axes");
  assert_fails(tg_dequantize(q.values, MATRIX(2, 1, 1, 2)), TG_ERR_SHAPE, "(2, 1)");
  assert_fails(tg_graph_quantize(NULL, NULL), TG_ERR_ARGUMENT);
}

typedef tg_tensor* (*Model)(tg_tensor* x, tg_tensor* weight);

static tg_graph* graph_of(Model model, tg_tensor* x, tg_tensor* weight) {
  int64_t shape[4];
  for (int axis = 0; axis < tg_ndim(x); ++axis) shape[axis] = tg_dim(x, axis);
  tg_tensor* input = tg_input(cpu, tg_dtype_of(x), shape, tg_ndim(x));
  return tg_graph_new(DICT({"x", input}), DICT({"y", model(input, weight)}));
}

static tg_tensor* applied(tg_graph* graph, tg_tensor* x) {
  return tg_dict_get(tg_graph_apply(graph, DICT({"x", x})), "y");
}

static double saved_size(void* handle) { return (double)tg_blob_size(tg_save_bytes(handle, NULL)); }

// Applied, and also compiled, saved and loaded, the new graph acts as if its weight were `stored`.
static void check_stores(Model model, tg_tensor* x, tg_tensor* weight, const char* options,
                         tg_tensor* stored) {
  tg_graph* graph = tg_graph_quantize(graph_of(model, x, weight), options);
  tg_tensor *expected = model(x, stored), *y;
  assert_close(applied(graph, x), expected, 1e-5);
  tg_blob* file = tg_save_bytes(tg_graph_compile(graph, NULL), NULL);
  assert_ok(
      tg_jit_call(tg_load_bytes(cpu, tg_blob_data(file), tg_blob_size(file), NULL), &x, 1, &y, 1));
  assert_close(y, expected, 1e-5);
}

static tg_tensor* by_transpose(tg_tensor* x, tg_tensor* weight) {
  return tg_matmul(x, tg_transpose(weight, 0, 1));
}
static tg_tensor* from_the_left(tg_tensor* x, tg_tensor* weight) { return tg_matmul(weight, x); }
static tg_tensor* convolution(tg_tensor* x, tg_tensor* weight) {
  return tg_conv2d(x, weight, NULL, "groups=2 padding=1");
}
static tg_tensor* tied(tg_tensor* tokens, tg_tensor* weight) {
  return by_transpose(tg_embedding(tokens, weight), weight);
}

TEST(a_graph_gets_a_scale_for_each_output_in_any_layout) {
  tg_tensor *x = noise(TG_FLOAT32, SHAPE(64, 64)), *weight = noise(TG_FLOAT32, SHAPE(64, 64));
  check_stores(tg_matmul, x, weight, NULL, rounded(weight, 1));
  check_stores(by_transpose, x, weight, "weights=int8", rounded(weight, 0));
  check_stores(from_the_left, x, weight, NULL, rounded(weight, 0));
  check_stores(tg_embedding, I32(5, 63, 0), weight, NULL, rounded(weight, 0));
  tg_tensor* filters = noise(TG_FLOAT32, SHAPE(6, 4, 3, 3));
  check_stores(convolution, noise(TG_FLOAT32, SHAPE(1, 8, 5, 5)), filters, "min_elements=1",
               rounded(filters, 0));
}

TEST(a_graph_stores_half_types) {
  tg_tensor *x = noise(TG_FLOAT32, SHAPE(3, 64)), *weight = noise(TG_FLOAT32, SHAPE(64, 64));
  check_stores(tg_matmul, x, weight, "weights=float16", rounded_to(weight, TG_FLOAT16));
  check_stores(by_transpose, x, weight, "weights=bfloat16", rounded_to(weight, TG_BFLOAT16));
}

TEST(a_tied_weight_is_stored_once_and_the_file_shrinks) {
  tg_tensor *tokens = I32(7, 300), *weight = marked(noise(TG_FLOAT32, SHAPE(512, 256)));
  check_stores(tied, tokens, weight, NULL, rounded(weight, 0));
  tg_graph* graph = graph_of(tied, tokens, weight);
  const double elements = 512 * 256;
  assert_between(saved_size(tg_graph_quantize(graph, NULL)), elements, 1.1 * elements);
  assert_between(saved_size(tg_graph_compile(tg_graph_quantize(graph, "weights=float16"), NULL)),
                 2 * elements, 2.1 * elements);
  assert_same(applied(graph, tokens), tied(tokens, weight));
}

TEST(weights_that_are_small_or_would_not_survive_stay_as_they_are) {
  tg_tensor *x = noise(TG_FLOAT32, SHAPE(3, 64)), *weight = noise(TG_FLOAT32, SHAPE(64, 64));
  check_stores(tg_matmul, x, weight, "min_elements=4097", weight);
  check_stores(tg_add, weight, weight, NULL, weight);
  tg_tensor* huge = realized(times(weight, 1e6));
  check_stores(tg_embedding, I32(1, 2), huge, "weights=float16", huge);
  tg_tensor* masked =
      realized(tg_masked_fill(weight, tg_gt(weight, number(0.9)), number(-INFINITY)));
  check_stores(tg_embedding, I32(1, 2), masked, NULL, masked);
  tg_tensor* narrow = noise(TG_FLOAT32, SHAPE(4096, 1));
  check_stores(tg_embedding, I32(1, 2), narrow, NULL, narrow);
  assert_fails(tg_graph_quantize(graph_of(tg_matmul, x, weight), "weights=int4"), TG_ERR_ARGUMENT,
               "bfloat16");
}

TEST(gradients_reach_the_inputs_of_a_quantized_graph) {
  tg_tensor *x = noise(TG_FLOAT32, SHAPE(3, 64)), *weight = noise(TG_FLOAT32, SHAPE(64, 64));
  tg_graph* graph = tg_graph_quantize(graph_of(tg_matmul, x, weight), NULL);
  assert_close(gradient(applied(graph, x), x), gradient(tg_matmul(x, rounded(weight, 1)), x), 1e-5);
}

int main(void) { return run_all_tests(); }
