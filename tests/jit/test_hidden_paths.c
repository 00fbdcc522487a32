// A replay agrees with the plain call where tensors are related in ways that a capture can't see.
#include "support/shipping.h"
#include "support/testing.h"

JIT_FUNCTION(backward_of_product) {
  out[0] = sum_all(tg_mul(in[0], user));
  return tg_backward(out[0]);
}

TEST(a_gradient_reaches_a_marked_tensor_behind_a_view) {
  for (int both = 0; both < 2; both++) {
    tg_tensor *weight = marked(F32(1, 1, 1, 1)), *other = MATRIX(2, 2, 1, 2, 3, 4);
    tg_jit* jit = jit_of(backward_of_product, both ? marked(other) : other, NULL);
    for (int i = 0; i < 4; i++) assert_values(CALL(jit, tg_reshape(weight, SHAPE(2, 2))), 10);
    assert_values(tg_grad(weight), 4, 8, 12, 16);
  }
}

JIT_FUNCTION(gradient_of_product) {
  tg_tensor* weight = user;
  return tg_gradient(sum_all(tg_mul(in[0], weight)), &weight, 1, out);
}

TEST(a_gradient_follows_a_lazy_argument_to_an_unmarked_tensor) {
  tg_tensor* weight = F32(1, 2);
  tg_jit* jit = jit_of(gradient_of_product, weight, NULL);
  for (int i = 0; i < 4; i++) assert_values(CALL(jit, times(weight, 3)), 6, 12);
}

JIT_FUNCTION(scale_by_user) {
  out[0] = tg_mul(in[0], user);
  return NULL;
}

TEST(a_weight_that_was_updated_since_the_capture_is_not_left_out_of_a_gradient) {
  tg_tensor *weight = F32(1, 2), *x = F32(3, 4), *other = marked(F32(5, 6));
  tg_optimizer* optimizer = tg_sgd(&weight, 1, 0.5, NULL);
  tg_jit* jit = jit_of(scale_by_user, weight, "warmup=0");
  CALL(jit, x);
  assert_ok(tg_set_grad(weight, F32(1, 1)));
  assert_ok(tg_optimizer_step(optimizer));
  assert_error(tg_backward(sum_all(tg_mul(CALL(jit, x), other))), TG_ERR_JIT, "history");
}

JIT_FUNCTION(store_product) { return tg_assign(in[1], tg_mul(in[0], user)); }

TEST(nor_is_one_from_which_a_replay_computed_state) {
  tg_tensor *weight = F32(1, 2), *other = marked(F32(5, 6)), *in[] = {F32(3, 4), F32(0, 0)};
  tg_optimizer* optimizer = tg_sgd(&weight, 1, 0.5, NULL);
  tg_jit* jit = jit_of(store_product, weight, "warmup=0");
  assert_ok(tg_jit_call(jit, in, 2, NULL, 0));
  assert_ok(tg_set_grad(weight, F32(1, 1)));
  assert_ok(tg_optimizer_step(optimizer));
  assert_ok(tg_jit_call(jit, in, 2, NULL, 0));
  assert_error(tg_backward(sum_all(tg_mul(in[1], other))), TG_ERR_JIT, "history");
}

JIT_FUNCTION(update_then_scale) {
  tg_tensor* weight = user != NULL ? user : in[1];
  TRY(tg_assign(weight, plus(weight, 1)));
  out[0] = tg_mul(in[0], weight);
  return NULL;
}

TEST(nor_is_one_that_the_function_updates_before_it_uses_it) {
  for (int given = 0; given < 2; given++) {
    tg_tensor *weight = marked(F32(1, 2)), *other = marked(F32(5, 6));
    tg_jit* jit = jit_of(update_then_scale, given ? NULL : weight, NULL);
    for (int i = 0; i < 4; i++) {
      tg_tensor* y = CALL(jit, F32(3, 4), given ? weight : F32(0));
      assert_error(tg_backward(sum_all(tg_mul(y, other))), TG_ERR_JIT, "history");
      tg_tensor* gradient;
      assert_error(tg_gradient(sum_all(tg_mul(y, weight)), &weight, 1, &gradient), TG_ERR_JIT,
                   "history");
    }
  }
}

static tg_error* gradient_of_sum(tg_tensor* y, tg_tensor* against) {
  tg_tensor* gradient;
  return tg_gradient(sum_all(tg_mul(y, against)), &against, 1, &gradient);
}

TEST(even_if_it_is_unmarked) {
  for (int way = 0; way < 3; way++) {
    tg_tensor* weight = F32(1, 2);
    tg_jit* jit = jit_of(update_then_scale, way == 0 ? weight : NULL, NULL);
    for (int i = 0; i < 4; i++) {
      tg_tensor* y = CALL(jit, F32(3, 4), way == 0 ? F32(0) : way == 1 ? weight : reversed(weight));
      assert_error(gradient_of_sum(y, weight), TG_ERR_JIT, "history");
    }
  }
}

JIT_FUNCTION(update_in_a_chain) {
  TRY(tg_assign(in[2], plus(in[2], 1)));
  TRY(tg_assign(in[1], plus(in[1], 1)));
  return tg_assign(in[0], tg_add(in[0], in[2]));
}

TEST(new_state_knows_which_other_new_state_it_comes_from) {
  tg_jit* jit = jit_of(update_in_a_chain, NULL, "warmup=0");
  for (int i = 0; i < 4; i++) {
    tg_tensor* in[] = {F32(1), F32(2), F32(3)};
    assert_ok(tg_jit_call(jit, in, 3, NULL, 0));
    assert_error(gradient_of_sum(in[0], in[2]), TG_ERR_JIT, "history");
    assert_ok(gradient_of_sum(in[0], in[1]));
    assert_ok(gradient_of_sum(in[2], in[0]));
    if (i == 1) jit = loaded_from(bytes_saved(jit, NULL), NULL);
  }
}

TEST(so_does_an_output_of_a_view_of_wrapped_memory) {
  static float memory[3];
  tg_tensor* base = tg_wrap(cpu, TG_FLOAT32, (int64_t[]){3}, NULL, 1, memory, NULL, NULL, NULL);
  tg_tensor* weight = part(base, 0, 2);
  tg_jit* jit = jit_of(update_then_scale, NULL, NULL);
  for (int i = 1; i <= 4; i++) {
    tg_tensor* y = CALL(jit, F32(3, 4), weight);
    assert_values(y, 3 * i, 4 * i);
    assert_error(gradient_of_sum(y, weight), TG_ERR_JIT, "history");
  }
}

typedef struct Made {
  int way;
  tg_tensor* weight;
} Made;

JIT_FUNCTION(make_weight_and_scale) {
  Made* made = user;
  tg_release(made->weight);
  tg_tensor* weight = made->way / 2 == 0   ? filled(SHAPE(2), 2)
                      : made->way / 2 == 1 ? times(filled(SHAPE(2), 1), 2)
                                           : tg_scalar(cpu, 2);
  made->weight = tg_retain(made->way % 2 == 0 ? weight : marked(weight));
  out[0] = tg_mul(in[0], weight);
  return NULL;
}

TEST(and_of_a_constant_that_the_function_made_and_kept) {
  for (int way = 0; way < 6; way++) {
    Made made = {way, NULL};
    tg_jit* jit = jit_of(make_weight_and_scale, &made, NULL);
    for (int i = 0; i < 4; i++) {
      tg_tensor* y = CALL(jit, F32(3, 4));
      assert_values(y, 6, 8);
      assert_error(gradient_of_sum(y, made.weight), TG_ERR_JIT, "history");
    }
    assert_values(CALL(loaded_from(bytes_saved(jit, NULL), NULL), F32(1, 2)), 2, 4);
    tg_release(made.weight);
  }
}

enum { FROZEN = 70 };

JIT_FUNCTION(scale_by_each) {
  tg_tensor** weights = user;
  out[0] = in[0];
  for (int i = 0; i < FROZEN; i++) out[0] = tg_mul(out[0], weights[i]);
  return NULL;
}

TEST(a_head_trains_on_a_frozen_model_of_many_weights_between_validations) {
  tg_tensor *weights[FROZEN], *head = F32(2, 3);
  for (int i = 0; i < FROZEN; i++) weights[i] = F32(1, 1);
  tg_optimizer* optimizer = tg_sgd(&head, 1, 1, NULL);
  tg_jit *frozen = jit_of(scale_by_each, weights, NULL),
         *validate = jit_of(scale_by_user, head, NULL);
  for (int i = 0; i < 4; i++) {
    assert_values(CALL(validate, F32(1, 1)), 2 - 3 * i, 3 - 4 * i);
    assert_ok(tg_optimizer_zero_grad(optimizer));
    assert_ok(tg_backward(sum_all(tg_mul(CALL(frozen, F32(3, 4)), head))));
    assert_ok(tg_optimizer_step(optimizer));
  }
  assert_error(gradient_of_sum(CALL(frozen, head), head), TG_ERR_JIT, "history");
  assert_error(gradient_of_sum(CALL(frozen, F32(1, 1)), weights[9]), TG_ERR_JIT, "history");
}

enum { MANY = 400 };

// So many long histories that the later results' ancestors are not listed.
JIT_FUNCTION(update_then_spread) {
  TRY(tg_assign(in[1], plus(in[1], 1)));
  tg_tensor* x = tg_mul(in[0], in[1]);
  for (int i = 0; i < 2000; i++) x = tg_neg(x);
  for (int i = 0; i < MANY; i++) out[i] = tg_reshape(x, SHAPE(1, 1));
  return tg_assign(in[0], x);
}

TEST(so_do_results_with_too_many_ancestors_to_list) {
  tg_jit* jit = jit_of(update_then_spread, NULL, "warmup=0");
  tg_tensor *in[] = {F32(2), F32(3)}, *out[MANY];
  assert_ok(tg_jit_call(jit, in, 2, out, MANY));
  assert_values(out[MANY - 1], 8);
  assert_error(gradient_of_sum(out[0], in[1]), TG_ERR_JIT, "history");
  assert_error(gradient_of_sum(out[MANY - 1], in[1]), TG_ERR_JIT, "history");
  assert_error(gradient_of_sum(in[0], in[1]), TG_ERR_JIT, "history");
}

JIT_FUNCTION(scale_then_update) {
  out[0] = tg_mul(in[0], user);
  return tg_assign(user, plus(user, 1));
}

TEST(but_one_that_it_updates_afterwards_is_out_of_the_gradients_reach) {
  tg_tensor *weight = marked(F32(1)), *other = marked(F32(5));
  tg_jit* jit = jit_of(scale_then_update, weight, NULL);
  for (int i = 1; i <= 4; i++) {
    assert_values(weight, i);
    assert_ok(tg_backward(sum_all(tg_mul(CALL(jit, F32(2)), other))));
    assert_values(tg_grad(other), i * (i + 1));
  }
}

JIT_FUNCTION(keep_sum) {
  tg_tensor** kept = user;
  tg_release(*kept);
  *kept = tg_retain(sum_all(in[0]));
  out[0] = plus(*kept, 1);
  return NULL;
}

TEST(a_kept_tensor_follows_calls_of_every_shape) {
  tg_tensor* kept = NULL;
  tg_jit* jit = jit_of(keep_sum, &kept, "recapture=2");
  for (int i = 1; i <= 6; i++) {
    int size = 2 + i % 2;
    assert_values(CALL(jit, filled(SHAPE(size), i)), size * i + 1);
    assert_values(kept, size * i);
  }
  tg_release(kept);
}

JIT_FUNCTION(call_twice) {
  tg_tensor* results[2];
  for (int i = 0; i < 2; i++) TRY(tg_jit_call(user, in, 1, &results[i], 1));
  out[0] = tg_cat(results, 2, 0);
  return NULL;
}

// The function hands over a reference of its own, so it opens no scope.
static tg_error* accumulate_and_return(JIT_PARAMETERS) {
  tg_tensor* total = tg_add(user, in[0]);
  tg_error* error = tg_assign(user, total);
  tg_release(total);
  out[0] = tg_retain(user);
  return error;
}

TEST(an_inner_jits_outputs_are_fresh) {
  tg_jit* outer = jit_of(call_twice, jit_of(accumulate_and_return, F32(0), NULL), NULL);
  for (int i = 0; i < 4; i++) assert_values(CALL(outer, F32(1)), 2 * i + 1, 2 * i + 2);
}

JIT_FUNCTION(add_reversed) {
  TRY(tg_assign(in[1], tg_add(reversed(in[0]), in[1])));
  out[0] = sum_all(in[1]);
  return NULL;
}

TEST(two_wraps_of_one_memory_are_read_before_they_are_written) {
  enum { size = 100 };
  static float memory[size];
  const int64_t shape = size;
  tg_jit* jit = jit_of(add_reversed, NULL, NULL);
  for (int call = 0; call < 4; call++) {
    for (int i = 0; i < size; i++) memory[i] = (float)i;
    tg_tensor* a = tg_wrap(cpu, TG_FLOAT32, &shape, NULL, 1, memory, NULL, NULL, NULL);
    tg_tensor* b = tg_wrap(cpu, TG_FLOAT32, &shape, NULL, 1, memory, NULL, NULL, NULL);
    assert_values(CALL(jit, a, b), size * (size - 1));
    assert_all(b, size - 1);
  }
}

JIT_FUNCTION(add_to_total) {
  out[0] = times(in[0], 2);
  return tg_assign(user, tg_add(user, in[0]));
}

TEST(a_wrapped_input_may_be_refilled_after_any_call) {
  static float memory;
  tg_tensor* input = tg_wrap(cpu, TG_FLOAT32, NULL, NULL, 0, &memory, NULL, NULL, NULL);
  tg_tensor* total = F32(0);
  tg_jit* jit = jit_of(add_to_total, total, NULL);
  for (int i = 1; i <= 4; i++) {
    memory = (float)i;
    assert_values(CALL(jit, input), 2 * i);
  }
  assert_values(total, 10);
}

JIT_FUNCTION(successor) {
  out[0] = tg_add(in[0], integer(1));
  return NULL;
}

TEST(an_integer_scalar_keeps_its_dtype_in_a_replay) {
  tg_jit* jit = jit_of(successor, NULL, NULL);
  tg_tensor* count = integer(0);
  for (int i = 1; i <= 4; i++) {
    count = CALL(jit, count);
    assert_dtype(count, TG_INT32);
    assert_values(count, i);
  }
}

JIT_FUNCTION(clone_input) {
  out[0] = tg_clone(in[0]);
  return NULL;
}

TEST(a_clone_is_work_to_capture) {
  tg_jit* jit = jit_of(clone_input, NULL, NULL);
  for (int i = 0; i < 4; i++) assert_values(CALL(jit, F32(i)), i);
}

int main(void) { return run_all_tests(); }
