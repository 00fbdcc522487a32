// Assignments, gradients and random draws are replayed along with the results.
#include "support/testing.h"

JIT_FUNCTION(scale_by_state) {
  out[0] = tg_mul(in[0], user);
  return NULL;
}

TEST(jit_uses_captured_state) {
  tg_tensor* weight = F32(2, 3);
  tg_jit* jit = jit_of(scale_by_state, weight, NULL);
  for (int i = 0; i < 4; i++) assert_values(CALL(jit, F32(i, 1)), 2 * i, 3);
  assert_ok(tg_assign(weight, F32(5, 7)));
  assert_values(CALL(jit, F32(2, 2)), 10, 14);
  assert_ok(tg_assign(part(weight, 1, 2), number(-1)));
  assert_values(CALL(jit, F32(2, 2)), 10, -2);
  assert_int_equal(function_calls, 2);
}

TEST(a_constant_that_a_jit_uses_can_be_assigned_later) {
  tg_tensor* weight = tg_full(cpu, TG_FLOAT32, SHAPE(2), 1);
  tg_jit* jit = jit_of(scale_by_state, weight, NULL);
  for (int i = 0; i < 3; i++) assert_values(CALL(jit, F32(i, 4)), i, 4);
  assert_ok(tg_assign(weight, F32(5, 7)));
  assert_values(CALL(jit, F32(2, 2)), 10, 14);
}

TEST(a_jit_keeps_its_state_alive) {
  tg_tensor* weight = F32(2, 3);
  tg_jit* jit = jit_of(scale_by_state, weight, "warmup=0");
  assert_values(CALL(jit, F32(1, 1)), 2, 3);
  tg_release(weight);
  assert_values(CALL(jit, F32(10, 20)), 20, 60);
}

JIT_FUNCTION(assign_second_input) { return tg_assign(in[1], plus(in[0], 1)); }

TEST(jit_assigns_to_an_input) {
  tg_jit* jit = jit_of(assign_second_input, NULL, NULL);
  tg_tensor* targets[6];
  for (int i = 0; i < 6; i++) {
    targets[i] = i % 2 ? tg_empty(cpu, TG_FLOAT32, SHAPE(2)) : F32(-1, -1);
    assert_ok(tg_jit_call(jit, TENSORS(F32(i, 10), targets[i]), NULL, 0));
  }
  for (int i = 0; i < 6; i++) assert_values(targets[i], i + 1, 11);
  assert_int_equal(function_calls, 2);
}

TEST(assigning_to_an_input_that_is_a_view_writes_its_base) {
  tg_jit* jit = jit_of(assign_second_input, NULL, NULL);
  tg_tensor* base = filled(SHAPE(10), 0);
  for (int i = 0; i < 4; i++) {
    assert_ok(tg_jit_call(jit, TENSORS(F32(i, 10 * i), tg_slice(base, 0, i, 10, 6)), NULL, 0));
  }
  assert_values(base, 1, 2, 3, 4, 0, 0, 1, 11, 21, 31);
}

JIT_FUNCTION(write_first_read_second) {
  TRY(tg_assign(in[0], plus(in[0], 1)));
  out[0] = times(in[1], 10);
  return NULL;
}

TEST(an_assignment_shows_in_another_input_that_is_the_same_tensor) {
  tg_jit* jit = jit_of(write_first_read_second, NULL, NULL);
  for (int i = 0; i < 3; i++) assert_values(CALL(jit, F32(1), F32(i)), 10 * i);
  tg_tensor* x = F32(1);
  assert_values(CALL(jit, x, x), 20);
  assert_values(x, 2);
  assert_values(CALL(jit, x, F32(7)), 70);
}

JIT_FUNCTION(accumulate) {
  out[0] = times(user, 10);
  return tg_assign(user, tg_add(user, in[0]));
}

TEST(a_replay_writes_state_in_program_order) {
  tg_tensor *total = F32(0), *earlier[6], *outputs[6];
  tg_jit* jit = jit_of(accumulate, total, NULL);
  for (int i = 0; i < 6; i++) {
    earlier[i] = i % 2 ? tg_clone(total) : plus(total, 0);
    outputs[i] = CALL(jit, F32(1));
  }
  for (int i = 5; i >= 0; i--) {
    assert_values(earlier[i], i);
    assert_values(outputs[i], 10 * i);
  }
  assert_values(total, 6);
}

TEST(state_can_be_passed_as_an_input_too) {
  tg_tensor* total = F32(1);
  tg_jit* jit = jit_of(accumulate, total, NULL);
  for (int i = 0; i < 3; i++) assert_values(CALL(jit, total), 10 << i);
  assert_values(CALL(jit, F32(1)), 80);
  assert_values(total, 9);
}

JIT_FUNCTION(multiply_by_state) {
  out[0] = tg_matmul(in[0], user);
  return NULL;
}

TEST(jit_lazy_weight_is_realized_once) {
  tg_jit* lazy = jit_of(multiply_by_state, tg_eye(cpu, TG_FLOAT32, 5, 5), NULL);
  tg_jit* stored = jit_of(multiply_by_state, realized(tg_eye(cpu, TG_FLOAT32, 5, 5)), NULL);
  for (int i = 0; i < 5; i++) {
    tg_tensor* x = noise(TG_FLOAT32, SHAPE(3, 5));
    assert_same(CALL(lazy, x), x);
    assert_same(CALL(stored, x), x);
  }
  assert_int_equal(tg_jit_kernel_count(lazy), tg_jit_kernel_count(stored));
}

TEST(a_random_weight_made_outside_is_not_drawn_again) {
  tg_tensor* weight = tg_randn(cpu, TG_FLOAT32, SHAPE(4));
  tg_jit* jit = jit_of(scale_by_state, weight, "warmup=0");
  tg_tensor* outputs[3];
  for (int i = 0; i < 3; i++) outputs[i] = CALL(jit, F32(1, 1, 1, 1));
  for (int i = 0; i < 3; i++) assert_same(outputs[i], weight);
}

// Adds to the input as many draws as `user` says, side by side.
JIT_FUNCTION(draw) {
  tg_tensor* draws[3];
  size_t count = *(const size_t*)user;
  for (size_t i = 0; i < count; i++) draws[i] = tg_rand(cpu, TG_FLOAT32, SHAPE(1));
  out[0] = tg_add(in[0], tg_cat(draws, count, 0));
  return NULL;
}

static double* five_calls(size_t draws) {
  size_t* count = scratch(1, sizeof *count);
  *count = draws;
  tg_jit* jit = jit_of(draw, count, NULL);
  double* values = scratch(5 * draws, sizeof *values);
  for (size_t i = 0; i < 5; i++) {
    memcpy(values + i * draws, values_of(CALL(jit, F32(0))), draws * sizeof *values);
  }
  return values;
}

static void assert_distinct(const double* values, size_t count) {
  for (size_t i = 0; i < count; i++) {
    assert_between(values[i], 0, 1);
    for (size_t j = 0; j < i; j++) assert_true(values[i] != values[j]);
  }
}

TEST(jit_random_differs_each_call) {
  assert_distinct(five_calls(1), 5);
  assert_distinct(five_calls(3), 15);
  assert_good(tg_rand(cpu, TG_FLOAT32, SHAPE(4)));
  assert_distinct(five_calls(2), 10);
}

TEST(jit_random_follows_the_seed) {
  assert_ok(tg_seed(context, 1234));
  const double* first = five_calls(2);
  assert_ok(tg_seed(context, 1234));
  assert_memory_equal(five_calls(2), first, 10 * sizeof *first);
  assert_ok(tg_seed(context, 1235));
  const double* other = five_calls(2);
  for (int i = 0; i < 10; i++) assert_true(other[i] != first[i]);
}

TEST(reseeding_restarts_the_draws_of_a_captured_jit) {
  static size_t count = 2;
  tg_jit* jit = jit_of(draw, &count, NULL);
  tg_tensor* outputs[2][4];
  for (int run = 0; run < 2; run++) {
    assert_ok(tg_seed(context, 77));
    for (int i = 0; i < 4; i++) outputs[run][i] = CALL(jit, F32(0));
  }
  for (int i = 0; i < 4; i++) assert_same(outputs[1][i], outputs[0][i]);
}

JIT_FUNCTION(draw_normal_and_integers) {
  out[0] = tg_randn(cpu, TG_FLOAT32, SHAPE(7));
  TRY(tg_check(tg_rand(cpu, TG_FLOAT32, SHAPE(3))));
  out[1] = tg_randint(cpu, TG_INT32, SHAPE(7), -1000, 1000);
  return tg_check(tg_randn(cpu, TG_FLOAT32, SHAPE(2)));
}

TEST(jit_random_matches_plain_calls) {
  tg_tensor* draws[2][5][3];
  for (int on = 0; on < 2; on++) {
    use_context(on ? "jit=on" : "jit=off");
    assert_good(tg_rand(cpu, TG_FLOAT32, SHAPE(9)));
    tg_jit* jit = jit_of(draw_normal_and_integers, NULL, NULL);
    for (int i = 0; i < 5; i++) {
      assert_ok(tg_jit_call(jit, NULL, 0, draws[on][i], 2));
      draws[on][i][2] = tg_rand(cpu, TG_FLOAT32, SHAPE(2));
    }
  }
  for (int i = 0; i < 15; i++) assert_same(draws[1][i / 3][i % 3], draws[0][i / 3][i % 3]);
  assert_int_equal(function_calls, 7);
}

static tg_tensor* convolution_loss(tg_tensor* x, tg_tensor* weight) {
  tg_tensor* features = tg_relu(tg_conv2d(x, weight, NULL, NULL));
  return tg_mean(tg_mul(features, features), ALL_AXES, false);
}

JIT_FUNCTION(backward_twice) {
  TRY(tg_backward(convolution_loss(times(in[0], 3), user)));
  TRY(tg_realize(TENSORS(tg_grad(user))));
  TRY(tg_set_grad(user, NULL));
  out[0] = convolution_loss(in[0], user);
  return tg_backward(out[0]);
}

TEST(jit_gradient_is_readable_after_replay) {
  tg_tensor* weight = marked(noise(TG_FLOAT32, SHAPE(4, 2, 3, 3)));
  tg_jit* jit = jit_of(backward_twice, weight, NULL);
  tg_tensor *held[5], *expected[5];
  for (int i = 0; i < 5; i++) {
    tg_tensor* x = noise(TG_FLOAT32, SHAPE(2, 2, 7, 7));
    assert_close(CALL(jit, x), convolution_loss(x, weight), 1e-5);
    held[i] = tg_grad(weight);
    expected[i] = gradient(convolution_loss(x, weight), weight);
    assert_close(held[i], expected[i], 1e-5);
  }
  for (int i = 0; i < 5; i++) assert_close(held[i], expected[i], 1e-5);
}

JIT_FUNCTION(add_to_gradient) {
  out[0] = sum_all(tg_mul(in[0], user));
  return tg_backward(out[0]);
}

TEST(gradients_add_up_over_replays) {
  tg_tensor* weight = marked(F32(1, 1));
  tg_jit* jit = jit_of(add_to_gradient, weight, NULL);
  for (int i = 1; i <= 5; i++) {
    assert_values(CALL(jit, F32(1, i)), 1 + i);
    assert_values(tg_grad(weight), i, i * (i + 1) / 2.0);
  }
}

TEST(a_gradient_cleared_between_calls_starts_again) {
  tg_tensor* weight = marked(F32(1, 1));
  tg_jit* jit = jit_of(add_to_gradient, weight, NULL);
  for (int i = 0; i < 7; i++) {
    if (i % 3 == 0) assert_ok(tg_set_grad(weight, NULL));
    assert_values(CALL(jit, F32(1, 2)), 3);
    assert_values(tg_grad(weight), i % 3 + 1, 2 * (i % 3 + 1));
  }
}

JIT_FUNCTION(add_doubled_state) {
  out[0] = tg_add(tg_contiguous(times(user, 2)), in[0]);
  return NULL;
}

TEST(jit_prune_drops_constant_work) {
  for (int prune = 0; prune < 2; prune++) {
    tg_jit* jit = jit_of(add_doubled_state, F32(1, 2), text("prune=%d", prune));
    for (int i = 0; i < 4; i++) assert_values(CALL(jit, F32(i, i)), i + 2, i + 4);
    assert_int_equal(tg_jit_kernel_count(jit), 2 - prune);
    int64_t before = counter("kernels_run");
    assert_values(CALL(jit, F32(0, 1)), 2, 5);
    assert_counter("kernels_run", before + 2 - prune);
  }
}

CPU_TEST(pruned_work_runs_again_when_what_it_reads_changes) {
  static float data[] = {1, 2};
  tg_tensor* weight = tg_wrap(cpu, TG_FLOAT32, (int64_t[]){2}, NULL, 1, data, NULL, NULL, NULL);
  tg_jit *jit = jit_of(add_doubled_state, weight, "prune=1"),
         *writer = jit_of(accumulate, weight, NULL);
  for (int i = 0; i < 3; i++) assert_values(CALL(jit, F32(0, 0)), 2, 4);
  data[0] = 5;
  assert_ok(tg_mark_changed(weight));
  assert_values(CALL(jit, F32(0, 0)), 10, 4);
  assert_ok(tg_assign(weight, F32(7, 8)));
  assert_values(CALL(jit, F32(0, 0)), 14, 16);
  for (int i = 1; i <= 4; i++) {
    CALL(writer, F32(1, 0));
    assert_values(CALL(jit, F32(0, 0)), 14 + 2 * i, 16);
  }
}

JIT_FUNCTION(count_and_draw) {
  TRY(tg_assign(user, plus(user, 1)));
  out[0] = tg_contiguous(times(user, 2));
  out[1] = tg_contiguous(tg_rand(cpu, TG_FLOAT32, SHAPE(1)));
  return NULL;
}

TEST(prune_keeps_draws_and_work_on_written_state) {
  tg_jit* jit = jit_of(count_and_draw, F32(0), "prune=1");
  double draws[5];
  for (int i = 0; i < 5; i++) {
    tg_tensor* out[2];
    assert_ok(tg_jit_call(jit, NULL, 0, out, 2));
    assert_values(out[0], 2 * i + 2);
    draws[i] = item(out[1]);
  }
  assert_distinct(draws, 5);
}

int main(void) { return run_all_tests(); }
