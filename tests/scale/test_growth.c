// Each graph of graphs.h goes every way through the library. The tests whose names begin with
// "table" give the rows of docs/limits.md.
#include "scale/graphs.h"
#include "scale/growth.h"

// Kernels repeat along these graphs, so their number must not grow with the size.
enum { most_compiled = 120 };

typedef tg_tensor* Way(Graph* graph, int64_t size);

static tg_tensor* build_on_data(Graph* graph, Build build) {
  return graph(&build, first_parameter(&build));
}

static void* reloaded(void* handle) {
  tg_blob* saved = tg_save_bytes(handle, NULL);
  assert_good(saved);
  return tg_load_bytes(cpu, tg_blob_data(saved), tg_blob_size(saved), NULL);
}

static tg_tensor* computed(Graph* graph, int64_t size) {
  return realized(build_on_data(graph, (Build){.size = size}));
}

static tg_tensor* interpreted(Graph* graph, int64_t size) {
  const Place compiling = {context, cpu};
  use_context("interpret=on");
  tg_tensor* y = computed(graph, size);
  use_place(compiling);
  return tensor_like(y, values_of(y));
}

static tg_tensor* described_and_saved(Graph* graph, int64_t size) {
  tg_tensor* y = build_on_data(graph, (Build){.size = size});
  assert_good(tg_describe(y, NULL));
  assert_good(tg_export_graph(y, "format=dot"));
  return realized(reloaded(y));
}

typedef struct Captured {
  Graph* graph;
  int64_t size;
} Captured;

JIT_FUNCTION(build_graph) {
  const Captured* captured = user;
  Build build = {.size = captured->size};
  first_parameter(&build);
  out[0] = captured->graph(&build, in[0]);
  return NULL;
}

static tg_tensor* replayed(Graph* graph, int64_t size) {
  Captured captured = {graph, size};
  tg_tensor* x = first_parameter(&(Build){0});
  tg_jit* jit = jit_of(build_graph, &captured, "warmup=0");
  CALL(jit, x);
  assert_good(tg_export_graph(jit, NULL));
  return CALL(reloaded(jit), x);
}

static tg_tensor* applied_as_a_graph(Graph* graph, int64_t size) {
  Build build = {.size = size};
  tg_tensor* x = first_parameter(&build);
  tg_tensor* input = tg_input(cpu, TG_FLOAT32, SHAPE(rows, columns));
  tg_graph* made = tg_graph_new(DICT({"x", input}), DICT({"y", graph(&build, input)}));
  assert_good(tg_describe(made, NULL));
  return realized(tg_dict_get(tg_graph_apply(reloaded(made), DICT({"x", x})), "y"));
}

// A sum that notices an element in the wrong place.
static tg_tensor* weighted_sum(tg_tensor* y) {
  const size_t count = numel_of(y);
  double* weights = scratch(count, sizeof *weights);
  for (size_t i = 0; i < count; i++) weights[i] = (double)(i % 7) - 2;
  return sum_all(tg_mul(y, tensor_like(y, weights)));
}

// How fast that sum changes as all the parameters are stretched, from their gradients.
static tg_tensor* differentiated(Graph* graph, int64_t size) {
  Build build = {.size = size, .parameters = scratch(size + 2, sizeof(tg_tensor*))};
  tg_tensor* loss = weighted_sum(graph(&build, first_parameter(&build)));
  tg_tensor** gradients = scratch(build.count, sizeof *gradients);
  assert_ok(tg_gradient(loss, build.parameters, build.count, gradients));
  assert_ok(tg_realize(gradients, build.count));
  double slope = 0;
  for (size_t i = 0; i < build.count; i++) {
    const double* values = values_of(build.parameters[i]);
    const double* slopes = values_of(gradients[i]);
    for (size_t j = numel_of(gradients[i]); j-- > 0;) slope += values[j] * slopes[j];
  }
  return F64(slope);
}

// The same from two evaluations in float64.
static tg_tensor* measured_slope(Graph* graph, int64_t size) {
  const double stretch = 1e-5;
  const Build above = {.size = size, .stepwise = true, .stretch = stretch};
  const Build below = {.size = size, .stepwise = true, .stretch = -stretch};
  const double high = item(weighted_sum(ALONE(build_on_data(graph, above))));
  const double low = item(weighted_sum(ALONE(build_on_data(graph, below))));
  return F64((high - low) / (2 * stretch));
}

typedef struct Trial {
  Graph* graph;
  Way* way;  // NULL for all, one after another
} Trial;

static const struct {
  const char* name;
  Way* way;
} ways[] = {{"computed", computed},
            {"differentiated", differentiated},
            {"replayed", replayed},
            {"described and saved", described_and_saved},
            {"applied as a graph", applied_as_a_graph},
            {"interpreted", interpreted}};

static void run_trial(int64_t size, const void* user) {
  const Trial* trial = user;
  tg_tensor* expected = NULL;
  for (size_t i = 0; i < COUNT(ways); i++) {
    if (trial->way && trial->way != ways[i].way) continue;
    const int64_t compiled = counter("kernels_compiled");
    tg_tensor* y = ALONE(ways[i].way(trial->graph, size));
    stop_measuring();
    assert_between(counter("kernels_compiled") - compiled, 0, most_compiled);
    if (ways[i].way == differentiated) {
      tg_tensor* slope = measured_slope(trial->graph, size);
      assert_true(fabs(item(slope)) > 0.1);
      assert_close(y, slope, 1e-2);
      continue;
    }
    if (!expected) expected = ALONE(build_on_data(trial->graph, (Build){size, .stepwise = true}));
    assert_close(y, expected, 1e-3);
  }
}

static void check_every_way(const char* name, Graph* graph, Sizes sizes) {
  if (!is_full_run()) check_growth(name, run_trial, &(Trial){graph, NULL}, sizes);
  for (size_t i = 0; is_full_run() && i < COUNT(ways); i++) {
    check_growth(text("%s, %s", name, ways[i].name), run_trial, &(Trial){graph, ways[i].way},
                 sizes);
  }
}

#define EVERY_WAY(prefix, graph, quick, full) \
  TEST(prefix##graph) { check_every_way(#graph, graph, (Sizes){quick, full}); }

EVERY_WAY(table_, arithmetic_chain, 4000, 100000)
EVERY_WAY(table_, reshapes_and_permutes, 100, 1000)
EVERY_WAY(table_, diamonds, 50, 50)
EVERY_WAY(table_, layers, 100, 1000)
EVERY_WAY(a_chain_of_, distinct_constants, 600, 30000)
EVERY_WAY(a_chain_of_, math_functions, 100, 20000)
EVERY_WAY(a_chain_of_, assignments, 200, 10000)
EVERY_WAY(a_chain_of_, assignments_to_parts, 100, 10000)
EVERY_WAY(a_chain_of_, pads_and_slices, 100, 1000)
EVERY_WAY(a_chain_of_, views_of_views, 3000, 100000)
EVERY_WAY(a_chain_of_, gathers, 50, 2000)
EVERY_WAY(a_stack_of_, moved_diamonds, 50, 1000)
EVERY_WAY(a_stack_of_, reduced_diamonds, 50, 1000)
EVERY_WAY(an_, unrolled_rnn, 100, 5000)
EVERY_WAY(a_, wide_cat, 100, 10000)
EVERY_WAY(a_, wide_sum, 100, 10000)

int main(void) { return run_all_tests(); }
