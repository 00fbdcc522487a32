// What the compiler does only for large tensors: Winograd's convolution, chains of stages in
// blocks, and packing weights once. Each is held to the same work with that turned off.
#include "support/inspection.h"
#include "support/jits.h"
#include "support/testing.h"

typedef tg_tensor* Model(tg_device* device, const int64_t* sizes);

static tg_tensor* draw(tg_device* device, const int64_t* shape, size_t ndim) {
  return marked(realized(tg_randn(device, TG_FLOAT32, shape, ndim)));
}

static tg_tensor* computed_with(const char* options, Model* model, const int64_t* sizes) {
  return model(tg_device_get(tg_context_new(options), NULL), sizes);
}

// As a share of the largest value.
static double difference(tg_tensor* x, tg_tensor* expected) {
  const double *got = values_of(x), *wanted = values_of(expected);
  double largest = 0, worst = 0;
  for (size_t i = 0, count = numel_of(expected); i < count; i++) {
    largest = fmax(largest, fabs(wanted[i]));
    worst = isnan(got[i]) ? INFINITY : fmax(worst, fabs(got[i] - wanted[i]));
  }
  return worst / largest;
}

static tg_tensor* with_gradient(tg_tensor* y, tg_tensor* x) {
  return tg_cat(TENSORS(tg_flatten(y, 0, -1), tg_flatten(gradient(tg_square(y), x), 0, -1)), 0);
}

enum { Batch, Groups, Inputs, Outputs, Height, Width, Padding };

static tg_tensor* convolution(tg_device* device, const int64_t* n) {
  tg_tensor* x = draw(device, SHAPE(n[Batch], n[Groups] * n[Inputs], n[Height], n[Width]));
  tg_tensor* weight = draw(device, SHAPE(n[Groups] * n[Outputs], n[Inputs], 3, 3));
  tg_tensor* bias = draw(device, SHAPE(n[Groups] * n[Outputs]));
  tg_tensor* y =
      tg_conv2d(x, weight, bias, text("groups=%d padding=%d", (int)n[Groups], (int)n[Padding]));
  return n[Batch] == 1 ? y : with_gradient(y, x);
}

TEST(winograd_is_within_its_documented_error_and_can_be_turned_off) {
  static const int64_t cases[][7] = {{1, 1, 64, 64, 56, 56, 1}, {1, 1, 256, 256, 7, 7, 1},
                                     {3, 1, 37, 61, 23, 18, 0}, {2, 2, 48, 40, 17, 29, 2},
                                     {1, 1, 96, 96, 2, 301, 1}, {24, 1, 32, 32, 30, 30, 1}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    tg_tensor* direct = computed_with("winograd=off", convolution, cases[i]);
    const double error = difference(computed_with("", convolution, cases[i]), direct);
    print_message("Winograd, case %zu: %.1e\n", i, error);
    assert_between(error, 0, 1e-5);
    // Whether the others gain depends on the processor.
    if (i == 0) assert_true(error > 0);
  }
}

enum { Heads, Queries, Keys, Size, Causal, Backward };

static tg_tensor* attention(tg_device* device, const int64_t* n) {
  tg_tensor* query = draw(device, SHAPE(n[Heads], n[Queries], n[Size]));
  tg_tensor* key = draw(device, SHAPE(n[Heads], n[Keys], n[Size]));
  tg_tensor* value = draw(device, SHAPE(n[Heads], n[Keys], n[Size]));
  tg_tensor* y =
      tg_scaled_dot_product_attention(query, key, value, NULL, n[Causal] ? "causal=1" : NULL);
  return n[Backward] ? with_gradient(y, query) : y;
}

TEST(attention_in_blocks_gives_the_values_of_separate_kernels) {
  static const int64_t cases[][6] = {{1, 1531, 1021, 16, 0, 0},
                                     {7, 509, 509, 20, 1, 0},
                                     {300, 61, 67, 8, 1, 1},
                                     {5, 601, 487, 24, 0, 1}};
  for (size_t i = 0; i < COUNT(cases); i++) {
    tg_tensor* apart = computed_with("fuse=off", attention, cases[i]);
    assert_between(difference(computed_with("", attention, cases[i]), apart), 0, 1e-5);
  }
}

static double arena_bytes(tg_tensor* y) {
  const cJSON* arenas = json_array(describe(tg_schedule_new(&y, 1)), "arenas");
  return (double)json_int(cJSON_GetArrayItem(arenas, 0), "bytes");
}

TEST(attention_is_two_kernels_that_store_no_scores) {
  const int64_t sizes[] = {4, 1024, 1024, 32, 0, 0};
  tg_tensor* y = attention(tg_device_get(context, NULL), sizes);
  assert_int_equal(kernels_for(y), 2);
  assert_between(arena_bytes(y), 0, 1 << 20);
}

TEST(long_causal_attention_is_two_kernels_a_band_and_one_to_join_them) {
  const int64_t sizes[] = {32, 1024, 1024, 32, 1, 0};
  tg_tensor* y = attention(tg_device_get(context, NULL), sizes);
  assert_int_equal(kernels_for(y), 9);
  assert_between(arena_bytes(y), 0, 12 << 20);
}

TEST(a_depthwise_convolution_after_another_copies_neither_windows_nor_padding) {
  tg_device* device = tg_device_get(context, NULL);
  tg_tensor* x =
      tg_conv2d(draw(device, SHAPE(1, 24, 29, 31)), draw(device, SHAPE(96, 24, 1, 1)), NULL, NULL);
  tg_tensor* y = tg_conv2d(x, draw(device, SHAPE(96, 1, 3, 3)), NULL, "groups=96 padding=1");
  y = tg_conv2d(y, draw(device, SHAPE(48, 96, 1, 1)), NULL, NULL);
  assert_between(arena_bytes(y), 0, 2.5 * sizeof(float) * 96 * 29 * 31);
}

TEST(a_depthwise_convolution_and_its_gradient_store_nothing_for_each_tap) {
  tg_device* device = tg_device_get(context, NULL);
  const double image_bytes = sizeof(float) * 32 * 14 * 14;
  tg_tensor *x = draw(device, SHAPE(1, 32, 14, 14)), *weight = draw(device, SHAPE(32, 1, 7, 7));
  tg_tensor* strided = tg_conv2d(x, weight, NULL, "groups=32 padding=3 stride=2");
  assert_between(arena_bytes(strided), 0, 3 * image_bytes);
  tg_tensor* y = tg_conv2d(x, weight, NULL, "groups=32 padding=3");
  assert_between(arena_bytes(gradient(tg_square(y), x)), 0, 8 * image_bytes);
}

TEST(many_threads_give_the_bits_of_one) {
  const int64_t image[] = {24, 1, 32, 32, 30, 30, 1}, sequence[] = {5, 601, 487, 24, 1, 1};
  assert_true(difference(computed_with("threads=13", convolution, image),
                         computed_with("threads=1", convolution, image)) == 0);
  assert_true(difference(computed_with("threads=13", attention, sequence),
                         computed_with("threads=1", attention, sequence)) == 0);
}

JIT_FUNCTION(dense) {
  out[0] = tg_relu(tg_matmul(in[0], tg_transpose(user, 0, 1)));
  return NULL;
}

TEST(a_replay_packs_its_weights_only_when_they_have_changed) {
  tg_tensor *x = filled(SHAPE(64, 96), 1), *weight = filled(SHAPE(128, 96), 1);
  tg_jit* jit = tg_jit_new(context, dense, weight, NULL, NULL);
  for (int i = 0; i < 3; i++) assert_all(CALL(jit, x), 96);
  const int64_t before = counter("kernels_run");
  assert_all(CALL(jit, x), 96);
  assert_counter("kernels_run", before + 1);
  assert_ok(tg_assign(part(weight, 0, 128), number(2)));
  assert_all(CALL(jit, x), 192);
}

TEST(a_replay_sees_every_write_to_wrapped_weights) {
  static float memory[128 * 96];
  tg_tensor* weight =
      tg_wrap(cpu, TG_FLOAT32, (int64_t[]){128, 96}, NULL, 2, memory, NULL, NULL, NULL);
  tg_jit* jit = tg_jit_new(context, dense, weight, NULL, NULL);
  for (int call = 1; call <= 5; call++) {
    for (size_t i = 0; i < COUNT(memory); i++) memory[i] = (float)call;
    assert_all(CALL(jit, filled(SHAPE(64, 96), 1)), 96 * call);
  }
}

TEST(an_update_in_place_happens_once_though_its_last_vector_is_short) {
  tg_tensor* x = filled(SHAPE(45, 45), 1);
  assert_ok(tg_assign(x, tg_add(x, tg_transpose(filled(SHAPE(45, 45), 2), 0, 1))));
  assert_all(x, 3);
}

TEST(transposes_of_any_size_move_every_element_to_its_place) {
  static const int64_t sizes[][3] = {{3, 1, 8}, {8, 2, 8}, {7, 5, 300}, {271, 3, 5}, {19, 2, 263}};
  for (size_t i = 0; i < 2 * COUNT(sizes); i++) {
    const int64_t *n = sizes[i / 2], count = n[0] * n[1] * n[2];
    const tg_dtype dtype = i % 2 == 0 ? TG_FLOAT32 : TG_INT64;
    tg_tensor* x = realized(tg_reshape(tg_arange(cpu, dtype, 0, count, 1), n, 3));
    const double* moved = values_of(tg_contiguous(tg_transpose(realized(tg_contiguous(x)), 0, 2)));
    for (int64_t at = 0; at < count; at++) {
      const int64_t last = at % n[0], middle = at / n[0] % n[1], first = at / n[0] / n[1];
      assert_int_equal(moved[at], (last * n[1] + middle) * n[2] + first);
    }
  }
}

TEST(a_sum_of_broadcast_terms_stores_only_its_result) {
  const int64_t n = 256, depth = 1024;
  tg_tensor *a = realized(filled(SHAPE(n, depth, 1), 1)), *b = realized(filled(SHAPE(depth, n), 3));
  tg_tensor* distances = tg_sum(tg_abs(tg_sub(a, b)), SHAPE(1), false);
  const int64_t before = counter("kernels_run");
  realized(distances);
  assert_int_equal(counter("kernels_run") - before, 1);
  assert_all(distances, 2 * depth);
}

int main(void) { return run_all_tests(); }
