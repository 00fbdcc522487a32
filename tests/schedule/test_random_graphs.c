// Compiled kernels must agree with the reference interpreter on random graphs.
#include "support/graph_generator.h"

// One run's disturbances may happen to cancel, but hardly those of three.
enum { jitter_runs = 3 };

static Place reference;
static Place compiled[3];
static bool large;

static Graph* build(Place place, uint64_t seed, uint64_t jitter, bool noted) {
  use_place(place);
  return random_graph(seed, (GraphOptions){.large = large, .jitter = jitter, .noted = noted});
}

static void assert_same_bits(const Value* actual, const Value* expected) {
  size_t size = dtype_size(expected->dtype);
  const char *a = bytes_of(actual->tensor), *b = bytes_of(expected->tensor);
  for (size_t i = 0; i < (size_t)expected->numel; i++) {
    if (!memcmp(a + i * size, b + i * size, size)) continue;
    fail_msg("element %zu of v%d is %.17g, not %.17g", i, expected->id,
             values_of(actual->tensor)[i], values_of(expected->tensor)[i]);
  }
}

// What rounding may do to any element of an output: the most that jitter did to one of them.
static double allowed_error(const Graph* plain, Graph* const* jittered, int output) {
  const Value* value = plain->outputs[output];
  if (value->traits.exact) return 0;
  const double* expected = values_of(value->tensor);
  double moved = 0, largest = 0;
  for (int run = 0; run < jitter_runs; run++) {
    const double* disturbed = values_of(jittered[run]->outputs[output]->tensor);
    for (int64_t i = 0; i < value->numel; i++) {
      assert_true(isfinite(expected[i]) && isfinite(disturbed[i]));
      moved = fmax(moved, fabs(disturbed[i] - expected[i]));
      largest = fmax(largest, fabs(expected[i]));
    }
  }
  // Jitter averages out over a long sum of like terms, and rounding errors need not.
  return 2 * moved + largest * (value->traits.single ? 2e-5 : 1e-12);
}

static void compare_with_interpreter(uint64_t seed) {
  Graph* expected = build(reference, seed, 0, true);
  bool exact = true;
  for (int i = 0; i < expected->output_count; i++) exact &= expected->outputs[i]->traits.exact;
  Graph* jittered[jitter_runs] = {0};
  for (int run = 0; run < jitter_runs && !exact; run++) {
    jittered[run] = build(reference, seed, (uint64_t)run + 1, false);
    assert_int_equal(jittered[run]->value_count, expected->value_count);
  }
  Graph* actual = build(compiled[0], seed, 0, false);
  assert_int_equal(actual->value_count, expected->value_count);

  for (int output = 0; output < expected->output_count; output++) {
    const Value *a = actual->outputs[output], *e = expected->outputs[output];
    assert_dtype(a->tensor, e->dtype);
    assert_string_equal(shape_text(a->tensor), shape_text(e->tensor));
    if (!is_float(e->dtype)) {
      assert_same_bits(a, e);
      continue;
    }
    double error = allowed_error(expected, jittered, output);
    const double *got = values_of(a->tensor), *wanted = values_of(e->tensor);
    for (int64_t i = 0; i < e->numel; i++) {
      if (agree(got[i], wanted[i], error)) continue;
      fail_msg("element %lld of v%d is %.17g, not within %g of %.17g", (long long)i, e->id, got[i],
               error, wanted[i]);
    }
  }
}

static void check_graphs(const char* options, bool large_sizes, uint64_t first, uint64_t count) {
  reference = use_context("interpret=on");
  compiled[0] = use_context(options);
  large = large_sizes;
  for_each_seed(first, count, compare_with_interpreter);
  assert_int_equal(tg_counter(reference.context, "kernels_compiled"), 0);
}

TEST(random_graphs_agree_with_the_interpreter) { check_graphs(NULL, false, 1000, 150); }
TEST(random_graphs_agree_without_simplifying) { check_graphs("simplify=off", false, 2000, 30); }
TEST(random_graphs_agree_without_fusing) { check_graphs("fuse=off", false, 3000, 20); }
TEST(random_graphs_agree_without_vectors) { check_graphs("vectorize=off", false, 4000, 30); }
TEST(large_random_graphs_agree_on_threads) { check_graphs("threads=3", true, 5000, 12); }

static void compare_thread_counts(uint64_t seed) {
  Graph* expected = build(compiled[0], seed, 0, true);
  for (size_t place = 1; place < COUNT(compiled); place++) {
    Graph* actual = build(compiled[place], seed, 0, false);
    note("with threads=%lld", (long long)counter("threads"));
    for (int i = 0; i < expected->output_count; i++) {
      assert_same_bits(actual->outputs[i], expected->outputs[i]);
    }
  }
}

CPU_TEST(random_graphs_give_the_same_bits_on_any_number_of_threads) {
  compiled[0] = use_context("threads=1");
  compiled[1] = use_context("threads=2");
  compiled[2] = use_context("threads=7");
  large = true;
  for_each_seed(6000, 25, compare_thread_counts);
}

// Data that always rounds, in each kind of kernel that splits a sum.
CPU_TEST(long_sums_give_the_same_bits_on_any_number_of_threads) {
  static const char* const options[] = {"threads=1", "threads=2", "threads=7"};
  tg_tensor* first[8] = {0};
  for (size_t place = 0; place < COUNT(options); place++) {
    use_context(options[place]);
    restart_noise(5);
    tg_tensor* x = noise(TG_FLOAT32, SHAPE(37, 20011));
    tg_tensor* images = noise(TG_FLOAT32, SHAPE(33, 5, 30, 29));
    tg_tensor* weight = noise(TG_FLOAT32, SHAPE(19, 5, 3, 3));
    tg_tensor* features = tg_conv2d(images, weight, NULL, NULL);
    tg_tensor* results[] = {sum_all(x),
                            tg_sum(x, AXES(0), false),
                            tg_sum(x, AXES(1), false),
                            tg_softmax(x, 1),
                            tg_matmul(x, tg_transpose(x, 0, 1)),
                            tg_matmul(part(x, 0, 1), tg_transpose(x, 0, 1)),
                            gradient(tg_mul(features, features), weight),
                            tg_randn(cpu, TG_FLOAT32, SHAPE(300007))};
    for (size_t i = 0; i < COUNT(results); i++) {
      begin_case("result %zu with %s", i, options[place]);
      if (place == 0) first[i] = results[i];
      assert_same(results[i], first[i]);
    }
  }
  end_case();
}

int main(void) { return run_all_tests(); }
