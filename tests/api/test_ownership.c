// References, scopes, dictionaries and release callbacks.
#include "support/testing.h"

TEST(a_scope_releases_what_was_made_in_it) {
  tg_tensor* outer = F32(1, 2);
  SCOPED {
    tg_tensor* middle = tg_neg(outer);
    SCOPED {
      assert_values(tg_add(tg_neg(middle), outer), 2, 4);
      assert_counter("live_tensors", 4);
    }
    assert_counter("live_tensors", 2);
    assert_values(middle, -1, -2);
  }
  assert_counter("live_tensors", 1);
  assert_counter("live_buffers", 1);
}

TEST(a_retained_handle_outlives_its_scope) {
  tg_tensor* kept = NULL;
  tg_error* error = NULL;
  SCOPED {
    kept = tg_neg(F32(1, 2));
    assert_ptr_equal(tg_retain(kept), kept);
    tg_retain(kept);
    error = tg_retain(tg_check(tg_reshape(kept, SHAPE(3))));
  }
  tg_release(kept);
  assert_values(kept, -1, -2);
  tg_release(kept);
  assert_counter("live_tensors", 0);
  assert_error(error, TG_ERR_SHAPE, "reshape");
  tg_release(error);
}

TEST(an_early_release_takes_a_handle_out_of_its_scope) {
  tg_tensor* outer = F32(1);
  SCOPED {
    tg_tensor *a = F32(2), *b = F32(3);
    tg_release(a);
    tg_release(outer);
    assert_counter("live_tensors", 1);
    assert_values(tg_neg(b), -3);
  }
  assert_counter("live_tensors", 0);
}

TEST(handles_need_no_scope) {
  // The fixture's scope ends here, and a new one takes its place below.
  assert_ok(tg_scope_end());
  tg_error* error = tg_scope_end();
  assert_error(error, TG_ERR_ARGUMENT, "scope");
  tg_release(error);
  tg_tensor* x = tg_full(cpu, TG_FLOAT32, SHAPE(2), 3);
  assert_ok(tg_scope_begin());
  assert_ok(tg_scope_end());
  assert_ok(tg_scope_begin());
  assert_values(x, 3, 3);
  tg_release(x);
}

static tg_error* end_callers_scope(JIT_PARAMETERS) {
  tg_error* error = tg_scope_end();
  if (!error) return tg_error_new(TG_ERR_INTERNAL, "the callback had a scope");
  tg_release(error);
  tg_tensor** kept = user;
  tg_release(*kept);
  *kept = tg_full(cpu, TG_FLOAT32, SHAPE(1), 5);
  out[0] = tg_neg(in[0]);
  return NULL;
}

TEST(a_callback_starts_with_no_scope) {
  tg_tensor* kept = NULL;
  tg_jit* jit = jit_of(end_callers_scope, &kept, NULL);
  for (int i = 0; i < 3; i++) SCOPED assert_values(CALL(jit, F32(i)), -i);
  assert_values(kept, 5);
  tg_release(kept);
}

JIT_FUNCTION(leave_two_scopes_open) {
  TRY(tg_scope_begin());
  out[0] = tg_neg(plus(in[0], 1));
  return NULL;
}

TEST(scopes_that_a_callback_leaves_open_end_after_its_outputs_are_handed_over) {
  tg_jit* jit = jit_of(leave_two_scopes_open, NULL, NULL);
  for (int i = 0; i < 3; i++) {
    SCOPED assert_values(CALL(jit, F32(i)), -i - 1);
    assert_counter("live_tensors", 0);
  }
}

TEST(handles_can_be_released_in_any_order) {
  enum { count = 6 };
  for (int first = 0; first < count; first++) {
    for (int stride = 1; stride < count; stride += 4) {
      int released = 0;
      tg_context* own = tg_context_new("cache=off");
      tg_device* device = tg_device_get(own, "CPU");
      tg_tensor* x = tg_full(device, TG_FLOAT32, SHAPE(3), 2);
      tg_tensor* view = part(x, 0, 2);
      tg_jit* jit = tg_jit_new(own, sum_input, &released, count_release, "warmup=0");
      tg_tensor* result = CALL(jit, view);
      tg_tensor* lazy = tg_mul(view, result);
      void* handles[count] = {own, device, x, view, jit, result};
      for (int i = 0; i < count; i++) tg_release(handles[(first + i * stride) % count]);
      assert_values(lazy, 8, 8);
      tg_release(lazy);
      assert_int_equal(released, 1);
    }
  }
}

TEST(a_jit_releases_its_user_data_once_on_failure_too) {
  int released = 0;
  assert_fails(tg_jit_new(context, sum_input, &released, count_release, "bad=1"), TG_ERR_ARGUMENT);
  assert_int_equal(released, 1);
  assert_fails(tg_jit_new_dict(NULL, NULL, &released, count_release, NULL), TG_ERR_ARGUMENT);
  assert_int_equal(released, 2);
  tg_jit* jit = tg_jit_new(context, sum_input, &released, count_release, NULL);
  for (int i = 0; i < 3; i++) assert_values(CALL(jit, F32(i, 1)), i + 1);
  assert_ok(tg_jit_reset(jit));
  assert_int_equal(released, 2);
  tg_release(jit);
  assert_int_equal(released, 3);
}

static tg_tensor* wrap(void* data, int64_t count, void (*release)(void*), void* user,
                       const char* options) {
  return tg_wrap(cpu, TG_FLOAT32, &count, NULL, 1, data, release, user, options);
}

TEST(wrapped_memory_is_released_once_nothing_needs_it) {
  static float data[] = {1, 2, 3};
  static int released;
  tg_tensor* x = wrap(data, 3, count_release, &released, NULL);
  tg_tensor *view = part(x, 1, 3), *y = tg_neg(x);
  tg_release(x);
  assert_values(view, 2, 3);
  tg_release(view);
  assert_int_equal(released, 0);
  assert_values(y, -1, -2, -3);
  assert_int_equal(released, 1);
  assert_counter("cached_bytes", 0);
}

TEST(a_refused_wrap_releases_the_memory) {
  static float data[2];
  int released = 0;
  assert_fails(wrap(data, -1, count_release, &released, NULL), TG_ERR_SHAPE);
  assert_fails(wrap(NULL, 1, count_release, &released, NULL), TG_ERR_ARGUMENT);
  assert_fails(wrap((char*)data + 1, 1, count_release, &released, NULL), TG_ERR_ARGUMENT, "align");
  assert_fails(wrap(data, 1, count_release, &released, "readonly=2"), TG_ERR_ARGUMENT);
  assert_fails(tg_wrap(NULL, TG_FLOAT32, NULL, NULL, 0, data, count_release, &released, NULL),
               TG_ERR_ARGUMENT);
  assert_non_null(tg_check(tg_wrap(cpu, TG_FLOAT32, (int64_t[]){3}, (int64_t[]){INT64_MAX}, 1, data,
                                   count_release, &released, NULL)));
  assert_int_equal(released, 6);
}

static void use_the_library(void* user) {
  tg_tensor* x = tg_full(cpu, TG_FLOAT32, SHAPE(1), 9);
  tg_release(tg_item(x, user));
  tg_release(x);
}

TEST(a_release_callback_may_call_the_library) {
  static float data[] = {1, 2};
  static double seen;
  tg_tensor* x = wrap(data, 2, use_the_library, &seen, NULL);
  tg_tensor* y = tg_neg(x);
  tg_release(x);
  // The memory's last use ends inside this read.
  assert_values(y, -1, -2);
  assert_true(seen == 9);
}

TEST(a_dict_keeps_its_entries_in_insertion_order) {
  tg_dict* dict = tg_dict_new();
  SCOPED {
    assert_ok(tg_dict_set(dict, "zebra", F32(1)));
    assert_ok(tg_dict_set(dict, "ant", cpu));
    assert_ok(tg_dict_set(dict, "", DICT({"inner", F32(2)})));
  }
  const char* first = tg_dict_name(dict, 0);
  SCOPED assert_ok(tg_dict_set(dict, "zebra", F32(3)));
  assert_counter("live_buffers", 2);
  for (int i = 0; i < 100; i++) assert_ok(tg_dict_set(dict, text("entry %d", i), cpu));
  assert_int_equal(tg_dict_size(dict), 103);
  assert_string_equal(first, "zebra");
  assert_string_equal(tg_dict_name(dict, 1), "ant");
  assert_null(tg_dict_name(dict, 103));
  assert_values(tg_dict_get(dict, "zebra"), 3);
  assert_values(tg_dict_get(tg_dict_get(dict, ""), "inner"), 2);
  assert_string_equal(tg_device_name(tg_dict_get(dict, "ant")), tg_device_name(cpu));
  assert_fails(tg_dict_get(dict, "yak"), TG_ERR_ARGUMENT, "yak");
}

TEST(a_dicts_entry_is_the_same_tensor) {
  tg_tensor* x = F32(1);
  tg_dict* dict = DICT({"x", x});
  tg_tensor* entry = tg_dict_get(dict, "x");
  tg_release(dict);
  assert_ok(tg_assign(entry, number(5)));
  assert_values(x, 5);
  assert_true(tg_requires_grad(marked(entry)) && tg_requires_grad(x));
}

TEST(a_dict_cannot_come_to_contain_itself) {
  tg_dict* inner = tg_dict_new();
  tg_dict* outer = DICT({"middle", DICT({"inner", inner})});
  assert_error(tg_dict_set(inner, "self", inner), TG_ERR_ARGUMENT, "itself");
  assert_error(tg_dict_set(inner, "outer", outer), TG_ERR_ARGUMENT);
  assert_int_equal(tg_dict_size(inner), 0);
  assert_ok(tg_dict_set(outer, "again", inner));
}

int main(void) { return run_all_tests(); }
