// Training in a group of any size, against one process that has the whole batch. check_mpi.py runs
// it under mpirun too.
#include "support/ranks.h"

enum { batch = 24, parameter_count = 4, steps = 20 };

typedef struct Model {
  tg_layer *conv, *linear;
  tg_dict* layers;
  tg_tensor* parameters[parameter_count];
  tg_optimizer* optimizer;
  const char* averaging;  // its options, or NULL for a model that trains alone
} Model;

static Model* new_model(uint64_t seed, const char* averaging) {
  Model* m = scratch(1, sizeof *m);
  assert_ok(tg_seed(context, seed));
  m->conv = tg_conv_layer(cpu, 1, 4, SHAPE(3, 3), NULL);
  m->linear = tg_linear_layer(cpu, 4 * 4 * 4, 3, NULL);
  m->layers = DICT({"conv", m->conv}, {"linear", m->linear});
  assert_ok(tg_dict_tensors(tg_parameters(m->layers), parameter_count, m->parameters));
  m->optimizer = tg_adam(m->parameters, parameter_count, 0.01, NULL);
  m->averaging = averaging;
  return m;
}

JIT_FUNCTION(train_step) {
  const Model* m = user;
  tg_tensor* features = tg_flatten(tg_tanh(tg_layer_call(m->conv, in[0])), 1, -1);
  tg_tensor* loss = tg_cross_entropy(tg_layer_call(m->linear, features), in[1], NULL);
  TRY(tg_backward(loss));
  if (m->averaging) {
    TRY(tg_group_average_gradients(group, m->parameters, parameter_count, m->averaging));
  }
  TRY(tg_optimizer_step(m->optimizer));
  out[0] = loss;
  return tg_optimizer_zero_grad(m->optimizer);
}

static void check_training(const char* averaging, const char* jit_options) {
  join();
  Model *alone = new_model(0, NULL), *together = new_model(rank, averaging);
  assert_ok(tg_group_broadcast_state(group, together->layers, 0));
  tg_jit* whole_step = jit_of(train_step, alone, NULL);
  tg_jit* shared_step = jit_of(train_step, together, jit_options);
  tg_tensor* images = noise(TG_FLOAT32, SHAPE(batch, 1, 6, 6));
  tg_tensor* labels = realized(tg_argmax(noise(TG_FLOAT32, SHAPE(batch, 3)), 1, false));
  int64_t first = rank * batch / ranks, end = first + batch / ranks;
  double losses[steps];
  for (int i = 0; i < steps; i++) {
    losses[i] = item(CALL(whole_step, images, labels));
    tg_tensor* loss = CALL(shared_step, part(images, first, end), part(labels, first, end));
    assert_between(item(summed(loss)) / ranks, losses[i] - 1e-5, losses[i] + 1e-5);
  }
  assert_between(losses[steps - 1], 0, losses[0] / 2);
  for (int i = 0; i < parameter_count; i++) {
    tg_tensor* weight = together->parameters[i];
    assert_close(weight, alone->parameters[i], 1e-5);
    assert_same(weight, tg_group_broadcast(group, weight, 0));
  }
}

TEST(replayed_steps_match_one_process) { check_training("", NULL); }

TEST(plain_steps_match_one_process) { check_training("", "warmup=1000"); }

TEST(small_buckets_change_nothing) { check_training("bucket=200", NULL); }

TEST(a_replayed_step_sends_each_gradient_twice_at_most_and_writes_in_place) {
  join();
  Model* m = new_model(0, "");
  tg_tensor *images = noise(TG_FLOAT32, SHAPE(2, 1, 6, 6)), *labels = I32(0, 2);
  tg_jit* step = CAPTURED(train_step, m, NULL, images, labels);
  const void* place = pointer_of(m->parameters[2]);
  int64_t before = tg_group_bytes_sent(group);
  CALL(step, images, labels);
  // Two notices for each other rank, and its pieces may be an element longer than the mean.
  const double gradients = 4 * (4 * 9 + 4 + 64 * 3 + 3), slack = (2 * 192 + 8) * (ranks - 1);
  const double least = 2 * gradients * (ranks - 1) / ranks;
  assert_between(tg_group_bytes_sent(group) - before, least, least + slack);
  assert_ptr_equal(pointer_of(m->parameters[2]), place);
}

TEST(gradients_of_any_dtype_are_averaged_and_missing_ones_passed_over) {
  join();
  tg_tensor *half = realized(tg_cast(F32(0, 0), TG_FLOAT16)), *frozen = F32(0);
  tg_tensor *wide = F64(0), *empty = filled(SHAPE(0, 2), 0), *scalar = filled(NO_AXES, 0);
  tg_tensor* all[] = {half, frozen, wide, empty, scalar, wide};
  assert_error(tg_group_average_gradients(group, all, COUNT(all), NULL), TG_ERR_ARGUMENT,
               "tg_backward");
  assert_ok(tg_set_grad(half, tg_cast(F32(2 * rank, 60000), TG_FLOAT16)));
  assert_ok(tg_set_grad(wide, F64(4 * rank)));
  assert_ok(tg_set_grad(empty, empty));
  assert_ok(tg_set_grad(scalar, filled(NO_AXES, 6 * rank)));
  assert_ok(tg_group_average_gradients(group, all, COUNT(all), NULL));
  assert_values(tg_cast(tg_grad(half), TG_FLOAT32), ranks - 1, 60000);
  assert_same(tg_grad(wide), F64(2 * (ranks - 1)));
  assert_shape(tg_grad(empty), 0, 2);
  assert_values(tg_grad(scalar), 3 * (ranks - 1));
  assert_false(tg_has_grad(frozen));
}

TEST(all_of_a_models_state_is_broadcast) {
  join();
  tg_tensor *weight = marked(F32(rank, 5)), *count = I32(rank), *before = times(weight, 2);
  tg_optimizer* optimizer = tg_sgd(&weight, 1, rank + 1, NULL);
  tg_dict* model = DICT({"w", weight}, {"tied", weight}, {"count", count}, {"sgd", optimizer});
  assert_ok(tg_group_broadcast_state(group, model, ranks - 1));
  assert_values(weight, ranks - 1, 5);
  assert_true(tg_requires_grad(weight));
  assert_same(count, I32(ranks - 1));
  assert_values(tg_optimizer_learning_rate(optimizer), ranks);
  assert_values(before, 2 * rank, 10);
  assert_error(tg_group_broadcast_state(group, weight, 0), TG_ERR_ARGUMENT, "a tensor");
  assert_error(tg_group_broadcast_state(group, tg_dict_new(), 0), TG_ERR_ARGUMENT, "no tensors");
}

int main(void) { return run_all_tests(); }
