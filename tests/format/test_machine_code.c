// Files that hold machine code: which of it is used, and what works with no compiler.
#include "support/shipping.h"
#include "support/testing.h"

#if defined(__x86_64__)
#define FOREIGN "aarch64"
#else
#define FOREIGN "x86-64-v3"
#endif

JIT_FUNCTION(classify) {
  tg_tensor* weight = tg_contiguous(tg_exp(user));
  out[0] = tg_softmax(tg_matmul(tg_slice(in[0], 1, 3, 43, 1), weight), 1);
  return NULL;
}

static tg_tensor* batch_of(int64_t size) {
  restart_noise((uint64_t)size);
  return noise(TG_FLOAT32, SHAPE(size, 43));
}

static tg_jit* classifier(const char* options) {
  tg_jit* jit = jit_of(classify, noise(TG_FLOAT32, SHAPE(40, 24)), options);
  assert_ok(tg_jit_set_dynamic(jit, 0, 0, "batch", 1, 64));
  return captured(jit, TENSORS(batch_of(5)));
}

static const char* code_of(tg_jit* jit) { return json_text(describe(jit), "machine_code"); }

static void check_like(tg_jit* original, Place home, tg_jit* loaded, double tolerance) {
  const Place here = {context, cpu};
  for (int64_t size = 1; size <= 64; size += 21) {
    use_place(home);
    const double* expected = values_of(CALL(original, batch_of(size)));
    use_place(here);
    assert_array(CALL(loaded, batch_of(size)), expected, (size_t)size * 24, tolerance);
  }
}

TEST(trusted_code_runs_with_the_compiler_off) {
  const Place home = {context, cpu};
  const char* const options[] = {NULL, "prune=1", "reuse_outputs=1"};
  for (size_t i = 0; i < COUNT(options); i++) {
    use_place(home);
    tg_jit* original = classifier(options[i]);
    tg_blob* file = bytes_saved(original, "native=1");
    use_context("compiler=off");
    tg_jit* jit = loaded_from(file, "trust=1");
    check_like(original, home, jit, 0);
    assert_string_not_equal(code_of(jit), "");
    assert_counter("cached_schedules", 0);
    assert_counter("kernels_compiled", 0);
    assert_int_equal(tg_jit_kernel_count(jit), tg_jit_kernel_count(original));
    assert_string_equal(kernel_name(tg_jit_plan(jit), 0), kernel_name(tg_jit_plan(original), 0));
    tg_program* kernel = tg_schedule_kernel(tg_jit_plan(jit), 0);
    assert_fails(tg_program_code(kernel, NULL), TG_ERR_UNSUPPORTED, "no text");
  }
}

TEST(tuned_kernels_are_saved_as_tuned) {
  const Place home = {context, cpu};
  tg_jit* original = classifier("beam=1");
  tg_blob* file = bytes_saved(original, "native=1");
  use_context("compiler=off");
  check_like(original, home, loaded_from(file, "trust=1"), 0);
}

JIT_FUNCTION(descend) {
  tg_tensor* x = tg_relu(tg_conv2d(in[0], user, NULL, "stride=2 padding=1"));
  x = tg_max_pool2d(x, SHAPE(2, 2), NULL);
  out[0] = tg_mean(tg_log_softmax(tg_flatten(x, 1, -1), 1), ALL_AXES, false);
  tg_tensor* slope = NULL;
  TRY(tg_gradient(out[0], TENSORS(user), &slope));
  return tg_assign(user, tg_sub(user, slope));
}

TEST(a_convolution_with_two_dynamic_axes_trains_from_its_code) {
  tg_tensor* weight = marked(noise(TG_FLOAT32, SHAPE(8, 3, 3, 3)));
  tg_jit* original = jit_of(descend, weight, "warmup=0");
  assert_ok(tg_jit_set_dynamic(original, 0, 0, "batch", 1, 100));
  assert_ok(tg_jit_set_dynamic(original, 0, 2, "height", 8, 40));
  CALL(original, noise(TG_FLOAT32, SHAPE(2, 3, 9, 12)));
  tg_jit* jit = loaded_from(bytes_saved(original, "native=1"), "trust=1");
  for (int64_t size = 1; size < 30; size += 13) {
    tg_tensor* x = noise(TG_FLOAT32, SHAPE(size, 3, 8 + size, 12));
    assert_same(CALL(jit, x), CALL(original, x));
  }
  assert_same(tg_dict_get(tg_jit_state(jit), "state_0"), weight);
}

TEST(code_is_never_used_without_trust) {
  const Place home = {context, cpu};
  tg_jit* original = classifier(NULL);
  tg_blob* file = bytes_saved(original, "native=1");
  use_context(NULL);
  tg_jit* jit = loaded_from(file, NULL);
  assert_string_equal(code_of(jit), "");
  assert_true(counter("kernels_compiled") > 0);
  check_like(original, home, jit, 0);
  // Nor is it passed on.
  tg_blob* again = bytes_saved(jit, NULL);
  assert_null(json_array(objects_in(again)->child, "cpus")->child);
  use_context("compiler=off");
  assert_fails(try_loading(file, NULL), TG_ERR_UNSUPPORTED, "trust=on", "compiler=off");
  assert_fails(try_loading(again, "trust=1"), TG_ERR_UNSUPPORTED, "native=on", "compiler=off");
}

TEST(code_for_another_processor_is_compiled_anew_or_reported) {
  tg_jit* original = CAPTURED(add_inputs, NULL, NULL, F32(1), F32(2));
  tg_blob* file = bytes_saved(original, "native=1 cpus=" FOREIGN);
  tg_jit* jit = loaded_from(file, "trust=1");
  assert_string_equal(code_of(jit), "");
  assert_values(CALL(jit, F32(3), F32(4)), 7);
  assert_fails(tg_save_bytes(original, "native=1 cpus=z80"), TG_ERR_ARGUMENT, "z80", "x86-64-v3");
  assert_fails(tg_save_bytes(original, "cpus=host"), TG_ERR_ARGUMENT, "native=on");
  use_context("compiler=off");
  assert_fails(try_loading(file, "trust=1"), TG_ERR_UNSUPPORTED, FOREIGN " only", "needs one of");
}

TEST(the_best_code_that_fits_is_chosen) {
  const Place home = {context, cpu};
  tg_jit* original = classifier(NULL);
  tg_blob* own = bytes_saved(original, "native=1");
  tg_blob* all = bytes_saved(original, "native=1 cpus=x86-64,x86-64-v4,aarch64,host");
  tg_blob* least = bytes_saved(original, "native=1 cpus=x86-64,aarch64");
  use_context("compiler=off");
  tg_jit* best = loaded_from(all, "trust=1");
  assert_string_equal(code_of(best), code_of(loaded_from(own, "trust=1")));
  check_like(original, home, best, 0);
  check_like(original, home, loaded_from(least, "trust=1"), 1e-5);

  // A checkpoint of a shipped JIT keeps the code for every processor.
  tg_blob* again = bytes_saved(best, "native=1");
  assert_int_equal(tg_blob_size(again), tg_blob_size(all));
  assert_memory_equal(tg_blob_data(again), tg_blob_data(all), tg_blob_size(all));
  assert_fails(tg_save_bytes(best, "native=1 cpus=x86-64-v2,x86-64-v3"), TG_ERR_UNSUPPORTED,
               "compiler=off");
}

TEST(training_resumes_where_the_compiler_is_not_installed) {
  if (!file_to_continue()) {
    tg_tensor* expected = vector_of(TG_FLOAT64, train(new_trainer(NULL)->step, 0, 9) + 4, 5);
    Trainer* trainer = new_trainer(NULL);
    train(trainer->step, 0, 4);
    // It is still to be computed when the file is saved.
    assert_ok(tg_assign(trainer->output, tg_neg(tg_neg(trainer->output))));
    tg_dict* both = DICT({"step", trainer->step}, {"losses", expected});
    continue_in_another_process(bytes_saved(both, "native=1"), false);
    return;
  }
  assert_fails(tg_load(cpu, file_to_continue(), NULL), TG_ERR_UNSUPPORTED, "trust=on",
               "cannot load the compiler");
  tg_dict* both = tg_load(cpu, file_to_continue(), "trust=1");
  tg_jit* step = tg_dict_get(both, "step");
  const double* expected = values_of(tg_dict_get(both, "losses"));
  assert_memory_equal(train(step, 4, 6), expected, 2 * sizeof *expected);
  step = loaded_from(bytes_saved(step, "native=1"), "trust=1");
  assert_memory_equal(train(step, 6, 9), expected + 2, 3 * sizeof *expected);

  tg_dict* tensors = tg_jit_state(step);
  tg_tensor* before = tg_dict_get(tensors, "hidden");
  before = tensor_like(before, values_of(before));
  assert_ok(
      tg_assign(tg_dict_get(tensors, "learning_rate"), tensor_of(TG_FLOAT32, NO_AXES, VALUES(0))));
  train(step, 9, 10);
  assert_same(tg_dict_get(tensors, "hidden"), before);
}

int main(void) { return run_all_tests(); }
