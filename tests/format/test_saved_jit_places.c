// Each way in which a function can reach a tensor, through a file, with and without machine code.
#include "support/shipping.h"
#include "support/testing.h"

static const char* const save_options[] = {NULL, "native=1"};
#define FOR_EACH_COPY(copy, original)                                                          \
  for (size_t i_ = 0; i_ < COUNT(save_options); i_++)                                          \
    for (tg_jit* copy = loaded_from(bytes_saved(original, save_options[i_]), "trust=1"); copy; \
         copy = NULL)

static tg_tensor* first_state(tg_jit* jit) { return tg_dict_get(tg_jit_state(jit), "state_0"); }

JIT_FUNCTION(add_head) {
  tg_tensor** outside = user;
  tg_tensor* head = tg_slice_sym(in[0], 0, integer(0), outside[0], 1);
  out[0] = tg_add(head, outside[1]);
  return NULL;
}

TEST(a_variable_from_outside_keeps_its_value) {
  tg_tensor* n = tg_variable(cpu, "n", 1, 4, 2);
  tg_tensor* outside[] = {n, realized(tg_full_sym(cpu, TG_FLOAT32, &n, 1, 10))};
  tg_jit* original = CAPTURED(add_head, outside, NULL, F32(0, 0, 0, 0));
  FOR_EACH_COPY(jit, original) assert_values(CALL(jit, F32(1, 2, 3, 4)), 11, 12);
}

TEST(weak_scalars_and_empty_tensors_are_arguments) {
  tg_jit* original = CAPTURED(add_inputs, NULL, "recapture=2", F64(1), number(0.5));
  CALL(original, filled(SHAPE(0, 3), 1), F32(1, 2, 3));
  FOR_EACH_COPY(jit, original) {
    assert_values(CALL(jit, F64(1), number(0.1)), 1.1);
    assert_shape(CALL(jit, filled(SHAPE(0, 3), 1), F32(1, 2, 3)), 0, 3);
    assert_error(CALL_ERROR(jit, F64(1), F64(1)), TG_ERR_JIT, "argument");
  }
}

JIT_FUNCTION(keep_double) {
  tg_tensor** kept = user;
  tg_release(*kept);
  *kept = tg_retain(times(in[0], 2));
  out[0] = sum_all(*kept);
  return NULL;
}

TEST(a_kept_intermediate_follows_a_dynamic_axis) {
  tg_tensor* kept = NULL;
  tg_jit* original = jit_of(keep_double, &kept, NULL);
  assert_ok(tg_jit_set_dynamic(original, 0, 0, "n", 1, 8));
  captured(original, TENSORS(F32(1, 2)));
  FOR_EACH_COPY(jit, original) {
    assert_values(first_state(jit), 2, 4);
    assert_values(CALL(jit, F32(1, 2, 3)), 12);
    assert_values(first_state(jit), 2, 4, 6);
  }
  tg_release(kept);
  FOR_EACH_COPY(jit, original) {
    assert_int_equal(tg_dict_size(tg_jit_state(jit)), 0);
    assert_values(CALL(jit, F32(5)), 10);
  }
}

JIT_FUNCTION(add_to_user) { return tg_assign(user, tg_add(user, in[0])); }

TEST(wrapped_state_is_copied_and_a_jit_needs_no_output) {
  float* memory = scratch(2, sizeof *memory);
  tg_tensor* total = tg_wrap(cpu, TG_FLOAT32, (int64_t[]){2}, NULL, 1, memory, NULL, NULL, NULL);
  tg_jit* original = jit_of(add_to_user, total, "warmup=0");
  assert_ok(tg_jit_call(original, TENSORS(F32(1, 2)), NULL, 0));
  FOR_EACH_COPY(jit, original) {
    assert_ok(tg_jit_call(jit, TENSORS(F32(1, 2)), NULL, 0));
    assert_values(first_state(jit), 2, 4);
  }
  assert_true(memory[0] == 1 && memory[1] == 2);
}

JIT_FUNCTION(seeded_noise) {
  tg_tensor* before = tg_rand(cpu, TG_FLOAT32, SHAPE(3));
  TRY(tg_seed(context, 9));
  out[0] = tg_add(tg_add(in[0], before), tg_rand(cpu, TG_FLOAT32, SHAPE(3)));
  return NULL;
}

TEST(seeding_inside_moves_only_the_loaded_stream) {
  tg_jit* original = CAPTURED(seeded_noise, NULL, NULL, F32(0));
  tg_tensor* expected = CALL(original, F32(0));
  FOR_EACH_COPY(jit, original) {
    assert_ok(tg_seed(context, 1));
    tg_tensor* first_draw = tg_rand(cpu, TG_FLOAT32, SHAPE(3));
    assert_ok(tg_seed(context, 1));
    assert_same(CALL(jit, F32(0)), expected);
    assert_values(tg_dict_get(tg_jit_state(jit), "random_state"), 9, 1);
    assert_same(tg_rand(cpu, TG_FLOAT32, SHAPE(3)), first_draw);
    CALL(original, F32(0));
  }
}

JIT_FUNCTION(square_backward) {
  out[0] = sum_all(tg_mul(in[0], in[0]));
  return tg_backward(out[0]);
}

TEST(an_argument_gets_its_gradient) {
  tg_jit* original = jit_of(square_backward, NULL, "warmup=0");
  CALL(original, marked(F32(0, 0)));
  FOR_EACH_COPY(jit, original) {
    tg_tensor* x = marked(F32(1, 3));
    assert_values(CALL(jit, x), 10);
    assert_values(tg_grad(x), 2, 6);
    assert_error(CALL_ERROR(jit, F32(1, 3)), TG_ERR_JIT, "marked");
  }
}

JIT_FUNCTION(move_and_pick) {
  out[0] = tg_to(tg_gather(user, 0, in[0]), tg_device_get(context, "CPU:2"));
  return NULL;
}

TEST(devices_and_index_errors_are_kept) {
  tg_jit* original = CAPTURED(move_and_pick, F32(5, 6), NULL, I32(0));
  FOR_EACH_COPY(jit, original) {
    tg_tensor* y = CALL(jit, I32(1));
    assert_values(y, 6);
    assert_string_equal(tg_device_name(tg_device_of(y)), "CPU:2");
    assert_error(CALL_ERROR(jit, I32(2)), TG_ERR_ARGUMENT, "out of range");
  }
}

JIT_FUNCTION(as_column) {
  out[0] = tg_reshape_sym(plus(in[0], 1), TENSORS(tg_dim_sym(in[0], 0), integer(1)));
  return NULL;
}

static tg_tensor* product_of_sizes(int64_t a, int64_t b) {
  tg_tensor* size = tg_mul(tg_variable(cpu, "a", 1, 4, a), tg_variable(cpu, "b", 1, 4, b));
  return tg_full_sym(cpu, TG_FLOAT32, &size, 1, 2);
}

TEST(variables_that_no_size_tells_come_with_the_arguments) {
  tg_jit* original = CAPTURED(as_column, NULL, NULL, product_of_sizes(1, 2));
  FOR_EACH_COPY(jit, original) {
    assert_values(CALL(jit, product_of_sizes(3, 1)), 3, 3, 3);
    assert_error(CALL_ERROR(jit, F32(1, 2)), TG_ERR_JIT, "variables");
  }
}

int main(void) { return run_all_tests(); }
