// Dropout, running statistics, and how a JIT follows the mode.
#include "support/shipping.h"
#include "support/testing.h"

static tg_error* set_mode(bool training) {
  return tg_context_set(context, training ? "training=on" : "training=off");
}

TEST(the_mode_is_a_setting_of_one_context) {
  assert_false(tg_is_training(context));
  assert_false(tg_is_training(NULL));
  assert_true(tg_is_training(tg_context_new("training=on")));
  assert_error(tg_context_set(context, "training=on debug=x"), TG_ERR_ARGUMENT);
  assert_false(tg_is_training(context));
  assert_ok(set_mode(true));
  assert_ok(tg_context_set(context, "jit=on"));
  assert_true(tg_is_training(loaded_from(bytes_saved(context, NULL), NULL)));
}

TEST(dropout_drops_only_in_training) {
  tg_tensor* x = marked(filled(SHAPE(4000), 3));
  assert_all(tg_dropout(x, 0.75), 3);
  assert_ok(set_mode(true));
  tg_tensor* y = tg_dropout(x, 0.75);
  assert_ok(set_mode(false));
  double kept = item(sum_all(tg_eq(y, number(12))));
  assert_between(kept, 900, 1100);
  assert_values(sum_all(y), 12 * kept);
  assert_same(times(gradient(y, x), 3), y);
}

TEST(dropout_at_the_ends_of_its_range) {
  assert_ok(set_mode(true));
  tg_tensor* x = marked(F32(INFINITY, NAN, 1));
  assert_same(tg_dropout(x, 0), x);
  assert_all(tg_dropout(x, 1), 0);
  assert_all(gradient(tg_dropout(x, 1), x), 0);
  assert_fails(tg_dropout(x, 1.5), TG_ERR_ARGUMENT, "1.5");
  assert_fails(tg_dropout(x, NAN), TG_ERR_ARGUMENT);
  assert_fails(tg_dropout(NULL, 0.5), TG_ERR_ARGUMENT);
}

static tg_tensor* running(tg_tensor* x, tg_tensor* mean, tg_tensor* variance, tg_tensor* batches) {
  return tg_batchnorm_running(x, NULL, NULL, mean, variance, batches, "eps=0 momentum=0.5");
}

TEST(running_statistics_are_stored_with_the_result) {
  assert_ok(set_mode(true));
  tg_tensor *mean = F32(0), *variance = F32(1), *batches = I32(0), *x = marked(MATRIX(2, 1, 1, 7));
  assert_near(running(x, mean, variance, batches), -1, 1);
  assert_true(tg_is_realized(mean) && tg_is_realized(variance) && tg_is_realized(batches));
  assert_good(running(tg_empty(cpu, TG_FLOAT32, SHAPE(0, 1)), mean, variance, NULL));
  assert_values(mean, 2);
  assert_values(variance, 9.5);
  assert_values(batches, 1);
  assert_error(tg_backward(sum_all(mean)), TG_ERR_ARGUMENT);
}

TEST(a_refused_batch_changes_no_statistic) {
  assert_ok(set_mode(true));
  tg_tensor *mean = F32(0, 0), *x = counting(SHAPE(2, 2));
  assert_fails(running(x, mean, NULL, NULL), TG_ERR_ARGUMENT, "both");
  assert_fails(running(x, mean, F32(1), NULL), TG_ERR_SHAPE, "variance");
  assert_fails(running(x, mean, I32(1, 1), NULL), TG_ERR_DTYPE, "variance");
  assert_fails(running(x, mean, tg_expand(F32(1), SHAPE(2)), NULL), TG_ERR_ARGUMENT);
  assert_fails(running(tg_input(cpu, TG_FLOAT32, SHAPE(2, 2)), mean, F32(1, 1), NULL),
               TG_ERR_ARGUMENT, "graph");
  assert_all(mean, 0);
}

TEST(a_plain_loop_with_batch_norm_repeats_its_work_in_flat_memory) {
  assert_ok(set_mode(true));
  tg_layer *linear = tg_linear_layer(cpu, 3, 3, NULL), *norm = tg_batchnorm_layer(cpu, 3, NULL);
  tg_tensor* parameters[4];
  assert_ok(tg_dict_tensors(tg_parameters(DICT({"a", linear}, {"b", norm})), 4, parameters));
  tg_optimizer* sgd = tg_sgd(parameters, 4, 0.1, NULL);
  int64_t bytes = 0, compiled = 0;
  for (int step = 0; step < 40; step++) {
    SCOPED {
      tg_tensor* y = tg_layer_call(norm, tg_layer_call(linear, noise(TG_FLOAT32, SHAPE(64, 3))));
      assert_ok(tg_backward(sum_all(tg_relu(y))));
      assert_ok(tg_optimizer_step(sgd));
      assert_ok(tg_optimizer_zero_grad(sgd));
    }
    if (step <= 2) bytes = counter("live_bytes"), compiled = counter("kernels_compiled");
    assert_counter("live_bytes", bytes);
    assert_counter("kernels_compiled", compiled);
  }
}

JIT_FUNCTION(norm_and_drop) {
  out[0] = tg_dropout(tg_layer_call(user, in[0]), 0.5);
  return NULL;
}

static tg_tensor* batch(int step) { return times(counting(SHAPE(8, 2)), step + 1); }

static void assert_same_state(tg_dict* a, tg_dict* b) {
  const char* names[] = {"running_mean", "running_var", "num_batches_tracked"};
  for (size_t i = 0; i < COUNT(names); i++) {
    assert_close(tg_dict_get(a, names[i]), tg_dict_get(b, names[i]), 1e-6);
  }
}

TEST(replays_draw_and_update_statistics_as_plain_calls_do_also_when_loaded) {
  enum { STEPS = 6, SAVED_AT = 4 };
  assert_ok(set_mode(true));
  tg_layer *plain = tg_batchnorm_layer(cpu, 2, NULL), *jitted = tg_batchnorm_layer(cpu, 2, NULL);
  tg_tensor* expected[STEPS];
  for (int i = 0; i < STEPS; i++) expected[i] = tg_dropout(tg_layer_call(plain, batch(i)), 0.5);

  assert_ok(tg_seed(context, 0));
  tg_jit* jit = jit_of(norm_and_drop, jitted, NULL);
  assert_ok(tg_jit_name_state(jit, tg_state_dict(jitted)));
  for (int i = 0; i < STEPS; i++) {
    if (i == SAVED_AT) {
      jit = loaded_from(bytes_saved(jit, NULL), NULL);
      assert_ok(set_mode(false));
    }
    assert_close(CALL(jit, batch(i)), expected[i], 1e-6);
  }
  assert_same_state(tg_jit_state(jit), tg_state_dict(plain));
  assert_int_equal(function_calls, 2);
}

JIT_FUNCTION(drop_all) {
  out[0] = plus(tg_dropout(in[0], 1), 1);
  return NULL;
}

JIT_FUNCTION(branch_on_mode) {
  out[0] = plus(times(in[0], tg_is_training(context) ? 0 : 1), 1);
  return NULL;
}

JIT_FUNCTION(drop_after_restoring) {
  bool before = tg_is_training(context);
  TRY(set_mode(true));
  TRY(set_mode(before));
  return drop_all_body(user, in, n_in, out, n_out);
}

TEST(a_capture_that_asked_for_the_mode_refuses_the_other) {
  JitFunction* functions[] = {drop_all, branch_on_mode, drop_after_restoring};
  for (size_t i = 0; i < 2 * COUNT(functions); i++) {
    bool training = i % 2;
    assert_ok(set_mode(training));
    tg_jit* jit = CAPTURED(functions[i / 2], NULL, NULL, F32(5));
    assert_ok(set_mode(!training));
    assert_error(CALL_ERROR(jit, F32(5)), TG_ERR_JIT, "training=on", "training=off", "recapture");
    assert_ok(set_mode(training));
    assert_values(CALL(jit, F32(5)), training ? 1 : 6);
  }
}

TEST(recapture_keeps_a_capture_for_each_mode_and_a_file_the_last) {
  tg_jit* jit = jit_of(drop_all, NULL, "warmup=0 recapture=2");
  for (int i = 0; i < 6; i++) {
    assert_ok(set_mode(i % 2));
    assert_values(CALL(jit, F32(5)), i % 2 ? 1 : 6);
  }
  assert_int_equal(function_calls, 2);
  assert_int_equal(json_int(describe(loaded_from(bytes_saved(jit, NULL), NULL)), "captures"), 1);
}

JIT_FUNCTION(train_for_a_while) {
  bool before = tg_is_training(context);
  TRY(set_mode(true));
  TRY(drop_all_body(user, in, n_in, out, n_out));
  return set_mode(before);
}

JIT_FUNCTION(train_and_leave_it_on) {
  TRY(set_mode(true));
  return drop_all_body(user, in, n_in, out, n_out);
}

TEST(a_function_that_sets_the_mode_is_replayed_in_either) {
  for (int at_capture = 0; at_capture < 2; at_capture++) {
    tg_jit* restoring = jit_of(train_for_a_while, NULL, "warmup=0");
    tg_jit* leaving = jit_of(train_and_leave_it_on, NULL, "warmup=0");
    for (int i = at_capture; i < 4; i++) {
      assert_ok(set_mode(i % 2));
      assert_values(CALL(restoring, F32(5)), 1);
      assert_int_equal(tg_is_training(context), i % 2);
      assert_values(CALL(leaving, F32(5)), 1);
      assert_true(tg_is_training(context));
    }
  }
  assert_int_equal(function_calls, 4);
}

int main(void) { return run_all_tests(); }
