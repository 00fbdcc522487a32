// Each kind of kernel gives the same bits on any number of threads, and compiles for each
// instruction set. The sizes are odd, and large enough to be split over threads.
#include "support/folders.h"
#include "support/shipping.h"
#include "support/testing.h"

typedef struct Kind {
  const char* name;
  tg_tensor* (*compute)(tg_tensor* a, tg_tensor* b);
  int64_t a[4], b[4];  // shapes, which end at the first 0
} Kind;

static tg_tensor* matmul_gelu(tg_tensor* a, tg_tensor* b) { return tg_gelu(tg_matmul(a, b), NULL); }
static tg_tensor* padded(tg_tensor* a, tg_tensor* b) { return tg_conv2d(a, b, NULL, "padding=1"); }
static tg_tensor* strided(tg_tensor* a, tg_tensor* b) { return tg_conv2d(a, b, NULL, "stride=2"); }
static tg_tensor* depthwise(tg_tensor* a, tg_tensor* b) {
  return tg_conv2d(a, b, NULL, "groups=24 padding=1");
}
static tg_tensor* attention(tg_tensor* a, tg_tensor* b) {
  return tg_scaled_dot_product_attention(a, b, b, NULL, "causal=1");
}
static tg_tensor* pooling(tg_tensor* a, tg_tensor* b) {
  return tg_max_pool2d(tg_add(a, b), INTS(3, 3), "stride=2");
}
static tg_tensor* whole_sum(tg_tensor* a, tg_tensor* b) { return sum_all(tg_mul(a, b)); }
static tg_tensor* column_sums(tg_tensor* a, tg_tensor* b) {
  return tg_sum(tg_mul(a, b), AXES(0), false);
}
static tg_tensor* softmax(tg_tensor* a, tg_tensor* b) { return tg_softmax(tg_add(a, b), -1); }
static tg_tensor* transposed(tg_tensor* a, tg_tensor* b) {
  return tg_tanh(tg_add(tg_transpose(a, 0, 1), b));
}
static tg_tensor* halves(tg_tensor* a, tg_tensor* b) {
  return tg_mul(tg_cast(a, TG_BFLOAT16), tg_cast(tg_cast(b, TG_FLOAT16), TG_BFLOAT16));
}
static tg_tensor* scan(tg_tensor* a, tg_tensor* b) { return tg_cumsum(tg_mul(a, b), 0); }
static tg_tensor* sorted(tg_tensor* a, tg_tensor* b) {
  return tg_gather(b, 1, tg_argsort(a, 1, false));
}
static tg_tensor* scattered(tg_tensor* a, tg_tensor* b) {
  return tg_scatter_reduce(a, 0, tg_cast(times(tg_abs(b), 9), TG_INT32), b, NULL);
}

static const Kind kinds[] = {
    {"matmul", matmul_gelu, {131, 1103}, {1103, 277}},
    {"matrix by vector", tg_matmul, {1, 1531}, {1531, 1021}},
    {"batched matmul", tg_matmul, {97, 13, 31}, {97, 31, 19}},
    {"Winograd", padded, {1, 64, 55, 57}, {64, 64, 3, 3}},
    {"direct convolution", strided, {3, 5, 61, 59}, {37, 5, 5, 5}},
    {"depthwise convolution", depthwise, {2, 24, 53, 51}, {24, 1, 3, 3}},
    {"attention", attention, {5, 509, 24}, {5, 509, 24}},
    {"pooling", pooling, {3, 17, 83, 85}, {85}},
    {"whole sum", whole_sum, {1000003}, {1000003}},
    {"column sums", column_sums, {4099, 131}, {131}},
    {"softmax", softmax, {251, 1021}, {1021}},
    {"transpose", transposed, {509, 401}, {509}},
    {"half types", halves, {300007}, {300007}},
    {"scan", scan, {1021, 251}, {251}},
    {"sort", sorted, {127, 1021}, {127, 1021}},
    {"scatter", scattered, {10, 509}, {601, 509}},
};

static size_t rank_of(const int64_t* shape) {
  size_t rank = 0;
  while (rank < 4 && shape[rank] != 0) rank++;
  return rank;
}

static tg_tensor* result_of(const Kind* kind) {
  restart_noise(1);
  tg_tensor* a = noise(TG_FLOAT32, kind->a, rank_of(kind->a));
  return kind->compute(a, noise(TG_FLOAT32, kind->b, rank_of(kind->b)));
}

TEST(every_kind_gives_the_same_bits_on_any_number_of_threads) {
  static const int threads[] = {1, 2, 7, 64};
  // The contexts share a disk cache, so that each kernel is compiled once.
  const char* folder = new_folder();
  Place places[COUNT(threads)];
  for (size_t i = 0; i < COUNT(threads); i++) {
    tg_context* own = tg_context_new(text("threads=%d cache=%s", threads[i], folder));
    places[i] = (Place){own, tg_device_get(own, "CPU")};
  }
  const Place first = {context, cpu};
  for (size_t k = 0; k < COUNT(kinds); k++) {
    SCOPED {
      const void* expected = NULL;
      for (size_t i = 0; i < COUNT(threads); i++) {
        begin_case("%s on %d threads", kinds[k].name, threads[i]);
        use_place(places[i]);
        tg_tensor* result = result_of(&kinds[k]);
        const void* bytes = bytes_of(result);
        if (i == 0) expected = bytes;
        assert_memory_equal(bytes, expected, numel_of(result) * tg_dtype_size(tg_dtype_of(result)));
      }
    }
  }
  use_place(first);
  end_case();
}

// Loading with trust runs the best of the three that this processor can.
TEST(every_kind_compiles_for_avx2_avx512_and_neon) {
  for (size_t k = 0; k < COUNT(kinds); k++) {
    SCOPED {
      const Kind* kind = &kinds[k];
      begin_case("%s", kind->name);
      tg_tensor* a = tg_input(cpu, TG_FLOAT32, kind->a, rank_of(kind->a));
      tg_tensor* b = tg_input(cpu, TG_FLOAT32, kind->b, rank_of(kind->b));
      tg_graph* graph = tg_graph_new(DICT({"a", a}, {"b", b}), DICT({"y", kind->compute(a, b)}));
      tg_jit* jit = tg_graph_compile(graph, NULL);
      const int64_t before = counter("kernels_compiled");
      tg_blob* file = bytes_saved(jit, "native=1 cpus=x86-64-v3,x86-64-v4,aarch64");
      assert_true(counter("kernels_compiled") - before >= 3);

      a = noise(TG_FLOAT32, kind->a, rank_of(kind->a));
      b = noise(TG_FLOAT32, kind->b, rank_of(kind->b));
      assert_close(CALL(loaded_from(file, "trust=1"), a, b), CALL(jit, a, b), 1e-3);
    }
  }
  end_case();
}

int main(void) { return run_all_tests(); }
