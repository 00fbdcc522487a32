// SGD and Adam against PyTorch's formulas in plain C.
#include "support/testing.h"

enum { size = 19, steps = 10 };

typedef struct Recipe {
  bool adam;
  const char* options;
  double momentum, decay, b1, b2, eps;
  bool nesterov;
} Recipe;

typedef struct Expected {
  double weight[size], first[size], second[size];
} Expected;

typedef struct Model {
  tg_tensor* weight;
  tg_optimizer* optimizer;
} Model;

static const Recipe plain_adam = {.adam = true, .b1 = 0.9, .b2 = 0.999, .eps = 1e-8};
static const Recipe momentum = {.options = "momentum=0.9", .momentum = 0.9};

// The loss is the sum of (weight - target)^2. Returns it.
static double expect_step(Expected* e, Recipe r, const double* target, double rate, int step) {
  double loss = 0;
  for (int i = 0; i < size; i++) {
    double gap = e->weight[i] - target[i], g = 2 * gap + r.decay * e->weight[i];
    loss += gap * gap;
    if (r.adam) {
      e->first[i] = r.b1 * e->first[i] + (1 - r.b1) * g;
      e->second[i] = r.b2 * e->second[i] + (1 - r.b2) * g * g;
      double spread = sqrt(e->second[i] / (1 - pow(r.b2, step))) + r.eps;
      e->weight[i] -= rate * e->first[i] / (1 - pow(r.b1, step)) / spread;
    } else {
      e->first[i] = r.momentum * e->first[i] + g;
      e->weight[i] -= rate * (r.nesterov ? g + r.momentum * e->first[i] : e->first[i]);
    }
  }
  return loss;
}

static Model new_model(Recipe recipe, tg_tensor* weight, double rate) {
  Model model = {weight, (recipe.adam ? tg_adam : tg_sgd)(&weight, 1, rate, recipe.options)};
  assert_good(model.optimizer);
  assert_true(tg_requires_grad(weight));
  return model;
}

JIT_FUNCTION(train_step) {
  const Model* model = user;
  TRY(tg_optimizer_zero_grad(model->optimizer));
  tg_tensor* gap = tg_sub(model->weight, in[0]);
  tg_tensor* square = tg_mul(gap, gap);
  out[0] = sum_all(square);
  // While these live, the old weights must too, so a plain step could not overwrite them.
  tg_release(gap);
  tg_release(square);
  TRY(tg_backward(out[0]));
  return tg_optimizer_step(model->optimizer);
}

static void check_training(Recipe recipe, tg_dtype dtype, const char* context_options) {
  use_context(context_options);
  double rate = 0.0625, tolerance = dtype == TG_FLOAT32 ? 1e-5 : 1e-12;
  Model model = new_model(recipe, noise(dtype, SHAPE(size)), rate);
  Expected expected = {0};
  memcpy(expected.weight, values_of(model.weight), sizeof expected.weight);
  tg_jit* jit = jit_of(train_step, &model, NULL);
  int64_t compiled = 0;
  for (int step = 1; step <= steps; step++) {
    begin_case("step %d with %s", step, context_options);
    if (step == 4) compiled = counter("kernels_compiled");
    if (step == 2 || step >= 6) {
      rate *= 0.75;
      assert_ok(tg_assign(tg_optimizer_learning_rate(model.optimizer), number(rate)));
    }
    SCOPED {
      tg_tensor* target = noise(dtype, SHAPE(size));
      double loss = expect_step(&expected, recipe, values_of(target), rate, step);
      assert_array(CALL(jit, target), &loss, 1, tolerance);
      assert_array(model.weight, expected.weight, size, tolerance);
    }
  }
  end_case();
  assert_counter("kernels_compiled", compiled);
}

static void check_recipe(Recipe recipe) {
  check_training(recipe, TG_FLOAT32, "jit=off");
  function_calls = 0;
  check_training(recipe, TG_FLOAT32, "jit=on");
  assert_int_equal(function_calls, 2);
}

TEST(sgd_follows_its_formula) { check_recipe((Recipe){0}); }
TEST(sgd_with_momentum_follows_its_formula) { check_recipe(momentum); }

TEST(sgd_with_nesterov_and_decay_follows_its_formula) {
  check_recipe((Recipe){.options = "momentum=0.8 nesterov=1 weight_decay=0.1",
                        .momentum = 0.8,
                        .nesterov = true,
                        .decay = 0.1});
}

TEST(adam_follows_its_formula) { check_recipe(plain_adam); }

TEST(adam_with_every_option_follows_its_formula) {
  check_recipe((Recipe){.adam = true,
                        .options = "b1=0.5 b2=0.9 eps=0.01 weight_decay=0.2",
                        .b1 = 0.5,
                        .b2 = 0.9,
                        .eps = 0.01,
                        .decay = 0.2});
}

TEST(float64_parameters_are_updated_in_float64) {
  check_training(plain_adam, TG_FLOAT64, "jit=on");
  check_training(momentum, TG_FLOAT64, "jit=on");
}

TEST(a_step_captured_without_warming_up_is_right) {
  for (int adam = 0; adam < 2; adam++) {
    Recipe recipe = adam ? plain_adam : momentum;
    Model model = new_model(recipe, filled(SHAPE(size), 0), 0.125);
    Expected expected = {0};
    tg_jit* jit = jit_of(train_step, &model, "warmup=0");
    for (int step = 1; step <= 4; step++) {
      tg_tensor* target = noise(TG_FLOAT32, SHAPE(size));
      expect_step(&expected, recipe, values_of(target), 0.125, step);
      CALL(jit, target);
    }
    assert_array(model.weight, expected.weight, size, 1e-5);
  }
}

TEST(training_keeps_memory_flat_and_updates_in_place) {
  for (int on = 0; on < 2; on++) {
    use_context(on ? "jit=on" : "jit=off");
    Model model = new_model(plain_adam, filled(SHAPE(10000), 0), 0.125);
    tg_tensor* target = filled(SHAPE(10000), 100);
    tg_jit* jit = jit_of(train_step, &model, NULL);
    int64_t bytes = 0, tensors = 0;
    void* place = NULL;
    for (int step = 0; step < 30; step++) {
      begin_case("step %d with jit=%d", step, on);
      SCOPED assert_true(item(CALL(jit, target)) <= 1.0001e8);
      if (step < 2) continue;
      if (step == 2) {
        place = pointer_of(model.weight);
        bytes = counter("live_bytes");
        tensors = counter("live_tensors");
      }
      assert_ptr_equal(pointer_of(model.weight), place);
      assert_counter("live_bytes", bytes);
      assert_counter("live_tensors", tensors);
    }
    end_case();
    assert_between(values_of(model.weight)[9999], 3.7, 3.75);
  }
}

TEST(a_step_writes_into_wrapped_parameters) {
  static float data[] = {1, 2};
  tg_tensor* weight = tg_wrap(cpu, TG_FLOAT32, (int64_t[]){2}, NULL, 1, data, NULL, NULL, NULL);
  tg_optimizer* optimizer = tg_sgd(&weight, 1, 0.25, NULL);
  tg_tensor* loss = sum_all(tg_mul(weight, weight));
  assert_ok(tg_backward(loss));
  assert_ok(tg_optimizer_step(optimizer));
  assert_ptr_equal(pointer_of(weight), data);
  assert_true(data[0] == 0.5f && data[1] == 1);
  assert_values(loss, 5);
  assert_values(tg_grad(weight), 2, 4);
}

TEST(a_step_writes_each_of_several_views_of_wrapped_memory) {
  static float data[] = {1, 2, 3};
  tg_tensor* all = tg_wrap(cpu, TG_FLOAT32, (int64_t[]){3}, NULL, 1, data, NULL, NULL, NULL);
  tg_tensor* views[] = {tg_slice(all, 0, 0, 1, 1), tg_slice(all, 0, 1, 3, 1)};
  tg_optimizer* optimizer = tg_sgd(views, 2, 0.5, NULL);
  assert_ok(tg_set_grad(views[0], F32(4)));
  assert_ok(tg_set_grad(views[1], F32(2, 8)));
  assert_ok(tg_optimizer_step(optimizer));
  assert_true(data[0] == -1 && data[1] == 1 && data[2] == -1);
}

TEST(parameters_that_need_each_other_are_updated_from_their_old_values) {
  tg_tensor *a = F32(2), *b = F32(8);
  tg_optimizer* optimizer = tg_sgd(TENSORS(a, b), 0.5, NULL);
  assert_ok(tg_backward(tg_mul(a, b)));
  assert_ok(tg_optimizer_step(optimizer));
  assert_values(a, -2);
  assert_values(b, 7);
}

// Adam's first step has the size of the learning rate, whenever it comes.
TEST(a_parameter_without_a_gradient_keeps_its_value_and_its_step_count) {
  tg_tensor *a = F32(1), *b = F32(1);
  tg_optimizer* optimizer = tg_adam(TENSORS(a, b), 0.125, NULL);
  assert_ok(tg_backward(times(a, 3)));
  for (int i = 0; i < 3; i++) assert_ok(tg_optimizer_step(optimizer));
  assert_values(b, 1);
  assert_ok(tg_optimizer_zero_grad(optimizer));
  assert_false(tg_has_grad(a));
  assert_ok(tg_backward(times(b, 3)));
  assert_ok(tg_optimizer_step(optimizer));
  assert_array(a, VALUES(0.625), 1e-5);
  assert_array(b, VALUES(0.875), 1e-5);
}

TEST(optimizers_refuse_bad_parameters_and_options) {
  tg_tensor *x = F32(1), *elsewhere = tg_to(F32(1), tg_device_get(context, "CPU:1"));
  assert_fails(tg_sgd(&x, 0, 0.1, NULL), TG_ERR_ARGUMENT, "sgd");
  assert_fails(tg_sgd(TENSORS(x, x), 0.1, NULL), TG_ERR_ARGUMENT);
  assert_fails(tg_sgd(TENSORS(x, I32(1)), 0.1, NULL), TG_ERR_DTYPE, "int32");
  assert_fails(tg_sgd(TENSORS(x, elsewhere), 0.1, NULL), TG_ERR_DEVICE);
  assert_fails(tg_sgd(&x, 1, -0.1, NULL), TG_ERR_ARGUMENT);
  assert_fails(tg_sgd(&x, 1, NAN, NULL), TG_ERR_ARGUMENT);
  assert_fails(tg_sgd(&x, 1, 0.1, "b1=0.9"), TG_ERR_ARGUMENT, "b1", "momentum", "nesterov");
  assert_fails(tg_adam(&x, 1, 0.1, "b2=1"), TG_ERR_ARGUMENT, "b2");
  assert_fails(tg_adam(&x, 1, 0.1, "eps=-1"), TG_ERR_ARGUMENT, "eps");
  assert_false(tg_requires_grad(x));
  tg_optimizer* optimizer = tg_adam(&x, 1, 0.1, NULL);
  assert_same(tg_optimizer_learning_rate(optimizer), tensor_of(TG_FLOAT32, NO_AXES, VALUES(0.1)));
  assert_error(tg_optimizer_step(optimizer), TG_ERR_ARGUMENT, "gradient");
}

typedef struct Network {
  tg_tensor* parameters[4];
  tg_optimizer* optimizer;
} Network;

JIT_FUNCTION(train_network) {
  const Network* net = user;
  tg_tensor* const* p = net->parameters;
  tg_tensor* features =
      tg_max_pool2d(tg_relu(tg_conv2d(in[0], p[0], p[1], NULL)), SHAPE(2, 2), NULL);
  out[0] = tg_cross_entropy(tg_linear(tg_flatten(features, 1, -1), p[2], p[3]), in[1], NULL);
  TRY(tg_optimizer_zero_grad(net->optimizer));
  TRY(tg_backward(out[0]));
  return tg_optimizer_step(net->optimizer);
}

TEST(a_small_cnn_trains_alike_interpreted_and_replayed) {
  double losses[2][25];
  for (int replayed = 0; replayed < 2; replayed++) {
    use_context(replayed ? NULL : "interpret=on jit=off");
    restart_noise(3);
    Network net;
    net.parameters[0] = noise(TG_FLOAT32, SHAPE(4, 1, 3, 3));
    net.parameters[1] = filled(SHAPE(4), 0);
    net.parameters[2] = times(noise(TG_FLOAT32, SHAPE(36, 3)), 0.1);
    net.parameters[3] = filled(SHAPE(3), 0);
    net.optimizer = tg_sgd(net.parameters, 4, 0.03, "momentum=0.5");
    tg_tensor *images = noise(TG_FLOAT32, SHAPE(6, 1, 8, 8)), *labels = I32(0, 1, 2, 2, 1, 0);
    tg_jit* jit = jit_of(train_network, &net, NULL);
    for (int step = 0; step < 25; step++) losses[replayed][step] = item(CALL(jit, images, labels));
  }
  assert_array(vector_of(TG_FLOAT64, losses[1], 25), losses[0], 25, 1e-4);
  assert_true(losses[1][24] < losses[1][0] / 3);
}

typedef tg_optimizer* MakeOptimizer(tg_tensor* const*, size_t, double, const char*);

// Weights of norm 5 after some steps at a rate of 0.5, with a gradient of norm 10.
static tg_tensor* stepped(MakeOptimizer* make, const char* options, int count) {
  tg_tensor* weight = F32(3, 4);
  tg_optimizer* optimizer = make(&weight, 1, 0.5, options);
  assert_ok(tg_set_grad(weight, F32(8, -6)));
  for (int i = 0; i < count; i++) assert_ok(tg_optimizer_step(optimizer));
  return weight;
}

TEST(each_rule_takes_a_known_first_step) {
  double side = 2.5 / sqrt(2);
  assert_array(stepped(tg_adamw, "weight_decay=1", 1), VALUES(1, 2.5), 1e-5);
  assert_array(stepped(tg_lamb, NULL, 1), VALUES(3 - side, 4 + side), 1e-5);
  assert_near(stepped(tg_lars, "trust_coefficient=0.5 weight_decay=0", 1), 2, 4.75);
  assert_near(stepped(tg_muon, "weight_decay=0 ns_steps=2 ns_coefficients=1,1", 1), -1, 7);
  assert_values(stepped(tg_sgd, "momentum=0.5 classic=on", 2), -7, 11.5);
}

TEST(a_group_steps_its_members_together_and_names_their_state) {
  tg_tensor *a = F32(1), *b = F32(2);
  tg_optimizer *first = tg_sgd(&a, 1, 0.5, "momentum=0.5"), *second = tg_sgd(&b, 1, 0.25, NULL);
  tg_optimizer* group = tg_optimizer_group(LIST(tg_optimizer*, first, second));
  tg_optimizer* outer = tg_optimizer_group(&group, 1);
  assert_ok(tg_backward(tg_mul(a, b)));
  assert_ok(tg_optimizer_step(outer));
  assert_values(a, 0);
  assert_values(b, 1.75);
  assert_values(tg_dict_get(tg_optimizer_state(outer), "0.0.0.momentum_buffer"), 2);
  assert_values(tg_dict_get(tg_optimizer_state(group), "1.learning_rate"), 0.25);
  assert_ok(tg_optimizer_zero_grad(group));
  assert_false(tg_has_grad(a) || tg_has_grad(b));
  assert_fails(tg_optimizer_learning_rate(outer), TG_ERR_ARGUMENT, "group");
  assert_fails(tg_optimizer_group(LIST(tg_optimizer*, group, second)), TG_ERR_ARGUMENT, "earlier");
}

TEST(a_scheduled_step_runs_nothing_until_it_is_realized_and_then_writes_in_place) {
  tg_tensor *weight = F32(3, 4), *assigned[2];
  tg_optimizer* optimizer = tg_sgd(&weight, 1, 0.5, "momentum=0.5");
  assert_ok(tg_set_grad(weight, F32(8, -6)));
  void* place = pointer_of(weight);
  int64_t run = counter("kernels_run");
  tg_dict* step = tg_optimizer_schedule_step(optimizer);
  assert_counter("kernels_run", run);
  assert_string_equal(tg_dict_name(step, 0), "0.parameter");
  assert_ok(tg_dict_tensors(step, 2, assigned));
  assert_ok(tg_realize(assigned, 2));
  assert_values(weight, -1, 7);
  assert_values(assigned[1], 8, -6);
  assert_ptr_equal(pointer_of(weight), place);
}

TEST(a_step_of_adamw_is_one_pass_over_a_parameter_whatever_its_settings) {
  int64_t compiled = 0;
  for (int i = 0; i < 2; i++) {
    tg_tensor* weight = filled(SHAPE(10000), 1);
    tg_optimizer* optimizer = tg_adamw(&weight, 1, 0.1 + i, i ? "b1=0.5 weight_decay=0.3" : NULL);
    assert_ok(tg_set_grad(weight, filled(SHAPE(10000), 1)));
    int64_t run = counter("kernels_run");
    assert_ok(tg_optimizer_step(optimizer));
    // The others work on scalars.
    assert_between(counter("kernels_run") - run, 1, 3);
    if (i == 0) compiled = counter("kernels_compiled");
  }
  assert_counter("kernels_compiled", compiled);
}

TEST(clipping_limits_the_gradients_that_there_are) {
  tg_tensor *a = F32(0, 0), *b = F32(0), *idle = F32(0);
  assert_ok(tg_set_grad(a, F32(2, -4)));
  assert_ok(tg_set_grad(b, F32(4)));
  assert_values(tg_clip_grad_norm(TENSORS(a, idle, b, a), 100), 6);
  assert_values(tg_grad(a), 2, -4);
  assert_values(tg_clip_grad_norm(TENSORS(a, idle, b), 3), 6);
  assert_near(tg_grad(a), 1, -2);
  assert_ok(tg_clip_grad_value(TENSORS(a, idle, b), 1.5));
  assert_near(tg_grad(a), 1, -1.5);
  assert_values(tg_grad(b), 1.5);
  assert_false(tg_has_grad(idle));
}

TEST(the_other_optimizers_and_clipping_refuse_bad_arguments) {
  tg_tensor* x = F32(1);
  assert_fails(tg_adamw(NULL, 1, 0.1, NULL), TG_ERR_ARGUMENT, "adamw");
  assert_fails(tg_lamb(&x, SIZE_MAX, 0.1, NULL), TG_ERR_ARGUMENT, "lamb");
  assert_fails(tg_lars(&x, 1, 1e300, NULL), TG_ERR_ARGUMENT, "learning rate");
  assert_fails(tg_lars(&x, 1, 0.1, "trust_coefficient=-1"), TG_ERR_ARGUMENT, "at least 0");
  assert_fails(tg_sgd(&x, 1, 0.1, "trust_coefficient=1"), TG_ERR_ARGUMENT, "trust");
  assert_fails(tg_muon(&x, 1, 0.1, "ns_steps=1000000"), TG_ERR_ARGUMENT, "steps");
  assert_fails(tg_muon(&x, 1, 0.1, "ns_coefficients=1,"), TG_ERR_ARGUMENT, "ns_coefficients");
  assert_fails(tg_muon(&x, 1, 0.1, "ns_coefficients=1,nan"), TG_ERR_ARGUMENT, "ns_coefficients");
  assert_fails(tg_muon(&x, 1, 0.1, "adjust_lr=yes"), TG_ERR_ARGUMENT, "match_rms_adamw");
  assert_fails(tg_optimizer_group(NULL, 0), TG_ERR_ARGUMENT, "optimizer_group");
  assert_fails(tg_optimizer_group(LIST(tg_optimizer*, (tg_optimizer*)x)), TG_ERR_ARGUMENT);
  assert_fails(tg_optimizer_schedule_step(NULL), TG_ERR_ARGUMENT, "optimizer_schedule_step");
  assert_fails(tg_clip_grad_norm(&x, 1, 1), TG_ERR_ARGUMENT, "gradient");
  assert_fails(tg_clip_grad_norm(&x, 1, NAN), TG_ERR_ARGUMENT, "limit");
  assert_error(tg_clip_grad_value(&x, 1, -1), TG_ERR_ARGUMENT, "limit");
  assert_error(tg_clip_grad_value(NULL, 1, 1), TG_ERR_ARGUMENT, "clip_grad_value");
}

int main(void) { return run_all_tests(); }
