// A replay gives what the plain call would have given.
#include "support/testing.h"

static void assert_adds(tg_jit* jit, int64_t side) {
  tg_tensor *a = noise(TG_FLOAT32, SHAPE(side, side)), *b = noise(TG_FLOAT32, SHAPE(side, side));
  double *expected = values_of(a), *second = values_of(b);
  for (int64_t i = 0; i < side * side; i++) expected[i] = (float)(expected[i] + second[i]);
  tg_tensor* sum = CALL(jit, a, b);
  assert_shape(sum, side, side);
  assert_array(sum, expected, numel_of(a), 0);
}

TEST(jit_replays_one_kernel) {
  tg_jit* jit = jit_of(add_inputs, NULL, NULL);
  assert_int_equal(tg_jit_kernel_count(jit), 0);
  for (int i = 0; i < 5; i++) assert_adds(jit, 10);
  assert_int_equal(tg_jit_kernel_count(jit), 1);
  assert_int_equal(function_calls, 2);
  assert_counter("kernels_run", 5);
}

TEST(jit_reset_allows_new_shapes) {
  tg_jit* jit = jit_of(add_inputs, NULL, NULL);
  for (int i = 0; i < 3; i++) assert_adds(jit, 10);
  assert_ok(tg_jit_reset(jit));
  assert_int_equal(tg_jit_kernel_count(jit), 0);
  for (int i = 0; i < 4; i++) assert_adds(jit, 20);
  assert_int_equal(tg_jit_kernel_count(jit), 1);
  assert_int_equal(function_calls, 4);
}

// `user` says whether to realize each output in turn.
JIT_FUNCTION(three_results) {
  tg_tensor* (*const operations[])(tg_tensor*, tg_tensor*) = {tg_add, tg_sub, tg_mul};
  for (size_t i = 0; i < n_out; i++) {
    out[i] = operations[i](in[0], in[1]);
    if (*(const bool*)user) TRY(tg_realize(&out[i], 1));
  }
  return NULL;
}

JIT_FUNCTION(running_sums) {
  for (size_t i = 0; i < n_out; i++) out[i] = tg_add(i == 0 ? in[0] : out[i - 1], in[i + 1]);
  return NULL;
}

TEST(a_replay_takes_and_gives_any_number_of_tensors) {
  enum { most = 40 };
  for (size_t count = 2; count <= most; count += count < 6 ? 1 : 34) {
    tg_jit* jit = jit_of(running_sums, NULL, NULL);
    for (int call = 0; call < 4; call++) {
      tg_tensor *in[most], *out[most];
      for (size_t i = 0; i < count; i++) in[i] = F32(call, 1);
      assert_ok(tg_jit_call(jit, in, count, out, count - 1));
      for (size_t i = 2; i <= count; i++) assert_values(out[i - 2], (double)i * call, (double)i);
    }
  }
}

DICT_FUNCTION(named_results) {
  tg_tensor *a = tg_dict_get(in, "a"), *b = tg_dict_get(in, "b");
  TRY(tg_dict_set(out, "sum", tg_add(a, b)));
  return tg_dict_set(out, "difference", tg_sub(a, b));
}

static void assert_three_results(tg_jit* jit, int i) {
  tg_tensor* out[3];
  assert_ok(tg_jit_call(jit, TENSORS(F32(i, 2), F32(3, -i)), out, 3));
  for (int k = 0; k < 3 && i > 0; k++) assert_true(tg_is_realized(out[k]));
  assert_values(out[0], i + 3, 2 - i);
  assert_values(out[1], i - 3, 2 + i);
  assert_values(out[2], 3 * i, -2 * i);
}

TEST(jit_realizes_lazy_outputs) {
  static bool realize_each = false;
  tg_jit* alone = jit_of(three_results, &realize_each, NULL);
  tg_jit* list = jit_of(three_results, &realize_each, NULL);
  tg_jit* named = tg_jit_new_dict(context, named_results, NULL, NULL, NULL);
  for (int i = 0; i < 5; i++) {
    assert_values(CALL(alone, F32(i), F32(10)), i + 10);
    assert_three_results(list, i);
    tg_dict* out = tg_jit_call_dict(named, DICT({"a", F32(i)}, {"b", F32(10)}), NULL);
    assert_values(tg_dict_get(out, "sum"), i + 10);
    assert_values(tg_dict_get(out, "difference"), i - 10);
  }
  assert_int_equal(function_calls, 6);
}

TEST(jit_multiple_outputs) {
  static bool realize_each = true;
  tg_jit* jit = jit_of(three_results, &realize_each, NULL);
  for (int i = 0; i < 5; i++) assert_three_results(jit, i);
  assert_between(tg_jit_kernel_count(jit), 1, 3);
}

TEST(jit_named_inputs) {
  tg_jit* jit = tg_jit_new_dict(context, named_results, NULL, NULL, NULL);
  for (int i = 0; i < 6; i++) {
    tg_tensor *a = F32(i), *b = F32(10);
    tg_dict* in = i % 2 ? DICT({"b", b}, {"a", a}) : DICT({"a", a}, {"b", b});
    tg_dict* out = tg_jit_call_dict(jit, in, NULL);
    assert_values(tg_dict_get(out, "difference"), i - 10);
    assert_int_equal(tg_dict_size(out), 2);
    assert_string_equal(tg_dict_name(out, 0), "sum");
  }
  assert_int_equal(function_calls, 2);
}

TEST(a_dict_jit_refuses_other_names_and_shapes) {
  tg_jit* jit = tg_jit_new_dict(context, named_results, NULL, NULL, "warmup=0");
  tg_tensor* x = F32(1);
  assert_good(tg_jit_call_dict(jit, DICT({"a", x}, {"b", F32(2)}), NULL));
  assert_fails(tg_jit_call_dict(jit, DICT({"a", x}), NULL), TG_ERR_JIT);
  assert_fails(tg_jit_call_dict(jit, DICT({"a", x}, {"other", x}), NULL), TG_ERR_JIT);
  assert_fails(tg_jit_call_dict(jit, DICT({"a", x}, {"b", F32(1, 2)}), NULL), TG_ERR_JIT, "(2");
  assert_fails(tg_jit_call_dict(jit, DICT({"a", x}, {"b", context}), NULL), TG_ERR_ARGUMENT);
  tg_dict* out = tg_jit_call_dict(jit, DICT({"a", x}, {"b", F32(5)}), NULL);
  assert_values(tg_dict_get(out, "sum"), 6);
}

TEST(jit_size_one_input) {
  tg_jit* jit = jit_of(add_inputs, NULL, NULL);
  for (int i = 0; i < 5; i++) assert_values(CALL(jit, F32(1, 2), F32(i)), i + 1, i + 2);
  assert_int_equal(function_calls, 2);
}

TEST(jit_off_captures_nothing) {
  use_context("jit=off");
  tg_jit* jit = jit_of(add_inputs, NULL, NULL);
  for (int i = 0; i < 5; i++) assert_adds(jit, 10 + i);
  assert_int_equal(tg_jit_kernel_count(jit), 0);
  assert_int_equal(function_calls, 5);
}

TEST(the_jit_setting_can_change_on_a_live_context) {
  tg_jit* jit = jit_of(add_inputs, NULL, NULL);
  for (int i = 0; i < 3; i++) assert_adds(jit, 3);
  assert_ok(tg_context_set(context, "jit=off"));
  assert_adds(jit, 4);
  assert_int_equal(function_calls, 3);
  assert_ok(tg_context_set(context, "jit=on"));
  assert_adds(jit, 3);
  assert_int_equal(function_calls, 3);
}

TEST(warmup_sets_the_number_of_plain_calls) {
  for (int warmup = 0; warmup <= 3; warmup++) {
    function_calls = 0;
    tg_jit* jit = jit_of(add_inputs, NULL, text("warmup=%d", warmup));
    for (int i = 0; i < 6; i++) assert_adds(jit, 2);
    assert_int_equal(function_calls, warmup + 1);
  }
}

typedef struct Aside {
  tg_tensor* data;
  bool paused;
} Aside;

JIT_FUNCTION(add_with_unrelated_work) {
  const Aside* aside = user;
  TRY(tg_pause_capture(context, aside->paused));
  TRY(tg_realize(TENSORS(tg_exp(aside->data))));
  TRY(tg_pause_capture(context, false));
  out[0] = tg_add(in[0], in[1]);
  return NULL;
}

TEST(jit_paused_capture_is_skipped) {
  for (int paused = 0; paused < 2; paused++) {
    Aside aside = {F32(1, 2, 3), paused};
    tg_jit* jit = jit_of(add_with_unrelated_work, &aside, NULL);
    for (int i = 0; i < 4; i++) assert_adds(jit, 10);
    assert_int_equal(tg_jit_kernel_count(jit), paused ? 1 : 2);
  }
}

static void assert_strict_refuses(tg_tensor* a, tg_tensor* b) {
  assert_error(CAPTURE_ERROR(jit_of(add_inputs, NULL, "strict=1"), a, b), TG_ERR_JIT, "strict");
  // The same at a replay, after good calls.
  tg_jit* jit = jit_of(add_inputs, NULL, "strict=1");
  for (int i = 0; i < 3; i++) assert_values(CALL(jit, F32(i, 1), F32(1, 1)), i + 1, 2);
  assert_error(CALL_ERROR(jit, a, b), TG_ERR_JIT, "strict");
}

TEST(jit_view_inputs) {
  tg_tensor *base = counting(SHAPE(20)), *tens = F32(10, 10);
  tg_jit* jit = jit_of(add_inputs, NULL, NULL);
  for (int i = 0; i < 5; i++) assert_values(CALL(jit, part(base, i, i + 2), tens), i + 10, i + 11);
  assert_values(CALL(jit, tg_slice(base, 0, 9, 3, -3), tens), 19, 16);
  assert_values(CALL(jit, tg_expand(part(base, 7, 8), SHAPE(2)), tens), 17, 17);
  assert_values(CALL(jit, F32(1, 2), tens), 11, 12);
  assert_int_equal(function_calls, 2);
  assert_strict_refuses(part(base, 3, 5), tens);
}

TEST(jit_duplicate_inputs) {
  static bool realize_each = false;
  for (int same_at_capture = 0; same_at_capture < 2; same_at_capture++) {
    tg_jit* jit = jit_of(three_results, &realize_each, NULL);
    for (int i = 0; i < 6; i++) {
      bool same = (i < 3) == same_at_capture;
      tg_tensor *a = F32(i), *out[2];
      assert_ok(tg_jit_call(jit, TENSORS(a, same ? a : F32(10)), out, 2));
      assert_values(out[0], same ? 2 * i : i + 10);
      assert_values(out[1], same ? 0 : i - 10);
    }
  }
  tg_tensor* x = F32(1, 2);
  assert_strict_refuses(x, x);
}

TEST(jit_constant_inputs) {
  tg_jit *tensors = jit_of(add_inputs, NULL, NULL), *scalars = jit_of(add_inputs, NULL, NULL);
  for (int i = 0; i < 6; i++) {
    tg_tensor* constant = tg_full(cpu, TG_FLOAT32, SHAPE(2), i);
    assert_values(CALL(tensors, F32(1, 2), constant), i + 1, i + 2);
    assert_values(CALL(tensors, F32(1, 2), plus(times(constant, 2), 1)), 2 * i + 2, 2 * i + 3);
    assert_values(CALL(scalars, F32(1, 2), number(i)), i + 1, i + 2);
  }
  assert_int_equal(function_calls, 4);
  assert_strict_refuses(F32(1, 2), tg_full(cpu, TG_FLOAT32, SHAPE(2), 3));
  assert_strict_refuses(F32(1, 2), plus(tg_full(cpu, TG_FLOAT32, SHAPE(2), 3), 1));
}

TEST(a_weak_scalar_input_stays_weak) {
  tg_jit* jit = jit_of(add_inputs, NULL, NULL);
  for (int i = 0; i < 4; i++) {
    tg_tensor* y = CALL(jit, F64(0), number(i + 0.1));
    assert_dtype(y, TG_FLOAT64);
    assert_values(y, i + 0.1);
  }
}

TEST(lazy_inputs_are_computed_for_each_call) {
  tg_jit* jit = jit_of(add_inputs, NULL, NULL);
  for (int i = 0; i < 5; i++) assert_values(CALL(jit, times(F32(i), 3), tg_neg(F32(1))), 3 * i - 1);
  assert_int_equal(tg_jit_kernel_count(jit), 1);
}

CPU_TEST(a_wrapped_input_is_read_anew_at_each_call) {
  static float data[2];
  tg_tensor* x = tg_wrap(cpu, TG_FLOAT32, (int64_t[]){2}, NULL, 1, data, NULL, NULL, NULL);
  tg_jit* jit = jit_of(sum_input, NULL, NULL);
  for (int i = 0; i < 5; i++) {
    data[0] = data[1] = (float)i;
    assert_values(CALL(jit, x), 2 * i);
  }
}

JIT_FUNCTION(call_inner) {
  tg_tensor* sum;
  TRY(tg_jit_call(user, TENSORS(times(in[0], 2), in[1]), &sum, 1));
  out[0] = tg_neg(sum);
  return NULL;
}

TEST(jit_inside_jit) {
  for (int inner_calls = 0; inner_calls <= 3; inner_calls += 3) {
    tg_jit* inner = jit_of(add_inputs, NULL, NULL);
    for (int i = 0; i < inner_calls; i++) assert_values(CALL(inner, F32(i), F32(1)), i + 1);
    tg_jit* outer = jit_of(call_inner, inner, NULL);
    int calls = 0;
    for (int i = 0; i < 5; i++) {
      assert_values(CALL(outer, F32(i), F32(10)), -2 * i - 10);
      if (i == 1) calls = function_calls;
    }
    assert_int_equal(function_calls, calls);
    assert_values(CALL(inner, F32(4), F32(1)), 5);

    tg_jit* strict = jit_of(call_inner, inner, "strict=1");
    assert_values(CALL(strict, F32(1), F32(10)), -12);
    assert_error(CALL_ERROR(strict, F32(1), F32(10)), TG_ERR_JIT, "strict", "inside");
  }
}

static void sum_three_pairs(tg_jit* jit, tg_tensor** sums, tg_tensor** clones) {
  for (int i = 0; i < 3; i++) {
    sums[i] = CALL(jit, F32(i + 1, i + 1));
    if (clones) clones[i] = realized(tg_clone(sums[i]));
  }
}

TEST(jit_outputs_stay_valid) {
  tg_tensor* sums[3];
  sum_three_pairs(jit_of(sum_input, NULL, NULL), sums, NULL);
  for (int i = 0; i < 3; i++) assert_values(sums[i], 2 * i + 2);
}

CPU_TEST(jit_reused_outputs_share_a_buffer) {
  tg_tensor *sums[3], *clones[3];
  sum_three_pairs(jit_of(sum_input, NULL, "reuse_outputs=1"), sums, clones);
  assert_values(sums[0], 2);
  assert_values(sums[1], 6);
  assert_values(sums[2], 6);
  assert_ptr_equal(pointer_of(sums[1]), pointer_of(sums[2]));
  for (int i = 0; i < 3; i++) assert_values(clones[i], 2 * i + 2);
}

JIT_FUNCTION(unusual_outputs) {
  out[0] = plus(in[0], 1);
  out[1] = tg_retain(out[0]);
  out[2] = tg_retain(in[0]);
  out[3] = reversed(out[0]);
  out[4] = tg_full(cpu, TG_INT32, SHAPE(2), 7);
  out[5] = part(out[0], 0, 0);
  return NULL;
}

TEST(outputs_may_be_inputs_views_constants_empty_or_repeated) {
  tg_jit* jit = jit_of(unusual_outputs, NULL, NULL);
  tg_tensor* out[5][6];
  for (int i = 0; i < 5; i++) assert_ok(tg_jit_call(jit, TENSORS(F32(i, 10)), out[i], 6));
  for (int i = 0; i < 5; i++) {
    assert_values(out[i][0], i + 1, 11);
    assert_values(out[i][1], i + 1, 11);
    assert_values(out[i][2], i, 10);
    assert_values(out[i][3], 11, i + 1);
    assert_values(out[i][4], 7, 7);
    assert_shape(out[i][5], 0);
  }
}

TEST(recapture_keeps_a_capture_for_each_shape) {
  tg_jit* jit = jit_of(add_inputs, NULL, "recapture=2");
  for (int i = 0; i < 6; i++) assert_adds(jit, 2 + i % 2);
  int calls = function_calls;
  for (int i = 0; i < 6; i++) assert_adds(jit, 2 + i % 2);
  assert_int_equal(function_calls, calls);
  // A third shape displaces one of them, and all three stay right.
  for (int i = 0; i < 9; i++) assert_adds(jit, 2 + i % 3);
  assert_true(function_calls > calls + 1);
}

JIT_FUNCTION(product) {
  out[0] = tg_matmul(in[0], in[1]);
  return NULL;
}

TEST(jit_beam_searches_only_at_capture) {
  tg_jit* jit = jit_of(add_inputs, NULL, "beam=1");
  for (int i = 0; i < 4; i++) {
    assert_adds(jit, 64);
    assert_counter("beam_searches", i > 0);
  }
}

TEST(a_tuned_matmul_is_still_right) {
  tg_jit* jit = jit_of(product, NULL, "beam=2");
  for (int i = 0; i < 3; i++) {
    tg_tensor *a = noise(TG_FLOAT32, SHAPE(37, 67)), *b = noise(TG_FLOAT32, SHAPE(67, 45));
    assert_close(CALL(jit, a, b), tg_matmul(a, b), 1e-5);
  }
  assert_true(counter("beam_searches") > 0);
}

TEST(replays_keep_memory_flat) {
  tg_jit* jit = jit_of(product, NULL, NULL);
  tg_tensor *a = filled(SHAPE(64, 64), 1), *b = filled(SHAPE(64, 64), 2);
  int64_t bytes = 0, allocations = 0;
  for (int i = 0; i < 50; i++) {
    SCOPED assert_all(CALL(jit, a, b), 128);
    if (i != 3) continue;
    bytes = counter("live_bytes");
    allocations = counter("allocations");
  }
  assert_counter("live_bytes", bytes);
  assert_counter("allocations", allocations);
}

TEST(a_jit_does_not_keep_its_inputs_or_outputs_alive) {
  tg_jit* jit = jit_of(add_inputs, NULL, NULL);
  for (int i = 0; i < 4; i++) {
    SCOPED assert_adds(jit, 100);
    assert_true(counter("live_bytes") < 100 * 100 * 4);
  }
}

int main(void) { return run_all_tests(); }
