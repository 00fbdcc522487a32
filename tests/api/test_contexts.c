// Contexts, their settings and logs, and devices.
#define _POSIX_C_SOURCE 200809L

#include <signal.h>
#include <unistd.h>

#include "support/testing.h"

typedef struct Log {
  char text[1 << 20];
  size_t size;
  int released;
  tg_token* to_cancel;
} Log;

static void append(void* user, const char* piece) {
  Log* log = user;
  size_t size = strlen(piece);
  if (log->to_cancel) tg_release(tg_token_cancel(log->to_cancel));
  if (log->size + size >= sizeof log->text) return;
  memcpy(log->text + log->size, piece, size + 1);
  log->size += size;
}

static void release_log(void* user) { ((Log*)user)->released++; }

// Static, because the context may outlive the test's scope.
static Log* start_log(void) {
  static Log log;
  log.size = 0;
  log.text[0] = 0;
  log.to_cancel = NULL;
  assert_ok(tg_context_set_log(context, append, &log, NULL));
  return &log;
}

static void compute_something(void) {
  assert_all(tg_sum(filled(SHAPE(8, 64), 1), AXES(1), false), 64);
}

// This test comes first, so that it is the one that loads the compiler.
TEST(the_library_prints_nothing_and_leaves_signals_alone) {
  use_context("debug=0");
  static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGINT, SIGPIPE};
  struct sigaction before[COUNT(signals)], after;
  for (size_t i = 0; i < COUNT(signals); i++) sigaction(signals[i], NULL, &before[i]);

  FILE* output = tmpfile();
  assert_non_null(output);
  fflush(NULL);
  int saved[] = {dup(STDOUT_FILENO), dup(STDERR_FILENO)};
  dup2(fileno(output), STDOUT_FILENO);
  dup2(fileno(output), STDERR_FILENO);
  double value = 0;
  tg_tensor* x = tg_exp(tg_full(cpu, TG_FLOAT32, SHAPE(100003), 0));
  tg_item(tg_max(tg_contiguous(x), ALL_AXES, false), &value);
  tg_matmul(x, tg_eye(cpu, TG_FLOAT32, 2, 2));
  fflush(NULL);
  for (int i = 0; i < 2; i++) {
    dup2(saved[i], STDOUT_FILENO + i);
    close(saved[i]);
  }
  off_t printed = lseek(fileno(output), 0, SEEK_END);
  fclose(output);

  assert_true(value == 1);
  assert_int_equal(printed, 0);
  for (size_t i = 0; i < COUNT(signals); i++) {
    sigaction(signals[i], NULL, &after);
    assert_true(after.sa_handler == before[i].sa_handler);
  }
}

TEST(the_library_has_the_version_of_its_header) {
  assert_string_equal(tg_version(),
                      text("%d.%d.%d", TG_VERSION_MAJOR, TG_VERSION_MINOR, TG_VERSION_PATCH));
}

TEST(the_random_stream_resumes_from_a_checkpoint_in_any_context) {
  assert_ok(tg_seed(context, UINT64_MAX));
  tg_rand(cpu, TG_FLOAT32, SHAPE(4));
  tg_tensor* place = tg_random_state(context);
  tg_tensor* next = tg_rand(cpu, TG_FLOAT32, SHAPE(4));
  assert_values(place, -1, 1);
  assert_ok(tg_set_random_state(context, place));
  assert_same(tg_rand(cpu, TG_FLOAT32, SHAPE(4)), next);

  use_context(NULL);
  assert_ok(tg_set_random_state(context, place));
  assert_array(tg_rand(cpu, TG_FLOAT32, SHAPE(4)), values_of(next), 4, 0);
}

JIT_FUNCTION(copy_random_state) {
  out[0] = tg_random_state(context);
  return NULL;
}

JIT_FUNCTION(restore_random_state) { return tg_set_random_state(context, in[0]); }

TEST(a_bad_random_state_is_refused) {
  assert_error(tg_set_random_state(context, I32(0, 0)), TG_ERR_DTYPE, "int64");
  assert_error(tg_set_random_state(context, VECTOR(TG_INT64, 0, 0, 0)), TG_ERR_SHAPE, "(3)");
  assert_error(tg_set_random_state(context, VECTOR(TG_INT64, 7, -1)), TG_ERR_ARGUMENT, "draws");
  tg_tensor* place = VECTOR(TG_INT64, 7, 7);
  assert_error(CALL_ERROR(jit_of(copy_random_state, NULL, NULL), place), TG_ERR_JIT, "outside");
  assert_error(CALL_ERROR(jit_of(restore_random_state, NULL, NULL), place), TG_ERR_JIT, "outside");
  assert_values(tg_random_state(context), 0, 0);
}

TEST(contexts_share_no_counters_seeds_or_settings) {
  Place first = use_context("threads=2"), second = use_context("threads=3 jit=off");
  tg_tensor* expected = realized(tg_rand(cpu, TG_FLOAT32, SHAPE(4)));
  assert_ok(tg_seed(second.context, 5));
  assert_ok(tg_context_set(second.context, "memory_limit=1"));
  use_place(first);
  static const char* const names[] = {"kernels_run",    "kernels_compiled", "beam_searches",
                                      "live_tensors",   "live_buffers",     "live_bytes",
                                      "peak_bytes",     "cached_bytes",     "allocations",
                                      "cached_kernels", "cached_schedules"};
  for (size_t i = 0; i < COUNT(names); i++) assert_counter(names[i], 0);
  assert_counter("threads", 2);
  assert_true(tg_counter(context, "no_such_counter") == -1);
  assert_same(tg_rand(cpu, TG_FLOAT32, SHAPE(4)), expected);
  assert_counter("kernels_compiled", 1);
}

TEST(tensors_of_two_contexts_do_not_mix) {
  tg_tensor* foreign = F32(1);
  use_context(NULL);
  tg_tensor* x = F32(2);
  assert_fails(tg_add(x, foreign), TG_ERR_DEVICE, "context");
  assert_fails(tg_to(foreign, cpu), TG_ERR_DEVICE);
  assert_error(tg_assign(x, foreign), TG_ERR_DEVICE);
  assert_non_null(CALL_ERROR(jit_of(sum_input, NULL, NULL), foreign));
  assert_values(x, 2);
}

static tg_context* context_with(const char* variable, const char* value, const char* options) {
  const char* before = getenv(variable) ? text("%s", getenv(variable)) : NULL;
  setenv(variable, value, 1);
  tg_context* made = tg_context_new(options);
  if (before) {
    setenv(variable, before, 1);
  } else {
    unsetenv(variable);
  }
  return made;
}

TEST(the_environment_gives_defaults_that_options_override) {
  assert_int_equal(tg_counter(context_with("TG_THREADS", "5", NULL), "threads"), 5);
  assert_int_equal(tg_counter(context_with("TG_THREADS", "5", "threads=3"), "threads"), 3);
  assert_string_equal(tg_device_name(tg_device_get(context_with("TG_DEVICE", "CPU:2", NULL), NULL)),
                      "CPU:2");
  assert_fails(context_with("TG_THREADS", "many", NULL), TG_ERR_ARGUMENT, "TG_THREADS", "many");
  assert_fails(context_with("TG_DEBUG", "yes please", NULL), TG_ERR_ARGUMENT, "TG_DEBUG");
}

TEST(debug_one_logs_each_kernel_with_its_speed) {
  use_context("debug=0");
  Log* log = start_log();
  compute_something();
  assert_int_equal(log->size, 0);
  assert_ok(tg_context_set(context, "debug=1"));
  compute_something();
  assert_contains(log->text, "r_8_64");
  assert_contains(log->text, "GFLOP/s");
  assert_contains(log->text, "GB/s");
}

TEST(a_replay_logs_its_kernels_too) {
  tg_jit* jit = jit_of(add_inputs, NULL, "warmup=0");
  tg_tensor* x = filled(SHAPE(37), 1);
  assert_all(CALL(jit, x, filled(SHAPE(37), 2)), 3);
  Log* log = start_log();
  assert_ok(tg_context_set(context, "debug=1"));
  assert_all(CALL(jit, x, filled(SHAPE(37), 3)), 4);
  assert_contains(log->text, "E_37");
}

TEST(each_debug_level_logs_more) {
  size_t before = 0;
  for (int level = 1; level <= 5; level++) {
    use_context(text("debug=%d", level));
    Log* log = start_log();
    compute_something();
    assert_true(log->size > before);
    assert_int_equal(strstr(log->text, "define ") != NULL, level == 5);
    before = log->size;
  }
}

TEST(a_logs_user_data_is_released_once) {
  Log* log = scratch(1, sizeof *log);
  tg_context* own = tg_context_new(NULL);
  assert_ok(tg_context_set_log(own, append, log, release_log));
  assert_ok(tg_context_set_log(own, append, log, release_log));
  assert_int_equal(log->released, 1);
  assert_ok(tg_context_set_log(own, NULL, NULL, NULL));
  assert_int_equal(log->released, 2);
  assert_ok(tg_context_set_log(own, append, log, release_log));
  tg_release(own);
  assert_int_equal(log->released, 3);
}

TEST(without_a_compiler_data_can_be_stored_and_read_but_not_computed) {
  use_context("compiler=off");
  tg_tensor* x = F32(1, 2);
  assert_values(x, 1, 2);
  tg_tensor* y = tg_exp(x);
  assert_good(y);
  assert_error(tg_realize(&y, 1), TG_ERR_UNSUPPORTED, "compiler");
  assert_counter("kernels_compiled", 0);
  use_context("compiler=off interpret=on");
  assert_values(tg_neg(F32(1, 2)), -1, -2);
}

TEST(a_cancelled_realize_changes_no_tensor) {
  tg_token* token = tg_token_new();
  tg_tensor* y = tg_neg(F32(1));
  assert_ok(tg_realize_cancellable(TENSORS(tg_exp(F32(1))), token));
  assert_ok(tg_token_cancel(token));
  assert_error(tg_realize_cancellable(&y, 1, token), TG_ERR_CANCELLED);
  assert_false(tg_is_realized(y));
  assert_ok(tg_realize_cancellable(&y, 1, NULL));
  assert_values(y, -1);
}

JIT_FUNCTION(ten_kernels) {
  out[0] = in[0];
  for (int i = 0; i < 10; i++) out[0] = tg_contiguous(plus(out[0], 1));
  return NULL;
}

// The log cancels the token when the first kernel is reported.
TEST(a_token_stops_a_call_between_kernels) {
  tg_jit* jit = jit_of(ten_kernels, NULL, "warmup=0");
  tg_tensor *x = F32(0), *y = x, *out;
  assert_values(CALL(jit, x), 10);
  for (int i = 0; i < 10; i++) y = tg_contiguous(plus(y, 1));
  Log* log = start_log();
  assert_ok(tg_context_set(context, "debug=1"));
  for (int replay = 0; replay < 2; replay++) {
    int64_t before = counter("kernels_run");
    log->to_cancel = tg_token_new();
    assert_error(replay ? tg_jit_call_cancellable(jit, &x, 1, &out, 1, log->to_cancel)
                        : tg_realize_cancellable(&y, 1, log->to_cancel),
                 TG_ERR_CANCELLED);
    assert_between(counter("kernels_run") - before, 0, 1);
  }
  log->to_cancel = NULL;
  assert_false(tg_is_realized(y));
  assert_values(y, 10);
  assert_values(CALL(jit, F32(5)), 15);
}

TEST(devices_are_found_by_name) {
  assert_string_equal(tg_device_name(tg_device_get(context, "CPU:0")), "CPU");
  assert_string_equal(tg_device_name(tg_device_get(context, "CPU:63")), "CPU:63");
  assert_ok(tg_synchronize(cpu));
  assert_error(tg_synchronize(NULL), TG_ERR_ARGUMENT, "synchronize");
  assert_string_equal(tg_device_name(tg_device_get(tg_context_new("device=CPU:3"), NULL)), "CPU:3");
  static const char* const wrong[] = {"CPU:64", "CPU:-1", "CPU:", "CPU:1x", "ABACUS"};
  for (size_t i = 0; i < COUNT(wrong); i++) {
    assert_fails(tg_device_get(context, wrong[i]), TG_ERR_DEVICE, wrong[i]);
  }
  assert_fails(tg_context_new("device=ABACUS"), TG_ERR_DEVICE, "ABACUS");
}

TEST(moving_a_tensor_copies_it) {
  tg_tensor* x = F32(1, 2);
  tg_tensor *moved = tg_to(x, tg_device_get(context, "CPU:1")), *same = tg_to(x, cpu);
  assert_ok(tg_assign(x, number(9)));
  assert_string_equal(tg_device_name(tg_device_of(tg_neg(moved))), "CPU:1");
  assert_values(times(moved, 3), 3, 6);
  assert_values(tg_add(tg_to(moved, cpu), x), 10, 11);
  assert_values(same, 1, 2);
  assert_ptr_not_equal(pointer_of(moved), pointer_of(x));
}

TEST(mixing_devices_in_one_operation_is_an_error) {
  tg_device* other = tg_device_get(context, "CPU:1");
  tg_tensor *here = F32(1), *there = tg_full(other, TG_FLOAT32, SHAPE(1), 2);
  assert_fails(tg_add(here, there), TG_ERR_DEVICE, "add", "CPU:1");
  assert_fails(tg_matmul(here, there), TG_ERR_DEVICE);
  assert_fails(tg_cat(TENSORS(here, there), 0), TG_ERR_DEVICE);
  assert_fails(tg_gather(there, 0, I32(0)), TG_ERR_DEVICE);
  assert_error(tg_assign(here, there), TG_ERR_DEVICE);
  tg_tensor *a = tg_neg(here), *b = tg_neg(there);
  assert_ok(tg_realize(TENSORS(a, b)));
  assert_values(a, -1);
  assert_values(b, -2);
}

int main(void) { return run_all_tests(); }
