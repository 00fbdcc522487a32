// JITs through a file: what they compute, their state, and what they refuse without a function.
#include "support/shipping.h"
#include "support/testing.h"

JIT_FUNCTION(sum_plus) {
  out[0] = plus(tg_add(sum_all(in[0]), in[1]), 1);
  return NULL;
}

static tg_tensor* ones(void) { return filled(SHAPE(10, 10), 1); }
static tg_jit* captured_sum(void) { return CAPTURED(sum_plus, NULL, NULL, ones(), ones()); }
static tg_jit* round_trip_of(tg_jit* jit) { return loaded_from(bytes_saved(jit, NULL), NULL); }
static tg_tensor* state_of(tg_jit* jit, const char* name) {
  return tg_dict_get(tg_jit_state(jit), name);
}

// The file from the first process; or else a new one, which a second process has tried as well.
#define LOADED_IN_BOTH(handle)                                 \
  (file_to_continue() ? tg_load(cpu, file_to_continue(), NULL) \
                      : load_in_both(__func__, SAVED_ALONE(handle, NULL)))
static void* load_in_both(const char* test, tg_blob* file) {
  continue_test(test, file, true);
  return loaded_from(file, NULL);
}

TEST(save_jit) {
  tg_jit* jit = LOADED_IN_BOTH(captured_sum());
  function_calls = 0;
  assert_all(CALL(jit, ones(), ones()), 102);
  assert_all(CALL(jit, filled(SHAPE(10, 10), 2), ones()), 202);
  assert_int_equal(function_calls, 0);
  tg_dict* outputs = tg_jit_call_dict(jit, DICT({"input_1", ones()}, {"input_0", ones()}), NULL);
  assert_all(tg_dict_get(outputs, "output_0"), 102);
}

JIT_FUNCTION(running_total) {
  TRY(tg_assign(user, tg_add(user, in[0])));
  out[0] = times(user, 10);
  return NULL;
}

TEST(save_jit_beside_the_original) {
  tg_tensor* total = F32(0);
  tg_jit* original = CAPTURED(running_total, total, NULL, F32(1));
  tg_jit* loaded = LOADED_IN_BOTH(original);
  for (int i = 1; i <= 3; i++) {
    assert_values(CALL(original, F32(1)), 20 + 10 * i);
    assert_values(CALL(loaded, F32(100)), 20 + 1000 * i);
  }
  assert_values(total, 5);
  assert_values(state_of(loaded, "state_0"), 302);
}

JIT_FUNCTION(large_intermediates) {
  tg_tensor* outer = tg_contiguous(tg_mul(tg_reshape(in[0], SHAPE(-1, 1)), in[0]));
  out[0] = sum_all(tg_contiguous(tg_add(outer, tg_transpose(outer, 0, 1))));
  return NULL;
}

static tg_jit* captured_large(void) {
  return CAPTURED(large_intermediates, NULL, NULL, filled(SHAPE(1024), 1));
}

TEST(save_jit_omits_scratch) {
  tg_jit* jit = LOADED_IN_BOTH(captured_large());
  const cJSON* arena = json_array(describe(tg_jit_plan(jit)), "arenas")->child;
  assert_true(json_int(arena, "bytes") >= 8 << 20);
  assert_between(tg_blob_size(bytes_saved(jit, NULL)), 1, 2048);
  assert_values(CALL(jit, filled(SHAPE(1024), 1)), 2 << 20);
}

static void check_resumed_training(tg_jit* resumed) {
  Trainer* unbroken = new_trainer(NULL);
  const double* expected = train(unbroken->step, 0, 9);
  assert_true(expected[8] != expected[3]);
  assert_memory_equal(train(resumed, 4, 9), expected + 4, 5 * sizeof *expected);
  tg_dict* wanted = tg_jit_state(unbroken->step);
  assert_int_equal(tg_dict_size(wanted), 9);
  for (size_t i = 0; i < 9; i++) {
    const char* name = tg_dict_name(wanted, i);
    assert_same(state_of(resumed, name), tg_dict_get(wanted, name));
  }
  assert_values(state_of(resumed, "1.step"), 9);
}

static tg_jit* step_after_four_batches(void) {
  tg_jit* step = new_trainer(NULL)->step;
  train(step, 0, 4);
  return step;
}

TEST(training_resumes_with_the_same_bits) {
  check_resumed_training(LOADED_IN_BOTH(step_after_four_batches()));
}

TEST(saving_twice_and_saving_what_was_loaded_give_the_same_bytes) {
  tg_jit* step = step_after_four_batches();
  tg_blob* first = bytes_saved(step, NULL);
  tg_blob* second = bytes_saved(step, NULL);
  tg_blob* third = bytes_saved(loaded_from(first, NULL), NULL);
  assert_int_equal(tg_blob_size(second), tg_blob_size(first));
  assert_memory_equal(tg_blob_data(second), tg_blob_data(first), tg_blob_size(first));
  assert_int_equal(tg_blob_size(third), tg_blob_size(first));
  assert_memory_equal(tg_blob_data(third), tg_blob_data(first), tg_blob_size(first));
}

TEST(training_leaves_borrowed_bytes_alone) {
  tg_blob* file = bytes_saved(step_after_four_batches(), NULL);
  const size_t size = tg_blob_size(file);
  void* copy = memcpy(scratch(size, 1), tg_blob_data(file), size);
  SCOPED check_resumed_training(tg_load_borrowed(cpu, copy, size, NULL, NULL, NULL));
  assert_memory_equal(copy, tg_blob_data(file), size);
}

JIT_FUNCTION(add_noise) {
  out[0] = tg_add(in[0], tg_rand(cpu, TG_FLOAT32, SHAPE(4)));
  return NULL;
}

TEST(a_loaded_jit_has_its_own_random_stream) {
  tg_tensor* zeros = F32(0, 0, 0, 0);
  assert_ok(tg_seed(context, 5));
  tg_jit* original = CAPTURED(add_noise, NULL, NULL, zeros);
  tg_jit* loaded = round_trip_of(original);
  assert_values(state_of(loaded, "random_state"), 5, 2);
  tg_tensor* third = CALL(loaded, zeros);
  tg_tensor* fourth = CALL(loaded, zeros);
  assert_same(CALL(original, zeros), third);
  assert_same(CALL(original, zeros), fourth);
  assert_ok(tg_assign(state_of(loaded, "random_state"), VECTOR(TG_INT64, 5, 2)));
  assert_same(CALL(loaded, zeros), third);
}

TEST(jits_saved_together_share_their_state_and_their_stream) {
  tg_tensor* total = F32(0, 0, 0, 0);
  tg_tensor* x = F32(1, 1, 1, 1);
  tg_dict* all =
      DICT({"total", total}, {"add", CAPTURED(running_total, total, NULL, x)},
           {"a", CAPTURED(add_noise, NULL, NULL, x)}, {"b", CAPTURED(add_noise, NULL, NULL, x)});
  tg_dict* loaded = loaded_from(bytes_saved(all, NULL), NULL);
  CALL(tg_dict_get(loaded, "add"), x);
  assert_all(tg_dict_get(loaded, "total"), 3);
  for (int i = 0; i < 3; i++) {
    const char* name = i % 2 ? "a" : "b";
    assert_same(CALL(tg_dict_get(loaded, name), x), CALL(tg_dict_get(all, name), x));
  }
}

JIT_FUNCTION(accumulate) {
  out[0] = sum_all(tg_mul(user, in[0]));
  return tg_backward(out[0]);
}

TEST(gradients_are_state) {
  tg_tensor* w = marked(F32(1, 1));
  tg_jit* original = CAPTURED(accumulate, w, NULL, F32(1, 2));
  assert_ok(tg_jit_name_state(original, DICT({"w", w})));
  tg_jit* only_adds = round_trip_of(original);
  CALL(only_adds, F32(10, 10));
  assert_values(state_of(only_adds, "w.grad"), 12, 14);
  assert_values(tg_grad(state_of(only_adds, "w")), 12, 14);
  assert_ok(tg_set_grad(state_of(only_adds, "w"), NULL));
  assert_error(CALL_ERROR(only_adds, F32(1, 1)), TG_ERR_JIT, "no function", "gradient");

  assert_ok(tg_set_grad(w, NULL));
  CALL(original, F32(1, 2));
  tg_jit* both = round_trip_of(original);
  assert_int_equal(json_int(describe(both), "captures"), 2);
  assert_ok(tg_set_grad(state_of(both, "w"), NULL));
  CALL(both, F32(3, 4));
  CALL(both, F32(3, 4));
  assert_values(state_of(both, "w.grad"), 6, 8);
}

DICT_FUNCTION(scores) { return tg_dict_set(out, "y", tg_matmul(tg_dict_get(in, "x"), user)); }

TEST(names_and_dynamic_axes_are_kept) {
  tg_tensor* w = MATRIX(2, 1, 1, 10);
  tg_jit* original = tg_jit_new_dict(context, scores, w, NULL, "warmup=0 prune=1");
  assert_ok(tg_jit_set_dynamic(original, 0, 0, "batch", 1, 3));
  assert_ok(tg_jit_name_state(original, DICT({"w", w})));
  assert_good(tg_jit_call_dict(original, DICT({"x", MATRIX(1, 2, 1, 2)}), NULL));
  tg_jit* jit = round_trip_of(original);

  const cJSON* json = describe(jit);
  const cJSON* x = json_find(json_array(json, "inputs"), "name", "x");
  assert_string_equal(json_text(x, "dtype"), "float32");
  assert_string_equal(json_array(x, "shape")->child->valuestring, "batch");
  assert_int_equal(json_count(json_array(json, "outputs"), "name", "y"), 1);
  assert_int_equal(json_int(json_find(json_array(json, "state"), "name", "w"), "written"), 0);
  assert_int_equal(json_int(json_find(json_array(json, "variables"), "name", "batch"), "max"), 3);

  tg_dict* outputs = tg_jit_call_dict(jit, DICT({"x", MATRIX(3, 2, 1, 2, 3, 4, 5, 6)}), NULL);
  assert_shape(tg_dict_get(outputs, "y"), 3, 1);
  assert_values(tg_dict_get(outputs, "y"), 21, 43, 65);
  assert_ok(tg_assign(state_of(jit, "w"), MATRIX(2, 1, 1, 0)));
  assert_values(CALL(jit, MATRIX(2, 2, 1, 2, 3, 4)), 1, 3);
  assert_error(CALL_ERROR(jit, filled(SHAPE(4, 2), 1)), TG_ERR_JIT, "\"x\"", "(4, 2)", "[1, 3]");
  assert_error(CALL_ERROR(jit, filled(SHAPE(2, 3), 1)), TG_ERR_JIT, "(2, 3)", "(batch, 2)");
  assert_error(CALL_ERROR(jit, noise(TG_FLOAT64, SHAPE(2, 2))), TG_ERR_JIT, "float64");
  assert_error(CALL_ERROR(jit, w, w), TG_ERR_JIT, "2 arguments");
  assert_fails(tg_jit_call_dict(jit, DICT({"z", w}), NULL), TG_ERR_JIT, "\"x\" is missing");
}

JIT_FUNCTION(write_at) {
  TRY(tg_assign(tg_slice_sym(user, 0, in[0], tg_add(in[0], integer(1)), 1), in[1]));
  out[0] = sum_all(tg_slice_sym(user, 0, integer(0), tg_add(in[0], integer(1)), 1));
  return NULL;
}

TEST(a_variable_takes_a_variable_a_number_or_an_integer_tensor) {
  tg_tensor* position = tg_variable(cpu, "position", 0, 3, 0);
  tg_jit* jit = round_trip_of(CAPTURED(write_at, F32(0, 0, 0, 0), NULL, position, F32(1)));
  assert_values(CALL(jit, tg_variable(cpu, "other", 0, 9, 1), F32(2)), 3);
  assert_values(CALL(jit, integer(2), F32(4)), 7);
  assert_values(CALL(jit, tg_reshape(I32(3), NO_AXES), F32(8)), 15);
  assert_error(CALL_ERROR(jit, integer(4), F32(1)), TG_ERR_JIT, "is 4", "[0, 3]");
  assert_error(CALL_ERROR(jit, number(1), F32(1)), TG_ERR_JIT, "position");
  assert_values(state_of(jit, "state_0"), 1, 2, 4, 8);
}

TEST(every_capture_is_kept) {
  tg_jit* original = CAPTURED(sum_input, NULL, "recapture=2", F32(1, 2));
  CALL(original, I32(1, 2, 3));
  tg_jit* jit = round_trip_of(original);
  assert_values(CALL(jit, F32(3, 4)), 7);
  assert_values(CALL(jit, I32(3, 4, 5)), 12);
  assert_error(CALL_ERROR(jit, F32(1)), TG_ERR_JIT, "(1)");
}

TEST(a_compiled_graph_loads_onto_another_device) {
  tg_tensor* x = tg_input(cpu, TG_FLOAT32, SHAPE(2));
  tg_graph* graph = tg_graph_new(DICT({"x", x}), DICT({"y", tg_mul(x, F32(2, 3))}));
  tg_blob* file = bytes_saved(tg_graph_compile(graph, NULL), NULL);
  tg_device* other = tg_device_get(context, "CPU:1");
  tg_jit* jit = tg_load_bytes(other, tg_blob_data(file), tg_blob_size(file), NULL);
  tg_tensor* y = CALL(jit, tg_to(F32(10, 100), other));
  assert_values(y, 20, 300);
  assert_string_equal(tg_device_name(tg_device_of(y)), "CPU:1");
}

JIT_FUNCTION(scale_by_item) {
  double factor = 0;
  TRY(tg_item(user, &factor));
  out[0] = times(in[0], factor);
  return NULL;
}

JIT_FUNCTION(call_user) { return tg_jit_call(user, in, 1, out, 1); }

TEST(what_needs_the_function_is_an_error) {
  tg_tensor* factor = F32(3);
  tg_jit* original = CAPTURED(scale_by_item, factor, NULL, F32(1));
  tg_jit* frozen = round_trip_of(original);
  assert_values(CALL(frozen, F32(2)), 6);
  assert_ok(tg_assign(state_of(frozen, "state_0"), F32(4)));
  assert_error(CALL_ERROR(frozen, F32(2)), TG_ERR_JIT, "no function", "has changed");
  assert_ok(tg_assign(factor, F32(4)));
  assert_fails(tg_save_bytes(original, NULL), TG_ERR_JIT, "out of date");
  assert_fails(tg_save_bytes(jit_of(sum_input, NULL, NULL), NULL), TG_ERR_JIT, "captured nothing");

  tg_jit* jit = round_trip_of(CAPTURED(running_total, F32(0), NULL, F32(1)));
  assert_error(CALL_ERROR(jit, state_of(jit, "state_0")), TG_ERR_JIT, "also state", "no function");
  assert_error(tg_jit_reset(jit), TG_ERR_JIT, "no function");
  assert_error(tg_jit_set_dynamic(jit, 0, 0, "n", 1, 2), TG_ERR_JIT, "captured already");
  assert_error(CALL_ERROR(jit_of(call_user, frozen, NULL), F32(1)), TG_ERR_JIT, "read a tensor");
  assert_ok(tg_context_set(context, "jit=off"));
  assert_values(CALL(jit, F32(1)), 30);
}

TEST(names_of_state_are_checked) {
  tg_tensor* w = F32(0, 0);
  tg_jit* jit = jit_of(running_total, w, NULL);
  assert_fails(tg_jit_state(jit), TG_ERR_JIT, "captured nothing");
  assert_ok(tg_jit_name_state(jit, DICT({"w", w}, {"unused", F32(1)})));
  assert_error(tg_jit_name_state(jit, DICT({"w", F32(1)})), TG_ERR_ARGUMENT, "another tensor");
  assert_error(tg_jit_name_state(jit, DICT({"a", w}, {"b", w})), TG_ERR_ARGUMENT, "same tensor");
  assert_error(tg_jit_name_state(jit, DICT({"v", part(w, 0, 1)})), TG_ERR_ARGUMENT, "view");
  assert_error(tg_jit_name_state(jit, DICT({"random_state", w})), TG_ERR_ARGUMENT, "reserved");
  captured(jit, TENSORS(F32(1, 2)));
  assert_int_equal(tg_dict_size(tg_jit_state(jit)), 1);
  assert_ok(tg_assign(state_of(jit, "w"), F32(7, 8)));
  assert_values(w, 7, 8);
}

TEST(every_truncation_and_every_flipped_bit_is_refused) {
  tg_blob* file = bytes_saved(CAPTURED(running_total, F32(0), NULL, F32(1)), "native=1");
  const size_t size = tg_blob_size(file);
  uint8_t* bytes = memcpy(scratch(size, 1), tg_blob_data(file), size);
  for (size_t at = 0; at < size; at++) SCOPED {
      assert_fails(tg_load_bytes(cpu, bytes, at, "trust=1"), TG_ERR_FORMAT);
      for (int bit = 0; bit < 8; bit++) {
        bytes[at] ^= 1 << bit;
        assert_non_null(tg_check(tg_load_bytes(cpu, bytes, size, "trust=1")));
        bytes[at] ^= 1 << bit;
      }
    }
  assert_values(CALL(tg_load_bytes(cpu, bytes, size, "trust=1"), F32(1)), 30);
}

// Under a sanitizer, the interpreter shows any access outside a buffer.
TEST(a_forged_recording_is_refused_or_stays_in_its_buffers) {
  tg_tensor* position = tg_variable(cpu, "position", 0, 3, 0);
  tg_blob* file = bytes_saved(CAPTURED(write_at, F32(0, 0, 0, 0), NULL, position, F32(1)), NULL);
  const size_t size = tg_blob_size(file);
  uint8_t* bytes = memcpy(scratch(size, 1), tg_blob_data(file), size);
  use_context("interpret=on memory_limit=1M");
  int refused = 0;
  int ran = 0;
  for (size_t at = 0; at < size; at++) {
    for (int bit = 0; bit < 7; bit++) SCOPED {
        bytes[at] ^= 1 << bit;
        tg_jit* jit = tg_load_bytes(cpu, bytes, size, "checksums=off");
        const tg_code code = tg_error_code(CALL_ERROR(jit, integer(3), F32(1)));
        assert_int_not_equal(code, TG_ERR_INTERNAL);
        refused += code == TG_ERR_FORMAT;
        ran += code == TG_OK;
        bytes[at] ^= 1 << bit;
      }
  }
  assert_true(refused > 0 && ran > 0);
}

int main(void) { return run_all_tests(); }
