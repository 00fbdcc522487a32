// Weights stored as int8 or halves are converted inside the contraction that reads them.
#include "support/inspection.h"
#include "support/jits.h"
#include "support/testing.h"

static const tg_dtype narrow[] = {TG_INT8, TG_UINT8, TG_INT16, TG_FLOAT16, TG_BFLOAT16};

// Small whole numbers, so that every sum is exact in any order.
static tg_tensor* whole(tg_dtype dtype, const int64_t* shape, size_t ndim) {
  const int64_t low = dtype == TG_UINT8 ? 0 : -100;
  return realized(tg_cast(tg_randint(cpu, TG_INT32, shape, ndim, low, 100), dtype));
}

static tg_tensor* wide(tg_tensor* x) { return tg_cast(x, TG_FLOAT32); }

static void assert_same_values(tg_tensor* x, tg_tensor* expected) {
  assert_all(tg_sub(x, expected), 0);
}

JIT_FUNCTION(scaled_product) {
  tg_tensor** weight = user;
  out[0] = tg_matmul(in[0], tg_transpose(tg_mul(wide(weight[0]), weight[1]), 0, 1));
  return NULL;
}

TEST(every_layout_and_size_gives_the_product_of_the_converted_weights) {
  static const int64_t sizes[][3] = {{1, 301, 77}, {3, 64, 1100}, {50, 129, 203}, {7, 1500, 5}};
  for (size_t i = 0; i < COUNT(sizes) * COUNT(narrow); i++) {
    const int64_t* n = sizes[i % COUNT(sizes)];
    const tg_dtype dtype = narrow[i % COUNT(narrow)];
    tg_tensor* x = whole(TG_FLOAT32, SHAPE(n[0], n[1]));
    tg_tensor* weight = i % 3 == 0 ? tg_transpose(whole(dtype, SHAPE(n[2], n[1])), 0, 1)
                                   : whole(dtype, SHAPE(n[1], n[2]));
    tg_tensor* product = realized(tg_matmul(x, wide(weight)));
    assert_same_values(product, tg_matmul(x, realized(tg_contiguous(wide(weight)))));
  }
}

TEST(both_operands_may_be_narrow) {
  tg_tensor *a = whole(TG_INT8, SHAPE(2, 45, 70)), *b = whole(TG_FLOAT16, SHAPE(70, 91));
  tg_tensor* product = realized(tg_matmul(wide(a), wide(b)));
  assert_same_values(product, tg_matmul(realized(wide(a)), realized(wide(b))));
}

TEST(a_scale_that_varies_along_the_sum_stays_inside_it) {
  tg_tensor *x = filled(SHAPE(9, 2), 1),
            *weight = realized(tg_cast(filled(SHAPE(2, 40), 3), TG_INT8));
  tg_tensor* scales = realized(tg_reshape(tg_arange(cpu, TG_FLOAT32, 1, 3, 1), SHAPE(2, 1)));
  assert_all(tg_matmul(x, tg_mul(wide(weight), scales)), 9);
}

TEST(a_replay_is_one_kernel_and_keeps_no_wide_copy) {
  const int64_t depth = 512, columns = 1000;
  for (int64_t rows = 1; rows <= 40; rows += 39) {
    tg_tensor* x = whole(TG_FLOAT32, SHAPE(rows, depth));
    tg_tensor* weight[] = {whole(TG_INT8, SHAPE(columns, depth)),
                           realized(tg_sign(whole(TG_FLOAT32, SHAPE(columns, 1))))};
    tg_tensor* converted = realized(tg_mul(wide(weight[0]), weight[1]));
    tg_tensor* expected = realized(tg_matmul(x, tg_transpose(converted, 0, 1)));
    const int64_t before = counter("live_bytes");
    tg_jit* jit = tg_jit_new(context, scaled_product, weight, NULL, NULL);
    for (int call = 0; call < 3; call++) assert_same_values(CALL(jit, x), expected);
    assert_int_equal(tg_jit_kernel_count(jit), 1);
    assert_between(counter("live_bytes") - before, 0, 3 * depth * columns);
  }
}

TEST(a_convolution_takes_narrow_weights) {
  tg_tensor* x = realized(tg_sign(whole(TG_FLOAT32, SHAPE(1, 64, 28, 28))));
  for (int64_t taps = 1; taps <= 3; taps++) {
    tg_tensor* weight = whole(TG_INT8, SHAPE(64, 64, taps, taps));
    tg_tensor* y = realized(tg_conv2d(x, wide(weight), NULL, "padding=1"));
    assert_same_values(y, tg_conv2d(x, realized(wide(weight)), NULL, "padding=1"));
  }
}

int main(void) { return run_all_tests(); }
