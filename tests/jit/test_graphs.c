// Graphs as objects: applied, differentiated and compiled.
#include "support/testing.h"

// y = relu(x @ weight) and total = sum(y) + shift, for x of shape (1, 2).
static tg_graph* layer(tg_tensor* weight) {
  tg_tensor *x = tg_input(cpu, TG_FLOAT32, SHAPE(1, 2)),
            *shift = tg_input(cpu, TG_FLOAT32, NO_AXES);
  tg_tensor* y = tg_relu(tg_matmul(x, weight));
  tg_graph* graph = tg_graph_new(DICT({"x", x}, {"shift", shift}),
                                 DICT({"y", y}, {"total", tg_add(sum_all(y), shift)}));
  assert_good(graph);
  return graph;
}

static tg_tensor* weights(void) { return MATRIX(2, 2, 1, 2, 3, -4); }
static tg_tensor* scalar(double value) { return tensor_of(TG_FLOAT32, NO_AXES, &value, 1); }

static tg_tensor* apply(tg_graph* graph, tg_tensor* x, const char* output) {
  return tg_dict_get(tg_graph_apply(graph, DICT({"shift", scalar(100)}, {"x", x})), output);
}

TEST(a_graph_applies_lazily_inside_a_larger_computation) {
  tg_graph* graph = layer(weights());
  tg_tensor* once = apply(graph, plus(MATRIX(1, 2, 2, 0), 1), "y");
  tg_tensor* twice = tg_neg(apply(graph, once, "total"));
  assert_counter("kernels_run", 0);
  assert_values(twice, -116);
  assert_values(once, 6, 2);
}

TEST(a_graph_keeps_the_values_that_it_was_built_with) {
  tg_tensor* weight = weights();
  tg_graph* graph = layer(weight);
  tg_jit* jit = tg_graph_compile(graph, NULL);
  assert_ok(tg_assign(weight, times(weight, 0)));
  assert_all(weight, 0);
  tg_release(weight);
  tg_tensor *x = MATRIX(1, 2, 1, 0), *out[2];
  assert_values(apply(graph, x, "y"), 1, 2);
  assert_ok(tg_jit_call(jit, TENSORS(x, scalar(0)), out, 2));
  assert_values(out[0], 1, 2);
}

TEST(gradients_flow_through_a_graph_and_into_its_tensors) {
  tg_tensor *weight = marked(weights()), *x = marked(MATRIX(1, 2, 1, 2));
  tg_tensor* total = apply(layer(weight), x, "total");
  assert_values(total, 107);
  assert_ok(tg_backward(total));
  assert_values(tg_grad(x), 1, 3);
  assert_values(tg_grad(weight), 1, 0, 2, 0);
}

TEST(a_gradient_can_be_a_graphs_output) {
  tg_tensor* x = tg_input(cpu, TG_FLOAT32, SHAPE(2));
  tg_tensor* slope = gradient(tg_mul(x, tg_mul(x, x)), x);
  tg_jit* jit = tg_graph_compile(tg_graph_new(DICT({"x", x}), DICT({"slope", slope})), NULL);
  assert_values(CALL(jit, F32(2, -3)), 12, 27);
}

TEST(a_compiled_graph_describes_itself_with_jit_off_and_after_a_reset) {
  use_context("jit=off");
  tg_jit* jit = tg_graph_compile(layer(weights()), NULL);
  for (int i = 0; i < 2; i++) {
    assert_shape(tg_dict_get(tg_jit_outputs(jit), "y"), 1, 2);
    tg_tensor* out[2];
    assert_ok(tg_jit_call(jit, TENSORS(MATRIX(1, 2, 1, 0), scalar(0)), out, 2));
    assert_values(out[0], 1, 2);
    assert_ok(tg_jit_reset(jit));
  }
}

TEST(a_compiled_graph_needs_no_warming_up) {
  tg_jit* jit = tg_graph_compile(layer(weights()), NULL);
  assert_true(tg_jit_kernel_count(jit) > 0);
  int64_t compiled = counter("kernels_compiled");
  assert_true(compiled > 0);
  for (int i = 1; i <= 3; i++) {
    tg_tensor *x = MATRIX(1, 2, i, 0), *out[2];
    assert_ok(tg_jit_call(jit, TENSORS(x, scalar(10)), out, 2));
    assert_values(out[0], i, 2 * i);
    assert_values(out[1], 3 * i + 10);
    tg_dict* named = tg_jit_call_dict(jit, DICT({"shift", scalar(20)}, {"x", x}), NULL);
    assert_values(tg_dict_get(named, "total"), 3 * i + 20);
  }
  assert_counter("kernels_compiled", compiled);
  tg_tensor* out[2];
  assert_error(tg_jit_call(jit, TENSORS(F32(1, 2), scalar(0)), out, 2), TG_ERR_JIT, "(1, 2)");
}

TEST(a_graph_takes_any_size_in_its_variables_range) {
  tg_tensor *n = tg_variable(cpu, "n", 1, 30, 4), *offset = tg_variable(cpu, "offset", 0, 9, 0);
  tg_tensor* x = tg_input_sym(cpu, TG_FLOAT32, &n, 1);
  tg_tensor* y = tg_add(tg_add(sum_all(x), n), offset);
  tg_graph* graph = tg_graph_new(DICT({"x", x}, {"offset", offset}), DICT({"y", y}));
  tg_jit* jit = tg_graph_compile(graph, NULL);
  int64_t compiled = counter("kernels_compiled");
  for (int size = 1; size <= 30; size++) {
    tg_tensor* shift = tg_variable(cpu, "offset", 0, 9, size % 10);
    assert_values(CALL(jit, filled(SHAPE(size), 2), shift), 3 * size + size % 10);
  }
  assert_counter("kernels_compiled", compiled);
  tg_tensor* five = tg_variable(cpu, "offset", 0, 9, 5);
  tg_dict* out = tg_graph_apply(graph, DICT({"x", filled(SHAPE(7), 2)}, {"offset", five}));
  assert_values(tg_dict_get(out, "y"), 26);
  tg_tensor* too_long = filled(SHAPE(31), 2);
  assert_error(CALL_ERROR(jit, too_long, five), TG_ERR_JIT, "31");
  assert_fails(tg_graph_apply(graph, DICT({"x", too_long}, {"offset", five})), TG_ERR_SHAPE);
}

JIT_FUNCTION(apply_graph) {
  tg_dict* inputs = tg_dict_new();
  TRY(tg_dict_set(inputs, "x", in[0]));
  TRY(tg_dict_set(inputs, "shift", in[1]));
  out[0] = tg_dict_get(tg_graph_apply(user, inputs), "total");
  return NULL;
}

TEST(a_graph_can_be_applied_under_a_jit_and_in_another_graph) {
  tg_graph* inner = layer(weights());
  tg_jit* jit = jit_of(apply_graph, inner, NULL);
  for (int i = 0; i < 4; i++) assert_values(CALL(jit, MATRIX(1, 2, i, 0), scalar(1)), 3 * i + 1);
  tg_tensor* x = tg_input(cpu, TG_FLOAT32, SHAPE(1, 2));
  tg_graph* outer = tg_graph_new(DICT({"x", x}), DICT({"y", apply(inner, tg_neg(x), "total")}));
  assert_values(CALL(tg_graph_compile(outer, NULL), MATRIX(1, 2, -1, 0)), 103);
}

TEST(a_placeholder_has_no_values) {
  tg_tensor* x = tg_input(cpu, TG_FLOAT32, SHAPE(2));
  assert_shape(tg_neg(x), 2);
  assert_error(tg_realize(&x, 1), TG_ERR_ARGUMENT, "placeholder");
  assert_error(tg_realize(TENSORS(tg_add(x, F32(1, 2)))), TG_ERR_ARGUMENT);
}

TEST(a_graph_refuses_inputs_that_do_not_fit) {
  tg_tensor *a = tg_input(cpu, TG_FLOAT32, SHAPE(2)), *b = tg_input(cpu, TG_FLOAT32, SHAPE(2));
  tg_tensor* x = F32(1, 2);
  assert_fails(tg_graph_new(DICT({"a", a}), DICT({"y", tg_add(a, b)})), TG_ERR_ARGUMENT,
               "placeholder");
  assert_fails(tg_graph_new(DICT({"data", x}), DICT({"y", tg_neg(x)})), TG_ERR_ARGUMENT, "data");
  assert_fails(tg_graph_new(DICT({"a", a}), DICT({"y", cpu})), TG_ERR_ARGUMENT);

  tg_graph* graph = tg_graph_new(DICT({"pixels", a}), DICT({"y", tg_neg(a)}));
  assert_fails(tg_graph_apply(graph, tg_dict_new()), TG_ERR_ARGUMENT, "pixels");
  assert_fails(tg_graph_apply(graph, DICT({"pixels", x}, {"extra", x})), TG_ERR_ARGUMENT, "extra");
  assert_fails(tg_graph_apply(graph, DICT({"pixels", F32(1)})), TG_ERR_SHAPE, "pixels");
  assert_fails(tg_graph_apply(graph, DICT({"pixels", I32(1, 2)})), TG_ERR_DTYPE, "pixels");
  tg_tensor* elsewhere = tg_to(x, tg_device_get(context, "CPU:1"));
  assert_fails(tg_graph_apply(graph, DICT({"pixels", elsewhere})), TG_ERR_DEVICE, "pixels");
}

TEST(a_graph_without_inputs_says_so) {
  tg_graph* graph = tg_graph_new(tg_dict_new(), DICT({"y", plus(F32(1), 1)}));
  assert_fails(tg_graph_apply(graph, DICT({"x", F32(1)})), TG_ERR_ARGUMENT, "the inputs are none");
}

int main(void) { return run_all_tests(); }
