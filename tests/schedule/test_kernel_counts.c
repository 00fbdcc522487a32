// The kernels of one replay. test_fusion.c and test_algorithms.c pin those of softmax, layer norm
// and attention.
#include "support/testing.h"

JIT_FUNCTION(dense) {
  tg_tensor** weights = user;
  out[0] = tg_gelu(tg_linear(in[0], weights[0], weights[1]), NULL);
  return NULL;
}

TEST(a_linear_layer_with_its_activation_is_one_kernel) {
  tg_tensor* weights[] = {noise(TG_FLOAT32, SHAPE(96, 200)), noise(TG_FLOAT32, SHAPE(200))};
  tg_jit* jit = jit_of(dense, weights, "warmup=0");
  CALL(jit, noise(TG_FLOAT32, SHAPE(64, 96)));
  assert_int_equal(tg_jit_kernel_count(jit), 1);
}

enum { parameters = 3 };

typedef struct Model {
  tg_tensor* weights[parameters];
  tg_optimizer* optimizer;
} Model;

// Takes the gradients.
JIT_FUNCTION(update) {
  Model* model = user;
  for (int i = 0; i < parameters; i++) TRY(tg_set_grad(model->weights[i], in[i]));
  TRY(tg_optimizer_step(model->optimizer));
  return tg_optimizer_zero_grad(model->optimizer);
}

typedef tg_optimizer* NewOptimizer(tg_tensor* const*, size_t, double, const char*);

static int64_t kernels_of_step(NewOptimizer* make, const char* options) {
  Model* model = scratch(1, sizeof *model);
  tg_tensor* gradients[parameters];
  for (int i = 0; i < parameters; i++) {
    model->weights[i] = noise(TG_FLOAT32, SHAPE(100 + i, 70));
    gradients[i] = noise(TG_FLOAT32, SHAPE(100 + i, 70));
  }
  model->optimizer = make(model->weights, parameters, 0.1, options);
  tg_jit* jit = jit_of(update, model, NULL);
  for (int i = 0; i < 3; i++) assert_ok(tg_jit_call(jit, gradients, parameters, NULL, 0));
  return tg_jit_kernel_count(jit);
}

TEST(an_optimizer_step_is_one_pass_over_each_parameter) {
  assert_int_equal(kernels_of_step(tg_sgd, "momentum=0.9"), parameters);
  // One more raises their counts of steps.
  assert_int_equal(kernels_of_step(tg_adam, NULL), parameters + 1);
}

int main(void) { return run_all_tests(); }
