// Jobs with long lists of tensors, and long loops.
#include "scale/growth.h"

static tg_tensor** numbered_vectors(int64_t count) {
  tg_tensor** vectors = scratch(count, sizeof *vectors);
  for (int64_t i = 0; i < count; i++) vectors[i] = F32((double)i + 1, -1);
  return vectors;
}

typedef struct Model {
  tg_tensor** parameters;
  int64_t count;
  tg_optimizer* optimizer;
} Model;

// Every gradient is 1 before it is clipped, so each step of Adam takes the learning rate off.
JIT_FUNCTION(train) {
  const Model* model = user;
  TRY(tg_optimizer_zero_grad(model->optimizer));
  out[0] = sum_all(tg_cat(model->parameters, model->count, 0));
  TRY(tg_backward(out[0]));
  TRY(tg_check(tg_clip_grad_norm(model->parameters, model->count, 1)));
  return tg_optimizer_step(model->optimizer);
}

static void train_parameters(int64_t count, UNUSED const void* user) {
  assert_ok(tg_context_set(context, "training=on"));
  Model model = {numbered_vectors(count), count, NULL};
  model.optimizer = tg_adam(model.parameters, count, 0.25, NULL);
  tg_jit* jit = jit_of(train, &model, NULL);
  tg_tensor* loss = NULL;
  for (int step = 0; step < 4; step++) assert_ok(tg_jit_call(jit, NULL, 0, &loss, 1));
  stop_measuring();
  assert_int_equal(function_calls, 2);
  for (int64_t i = 0; i < count; i++)
    assert_array(model.parameters[i], VALUES((double)i, -2), 1e-4);
}

TEST(an_optimizer_of_many_parameters) {
  check_growth("parameters, 4 steps under a JIT", train_parameters, NULL, (Sizes){200, 10000});
}

// Each output depends on all the inputs before it, and each input is written.
JIT_FUNCTION(running_sums) {
  for (size_t i = 0; i < n_in; i++) {
    out[i] = i == 0 ? tg_clone(in[0]) : tg_add(out[i - 1], in[i]);
    TRY(tg_assign(in[i], tg_neg(in[i])));
  }
  return NULL;
}

static void call_with_lists(int64_t count, UNUSED const void* user) {
  tg_tensor** inputs = numbered_vectors(count);
  tg_tensor** outputs = scratch(count, sizeof *outputs);
  tg_jit* jit = jit_of(running_sums, NULL, "strict=on");
  for (int call = 0; call < 10; call++) assert_ok(tg_jit_call(jit, inputs, count, outputs, count));
  tg_blob* saved = tg_save_bytes(jit, NULL);
  tg_jit* loaded = tg_load_bytes(cpu, tg_blob_data(saved), tg_blob_size(saved), NULL);
  marked(inputs[0]);
  assert_ok(tg_jit_call_cancellable(loaded, inputs, count, outputs, count, tg_token_new()));
  stop_measuring();
  for (int64_t i = 0; i < count; i++) {
    const double n = (double)i + 1;
    assert_values(inputs[i], -n, 1);
    assert_array(outputs[i], VALUES(n * (n + 1) / 2, -n), 1e-3);
  }
  // However many they are, none may give a part of a gradient.
  tg_tensor* loss = sum_all(tg_add(outputs[count - 1], inputs[0]));
  assert_error(tg_backward(loss), TG_ERR_JIT, "keeps no history");
}

TEST(a_jit_of_many_inputs_and_outputs) {
  check_growth("inputs and outputs, 11 calls", call_with_lists, NULL, (Sizes){1000, 10000});
}

JIT_FUNCTION(add_again_and_again) {
  for (size_t i = 0; i < n_out; i++) out[i] = tg_add(i == 0 ? in[0] : out[i - 1], user);
  return NULL;
}

// The last outputs are past those whose ancestors a capture lists.
TEST(no_output_of_many_hides_a_weight_from_a_gradient) {
  enum { count = 1000 };
  assert_ok(tg_context_set(context, "training=on"));
  tg_tensor* weight = F32(1);
  tg_optimizer* optimizer = tg_sgd(&weight, 1, 1, NULL);
  tg_jit* jit = jit_of(add_again_and_again, weight, "warmup=0");
  tg_tensor* x = F32(0);
  tg_tensor* outputs[count];
  assert_ok(tg_jit_call(jit, &x, 1, outputs, count));
  assert_ok(tg_set_grad(weight, F32(-1)));
  assert_ok(tg_optimizer_step(optimizer));
  assert_ok(tg_jit_call(jit, &x, 1, outputs, count));
  assert_values(outputs[count - 1], 2 * count);
  assert_error(tg_backward(tg_mul(outputs[count - 1], marked(F32(1)))), TG_ERR_JIT, "no history");
}

// Each keeps its history, back to the marked tensor.
static void assign_in_a_loop(int64_t count, UNUSED const void* user) {
  tg_tensor* start = marked(F32(1, 2));
  tg_tensor* y = tg_clone(start);
  for (int64_t i = 0; i < count; i++) {
    assert_ok(tg_assign(y, plus(y, 1)));
    realized(y);
  }
  assert_values(y, (double)count + 1, (double)count + 2);
  assert_values(gradient(y, start), 1, 1);
}

TEST(a_loop_of_realized_assignments) {
  check_growth("realized assignments", assign_in_a_loop, NULL, (Sizes){3000, 100000});
}

// Each term's history is cut, and the gradient must prove that no wanted tensor lies behind a cut.
static void differentiate_past_cuts(int64_t count, UNUSED const void* user) {
  tg_tensor** sources = numbered_vectors(count);
  tg_tensor** terms = scratch(count, sizeof *terms);
  for (int64_t i = 0; i < count; i++) terms[i] = tg_neg(sources[i]);
  assert_ok(tg_realize(terms, count));
  tg_tensor* loss = sum_all(tg_square(tg_stack(terms, count, 0)));
  tg_tensor** gradients = scratch(count, sizeof *gradients);
  assert_error(tg_gradient(loss, &sources[count / 2], 1, gradients), TG_ERR_ARGUMENT,
               "cut the path");
  assert_ok(tg_gradient(loss, terms, count, gradients));
  assert_ok(tg_realize(gradients, count));
  stop_measuring();
  for (int64_t i = 0; i < count; i++) assert_values(gradients[i], -2 * ((double)i + 1), 2);
}

TEST(gradients_of_many_realized_tensors) {
  check_growth("realized terms, differentiated", differentiate_past_cuts, NULL,
               (Sizes){200, 20000});
}
