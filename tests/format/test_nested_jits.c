// A loaded JIT inside another JIT's function: wrapping a shipped model, and training it further.
#include "support/shipping.h"
#include "support/testing.h"

// The model in `user` is a weight.
JIT_FUNCTION(predict) {
  out[0] = tg_softmax(times(tg_add(tg_matmul(in[0], user), F32(1, -1)), 0.37), -1);
  return NULL;
}

JIT_FUNCTION(call_and_add_one) {
  tg_tensor* y;
  TRY(tg_jit_call(user, in, n_in, &y, 1));
  out[0] = plus(y, 1);
  return NULL;
}

static tg_jit* reloaded(tg_jit* jit) { return loaded_from(bytes_saved(jit, NULL), NULL); }
static tg_tensor* rows(int64_t count) { return noise(TG_FLOAT32, SHAPE(count, 3)); }
static tg_tensor* new_weight(void) { return MATRIX(3, 2, 1, 2, -1, 0, 3, 1); }

static tg_jit* with_any_batch(JitFunction* function, void* user, int64_t most) {
  tg_jit* jit = jit_of(function, user, NULL);
  assert_ok(tg_jit_set_dynamic(jit, 0, 0, "batch", 1, most));
  return jit;
}

static tg_jit* new_predictor(tg_tensor* weight) {
  tg_jit* jit = with_any_batch(predict, weight, 8);
  assert_ok(tg_jit_name_state(jit, DICT({"weight", weight})));
  return captured(jit, TENSORS(rows(4)));
}

TEST(a_wrapper_follows_the_sizes_and_the_state_of_the_jit_inside) {
  tg_jit* model = reloaded(new_predictor(new_weight()));
  tg_jit* wrapper = with_any_batch(call_and_add_one, model, 6);
  function_calls = 0;
  for (int64_t batch = 6; batch > 0; batch--) {
    tg_tensor* x = rows(batch);
    if (batch == 2) assert_ok(tg_assign(tg_dict_get(tg_jit_state(model), "weight"), number(0.5)));
    assert_close(CALL(wrapper, x), plus(CALL(model, x), 1), 1e-6);
  }
  assert_int_equal(function_calls, 2);
  tg_tensor* x = rows(3);
  assert_same(CALL(reloaded(wrapper), x), CALL(wrapper, x));
}

typedef struct Tuning {
  tg_jit* model;
  tg_optimizer* optimizer;
} Tuning;

JIT_FUNCTION(tune) {
  const Tuning* tuning = user;
  tg_tensor* y;
  TRY(tg_jit_call(tuning->model, in, 1, &y, 1));
  out[0] = sum_all(tg_square(y));
  TRY(tg_optimizer_zero_grad(tuning->optimizer));
  TRY(tg_backward(out[0]));
  return tg_optimizer_step(tuning->optimizer);
}

TEST(a_loaded_jit_trains_as_the_original_does) {
  tg_tensor* weight = new_weight();
  Tuning original = {new_predictor(weight), NULL}, loaded = {reloaded(original.model), NULL};
  tg_tensor* loaded_weight = tg_dict_get(tg_jit_state(loaded.model), "weight");
  original.optimizer = tg_sgd(&weight, 1, 0.5, NULL);
  loaded.optimizer = tg_sgd(&loaded_weight, 1, 0.5, NULL);
  tg_jit* steps[] = {jit_of(tune, &original, NULL), jit_of(tune, &loaded, NULL)};
  for (int i = 0; i < 4; i++) {
    tg_tensor* x = rows(5);
    assert_close(CALL(steps[1], x), CALL(steps[0], x), 1e-5);
  }
  assert_close(loaded_weight, weight, 1e-5);
  assert_true(item(sum_all(tg_abs(tg_sub(loaded_weight, new_weight())))) > 0.1);
}

// Writes in[0] times the number in[2] at the position in[1] of a cache, and sums it so far.
JIT_FUNCTION(remember) {
  tg_tensor* next = tg_add(in[1], integer(1));
  TRY(tg_assign(tg_slice_sym(user, 0, in[1], next, 1), tg_mul(in[0], in[2])));
  out[0] = sum_all(tg_slice_sym(user, 0, integer(0), next, 1));
  return NULL;
}

static tg_tensor* position(int64_t value) { return tg_variable(cpu, "position", 0, 3, value); }

TEST(its_variables_numbers_and_assignments_are_replayed) {
  tg_tensor* cache = filled(SHAPE(4), 0);
  tg_jit* model = reloaded(CAPTURED(remember, cache, NULL, F32(9), position(0), number(0.5)));
  tg_jit* wrapper = jit_of(call_and_add_one, model, NULL);
  for (int i = 0; i < 4; i++) {
    assert_values(CALL(wrapper, F32(10), position(i), number(i + 1)), 5 * (i + 1) * (i + 2) + 1);
  }
  assert_values(tg_dict_get(tg_jit_state(model), "state_0"), 10, 20, 30, 40);
}

JIT_FUNCTION(product) {
  out[0] = tg_mul(in[0], in[1]);
  return NULL;
}

TEST(a_number_keeps_all_its_bits) {
  tg_tensor* x = tg_cast(F32(3), TG_FLOAT64);
  tg_jit* model = reloaded(CAPTURED(product, NULL, NULL, x, number(0.5)));
  tg_jit* wrapper = jit_of(call_and_add_one, model, NULL);
  for (int i = 0; i < 3; i++) {
    assert_same(CALL(wrapper, x, number(0.1)), plus(CALL(model, x, number(0.1)), 1));
  }
}

JIT_FUNCTION(write_one_then_read_the_other) {
  TRY(tg_assign(in[0], plus(in[0], 1)));
  out[0] = times(in[1], 2);
  return NULL;
}

TEST(a_tensor_that_is_written_may_not_be_given_twice) {
  tg_jit* model = reloaded(CAPTURED(write_one_then_read_the_other, NULL, NULL, F32(1), F32(1)));
  tg_jit* wrapper = jit_of(call_and_add_one, model, NULL);
  tg_tensor* x = F32(1);
  for (int i = 0; i < 3; i++) {
    assert_error(CALL_ERROR(wrapper, x, x), TG_ERR_JIT, "also another of its arguments");
    assert_values(CALL(wrapper, x, F32(2)), 5);
  }
  assert_values(x, 4);
}

JIT_FUNCTION(add_noise) {
  out[0] = tg_add(in[0], tg_rand(cpu, TG_FLOAT32, SHAPE(1)));
  return NULL;
}

TEST(what_a_graph_could_not_do_is_refused) {
  tg_tensor* weight = new_weight();
  tg_jit* original = new_predictor(weight);
  tg_jit* model = reloaded(original);
  assert_error(CALL_ERROR(jit_of(call_and_add_one, model, NULL), rows(9)), TG_ERR_JIT, "[1, 8]");
  assert_error(CALL_ERROR(jit_of(call_and_add_one, model, NULL), F32(1)), TG_ERR_JIT, "input_0");
  assert_error(CAPTURE_ERROR(with_any_batch(call_and_add_one, model, 9), rows(2)), TG_ERR_JIT,
               "[1, 8]");
  assert_error(CAPTURE_ERROR(jit_of(call_and_add_one, model, "strict=on"), rows(2)), TG_ERR_JIT,
               "strict");

  tg_jit* noisy = reloaded(CAPTURED(add_noise, NULL, NULL, F32(1)));
  assert_error(CALL_ERROR(jit_of(call_and_add_one, noisy, NULL), F32(1)), TG_ERR_JIT, "random");

  Tuning tuning = {original, tg_sgd(&weight, 1, 0.5, NULL)};
  tg_jit* step = reloaded(CAPTURED(tune, &tuning, NULL, rows(2)));
  assert_error(CALL_ERROR(jit_of(call_and_add_one, step, NULL), rows(2)), TG_ERR_JIT, "gradients");

  tg_dict* both = loaded_from(bytes_saved(DICT({"jit", original}, {"weight", weight}), NULL), NULL);
  assert_error(CALL_ERROR(jit_of(call_and_add_one, tg_dict_get(both, "jit"), NULL), rows(2)),
               TG_ERR_JIT, "\"weight\" is marked");
}

int main(void) { return run_all_tests(); }
