// What a replay could not repeat faithfully is an error, and the JIT works afterwards.
#include "support/testing.h"

JIT_FUNCTION(identity) {
  out[0] = tg_retain(in[0]);
  return NULL;
}

JIT_FUNCTION(no_output) { return tg_realize(TENSORS(plus(in[0], 1))); }

TEST(jit_nothing_captured_fails) {
  tg_tensor* x = F32(1, 2);
  assert_error(CAPTURE_ERROR(jit_of(identity, NULL, NULL), x), TG_ERR_JIT, "nothing");
  assert_values(x, 1, 2);
}

JIT_FUNCTION(token_output) {
  out[0] = (tg_tensor*)tg_token_new();
  return tg_realize(TENSORS(plus(in[0], 1)));
}

DICT_FUNCTION(named_token_output) {
  TRY(tg_dict_set(out, "y", plus(tg_dict_get(in, "x"), 1)));
  return tg_dict_set(out, "token", tg_token_new());
}

TEST(jit_non_tensor_output_fails) {
  assert_error(CAPTURE_ERROR(jit_of(no_output, NULL, NULL), F32(1)), TG_ERR_JIT, "output");
  assert_error(CAPTURE_ERROR(jit_of(token_output, NULL, NULL), F32(1)), TG_ERR_JIT, "output");
  tg_jit* named = tg_jit_new_dict(context, named_token_output, NULL, NULL, "warmup=0");
  assert_fails(tg_jit_call_dict(named, DICT({"x", F32(1)}), NULL), TG_ERR_JIT, "token");
}

TEST(jit_shape_mismatch_fails) {
  tg_jit* jit = jit_of(add_inputs, NULL, NULL);
  tg_tensor *a = filled(SHAPE(2, 3), 1), *b = filled(SHAPE(2, 3), 2);
  for (int i = 0; i < 2; i++) assert_all(CALL(jit, a, b), 3);
  assert_error(CALL_ERROR(jit, a, filled(SHAPE(1, 3), 1)), TG_ERR_JIT, "1", "(2, 3)", "(1, 3)");
  assert_error(CALL_ERROR(jit, filled(SHAPE(6), 1), b), TG_ERR_JIT, "(2, 3)");
  assert_error(CALL_ERROR(jit, a, tg_cast(b, TG_INT32)), TG_ERR_JIT, "float32", "int32");
  assert_error(CALL_ERROR(jit, a, tg_to(b, tg_device_get(context, "CPU:1"))), TG_ERR_JIT, "CPU:1");
  assert_error(CALL_ERROR(jit, a), TG_ERR_JIT);
  assert_error(CALL_ERROR(jit, a, b, b), TG_ERR_JIT);
  tg_tensor* two[2];
  assert_error(tg_jit_call(jit, TENSORS(a, b), two, 2), TG_ERR_JIT);
  assert_all(CALL(jit, b, filled(SHAPE(2, 3), 5)), 7);
  assert_int_equal(function_calls, 2);
}

// Scales the input by a value that it reads from `user`, or from the input itself.
JIT_FUNCTION(scale_by_read_value) {
  double value;
  TRY(tg_item(sum_all(user ? user : in[0]), &value));
  out[0] = times(in[0], value);
  return NULL;
}

TEST(reading_an_input_during_capture_fails) {
  tg_jit* jit = jit_of(scale_by_read_value, NULL, NULL);
  assert_values(CALL(jit, F32(3)), 9);
  assert_error(CALL_ERROR(jit, F32(3)), TG_ERR_JIT, "captur");
  assert_int_equal(tg_jit_kernel_count(jit), 0);
}

TEST(reading_a_tensor_that_no_call_changes_is_allowed) {
  tg_jit* jit = jit_of(scale_by_read_value, F32(1, 2), NULL);
  for (int i = 0; i < 4; i++) assert_values(CALL(jit, F32(i)), 3 * i);
}

TEST(a_value_read_during_capture_is_never_replayed_stale) {
  tg_tensor *setting = F32(1, 2), *out;
  tg_jit* jit = jit_of(scale_by_read_value, setting, NULL);
  for (int i = 0; i < 3; i++) assert_values(CALL(jit, F32(2)), 6);
  assert_ok(tg_assign(setting, number(5)));
  tg_error* error = tg_jit_call(jit, TENSORS(F32(2)), &out, 1);
  if (error) {
    assert_error(error, TG_ERR_JIT);
  } else {
    assert_values(out, 20);
  }
}

JIT_FUNCTION(read_then_write) {
  TRY(scale_by_read_value_body(user, in, n_in, out, n_out));
  return tg_assign(user, plus(user, 1));
}

JIT_FUNCTION(write_then_read) {
  TRY(tg_assign(user, plus(user, 1)));
  return scale_by_read_value_body(user, in, n_in, out, n_out);
}

JIT_FUNCTION(read_a_draw) {
  return scale_by_read_value_body(tg_rand(cpu, TG_FLOAT32, SHAPE(1)), in, n_in, out, n_out);
}

TEST(reading_written_state_or_a_draw_during_capture_fails) {
  JitFunction* const functions[] = {read_then_write, write_then_read, read_a_draw};
  for (size_t i = 0; i < COUNT(functions); i++) {
    begin_case("function %zu", i);
    tg_jit* jit = jit_of(functions[i], F32(1), NULL);
    CALL(jit, F32(1));
    assert_error(CALL_ERROR(jit, F32(1)), TG_ERR_JIT);
  }
  end_case();
}

JIT_FUNCTION(take_input_pointer) {
  void* pointer;
  out[0] = plus(in[0], 1);
  return tg_data_pointer(out[0], &pointer);
}

TEST(taking_a_data_pointer_during_capture_fails) {
  assert_error(CAPTURE_ERROR(jit_of(take_input_pointer, NULL, NULL), F32(1)), TG_ERR_JIT);
}

JIT_FUNCTION(use_input_while_paused) {
  TRY(tg_pause_capture(context, true));
  out[0] = plus(in[0], 1);
  tg_error* error = tg_realize(out, 1);
  TRY(tg_pause_capture(context, false));
  return error;
}

TEST(paused_work_cannot_use_the_captures_tensors) {
  tg_jit* jit = jit_of(use_input_while_paused, NULL, NULL);
  assert_values(CALL(jit, F32(1)), 2);
  assert_error(CALL_ERROR(jit, F32(1)), TG_ERR_JIT);
}

JIT_FUNCTION(fail_on_request) {
  out[0] = plus(in[0], 1);
  return *(const bool*)user ? tg_error_new(TG_ERR_IO, "the function's own error") : NULL;
}

TEST(a_functions_error_is_passed_on_and_the_capture_is_tried_again) {
  static bool failing;
  tg_jit* jit = jit_of(fail_on_request, &failing, NULL);
  for (int i = 0; i < 2; i++) {
    failing = true;
    assert_error(CALL_ERROR(jit, F32(i)), TG_ERR_IO, "the function's own error");
    failing = false;
    assert_values(CALL(jit, F32(i)), i + 1);
  }
  for (int i = 0; i < 3; i++) assert_values(CALL(jit, F32(i)), i + 1);
  assert_int_equal(tg_jit_kernel_count(jit), 1);
}

TEST(an_error_in_an_input_or_an_output_is_passed_on) {
  tg_jit* jit = jit_of(add_inputs, NULL, NULL);
  assert_error(CALL_ERROR(jit, tg_reshape(F32(1), SHAPE(7)), F32(1)), TG_ERR_SHAPE, "reshape");
  assert_int_equal(function_calls, 0);
  assert_error(CALL_ERROR(jit, F32(1, 2), F32(1, 2, 3)), TG_ERR_SHAPE, "add");
}

JIT_FUNCTION(look_up) {
  out[0] = tg_gather(user, 0, in[0]);
  return NULL;
}

TEST(an_index_out_of_range_fails_at_replay) {
  tg_jit* jit = jit_of(look_up, F32(10, 20, 30), NULL);
  for (int i = 0; i < 3; i++) assert_values(CALL(jit, I32(i)), 10 * i + 10);
  assert_error(CALL_ERROR(jit, I32(3)), TG_ERR_ARGUMENT);
  assert_values(CALL(jit, I32(1)), 20);
}

JIT_FUNCTION(call_itself) { return tg_jit_call(*(tg_jit**)user, in, n_in, out, n_out); }

TEST(a_jit_that_calls_itself_without_end_fails) {
  static tg_jit* jit;
  jit = jit_of(call_itself, &jit, NULL);
  assert_error(CALL_ERROR(jit, F32(1)), TG_ERR_JIT);
}

TEST(a_replays_outputs_have_no_history) {
  tg_tensor *x = marked(F32(1, 2)), *result;
  tg_jit* jit = jit_of(sum_input, NULL, NULL);
  for (int i = 0; i < 4; i++) {
    tg_tensor* y = CALL(jit, x);
    assert_values(y, 3);
    // The direct path alone would be only a part of the gradient.
    assert_non_null(tg_gradient(tg_add(y, sum_all(x)), &x, 1, &result));
    assert_null(result);
    assert_non_null(tg_backward(y));
  }
  assert_false(tg_has_grad(x));
}

TEST(a_jit_has_no_plan_before_capture) {
  tg_jit* jit = jit_of(sum_input, NULL, NULL);
  assert_non_null(tg_check(tg_jit_plan(jit)));
  for (int i = 0; i < 2; i++) assert_values(CALL(jit, F32(1, 2)), 3);
  tg_schedule* plan = tg_jit_plan(jit);
  assert_int_equal(tg_schedule_kernel_count(plan), 1);
  assert_error(tg_schedule_run(plan), TG_ERR_ARGUMENT);
}

JIT_FUNCTION(count_calls) {
  TRY(tg_assign(user, plus(user, 1)));
  out[0] = tg_add(in[0], user);
  return NULL;
}

TEST(a_cancelled_call_changes_nothing) {
  tg_tensor *count = F32(0), *out;
  tg_jit* jit = jit_of(count_calls, count, NULL);
  tg_token *cancelled = tg_token_new(), *open = tg_token_new();
  assert_ok(tg_token_cancel(cancelled));
  for (int i = 0; i < 4; i++) {
    assert_error(tg_jit_call_cancellable(jit, TENSORS(F32(10)), &out, 1, cancelled),
                 TG_ERR_CANCELLED);
    assert_null(out);
    assert_values(count, i);
    assert_ok(tg_jit_call_cancellable(jit, TENSORS(F32(10)), &out, 1, i % 2 ? open : NULL));
    assert_values(out, 11 + i);
  }
}

DICT_FUNCTION(double_x) { return tg_dict_set(out, "y", times(tg_dict_get(in, "x"), 2)); }

TEST(a_first_call_that_fails_does_not_fix_the_names) {
  tg_jit* jit = tg_jit_new_dict(context, double_x, NULL, NULL, NULL);
  assert_fails(tg_jit_call_dict(jit, DICT({"z", F32(1)}), NULL), TG_ERR_ARGUMENT);
  assert_values(tg_dict_get(tg_jit_call_dict(jit, DICT({"x", F32(3)}), NULL), "y"), 6);
}

int main(void) { return run_all_tests(); }
