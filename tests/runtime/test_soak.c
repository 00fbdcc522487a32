// Loops that a server or a training run repeats for ever must not take more and more of anything.
// The heap stands for what has no counter, such as the table of nodes. TG_TEST_FULL=1 makes the
// loops a hundred times as long, which is a million replays.
#include <dirent.h>
#include <inttypes.h>
#include <malloc.h>
#include <unistd.h>

#include "support/testing.h"

enum { replays = 10000, full_factor = 100 };

#ifdef TG_SANITIZED
// A sanitizer has an allocator of its own, which maps memory and keeps what was freed for a time.
size_t __sanitizer_get_current_allocated_bytes(void);
static int64_t heap_bytes(void) { return (int64_t)__sanitizer_get_current_allocated_bytes(); }
enum { slowdown = 5, has_own_allocator = true };
#else
static int64_t heap_bytes(void) {
  const struct mallinfo2 heap = mallinfo2();
  return (int64_t)(heap.uordblks + heap.hblkhd);
}
enum { slowdown = 1, has_own_allocator = false };
#endif

static int64_t resident_bytes(void) {
  int64_t pages = 0;
  FILE* file = fopen("/proc/self/statm", "r");
  assert_non_null(file);
  assert_int_equal(fscanf(file, "%*d %" SCNd64, &pages), 1);
  assert_int_equal(fclose(file), 0);
  return pages * sysconf(_SC_PAGESIZE);
}

static int64_t mappings(void) {
  int64_t lines = 0;
  FILE* file = fopen("/proc/self/maps", "r");
  assert_non_null(file);
  for (int letter = 0; letter != EOF; letter = getc(file)) lines += letter == '\n';
  assert_int_equal(fclose(file), 0);
  return lines;
}

static int64_t entries_of(const char* path) {
  int64_t entries = 0;
  DIR* folder = opendir(path);
  assert_non_null(folder);
  while (readdir(folder)) entries++;
  assert_int_equal(closedir(folder), 0);
  return entries;
}

static int64_t threads(void) { return entries_of("/proc/self/task"); }
static int64_t open_files(void) { return entries_of("/proc/self/fd"); }
static int64_t live_bytes(void) { return counter("live_bytes"); }
static int64_t live_tensors(void) { return counter("live_tensors"); }
static int64_t cached_bytes(void) { return counter("cached_bytes"); }

// The slack is for what the bounded caches happen to hold, and is the same for any length of loop.
static const struct {
  const char* name;
  int64_t (*read)(void);
  int64_t slack;
  bool needs_malloc;
} gauges[] = {{"live bytes", live_bytes, 0, false},
              {"live tensors", live_tensors, 0, false},
              {"cached bytes", cached_bytes, 16 << 10, false},
              {"bytes of heap", heap_bytes, 48 << 10, false},
              {"resident bytes", resident_bytes, 4 << 20, true},
              {"mappings", mappings, 12, true},
              {"threads", threads, 2, false},
              {"open files", open_files, 0, false}};

// `round` runs in a scope, first to fill the caches and then `count` times.
static void soak(int64_t count, void (*round)(int64_t number, void* user), void* user) {
  enum { most_to_fill = 500 };
  const int64_t filling = count / 2 < most_to_fill ? count / 2 : most_to_fill;
  const int64_t rounds = getenv("TG_TEST_FULL") ? count * full_factor : count / slowdown;
  int64_t before[COUNT(gauges)];
  int64_t number = 0;
  while (number < filling) SCOPED round(number++, user);
  for (size_t i = 0; i < COUNT(gauges); i++) before[i] = gauges[i].read();
  while (number < filling + rounds) SCOPED round(number++, user);
  for (size_t i = 0; i < COUNT(gauges); i++) {
    const int64_t growth = gauges[i].read() - before[i];
    if (gauges[i].needs_malloc && has_own_allocator) continue;
    if (growth != 0) {
      print_message("%+" PRId64 " %s in %" PRId64 " rounds\n", growth, gauges[i].name, rounds);
    }
    assert_true(growth <= gauges[i].slack);
  }
}

typedef struct Training {
  tg_layer* layer;
  tg_optimizer* optimizer;
  tg_jit* jit;
} Training;

JIT_FUNCTION(training_step) {
  const Training* training = user;
  tg_tensor* x = tg_add(in[0], tg_randn(cpu, TG_FLOAT32, SHAPE(4, 8)));
  tg_tensor* loss = sum_all(tg_square(tg_dropout(tg_layer_call(training->layer, x), 0.25)));
  TRY(tg_optimizer_zero_grad(training->optimizer));
  TRY(tg_backward(loss));
  TRY(tg_optimizer_step(training->optimizer));
  out[0] = loss;
  return NULL;
}

static void train(int64_t number, void* user) {
  const Training* training = user;
  assert_ok(tg_assign(tg_optimizer_learning_rate(training->optimizer),
                      tg_scalar(cpu, 0.01 / (double)(number + 1))));
  assert_true(isfinite(item(CALL(training->jit, filled(SHAPE(4, 8), 1)))));
}

static void soak_training(int64_t count) {
  Training training = {.layer = tg_linear_layer(cpu, 8, 2, NULL)};
  tg_tensor* parameters[2];
  assert_ok(tg_dict_tensors(tg_parameters(training.layer), COUNT(parameters), parameters));
  training.optimizer = tg_adam(parameters, COUNT(parameters), 0.01, NULL);
  training.jit = jit_of(training_step, &training, NULL);
  soak(count, train, &training);
}

TEST(a_replayed_training_step) {
  use_context("training=on");
  soak_training(replays);
  assert_int_equal(function_calls, 2);
}

TEST(a_training_step_without_a_jit) {
  use_context("training=on jit=off");
  soak_training(replays / 10);
}

JIT_FUNCTION(sum_to_variable) {
  tg_tensor* length = tg_minimum(in[1], integer(63));
  out[0] = sum_all(tg_slice_sym(in[0], 0, integer(0), tg_add(length, integer(1)), 1));
  return NULL;
}

// No two rounds have the same variable.
static void call_with_new_sizes(int64_t number, void* jit) {
  const int64_t columns = 1 + number % 37;
  tg_tensor* position = tg_variable(cpu, "position", 0, INT32_MAX, number);
  assert_values(CALL(jit, filled(SHAPE(64, columns), 1), position),
                (double)(((number < 63 ? number : 63) + 1) * columns));
}

TEST(a_replay_with_a_variable_and_a_dynamic_axis) {
  tg_jit* jit = jit_of(sum_to_variable, NULL, NULL);
  assert_ok(tg_jit_set_dynamic(jit, 0, 1, "columns", 1, 37));
  soak(replays, call_with_new_sizes, jit);
  assert_int_equal(function_calls, 2);
}

static void compute_with_a_new_number(int64_t number, UNUSED void* user) {
  assert_values(sum_all(plus(F64(1, 2), (double)number)), (double)(3 + 2 * number));
}

TEST(ever_new_constants) { soak(replays / 2, compute_with_a_new_number, NULL); }

// The empty axis keeps the late rounds as quick as the first.
static void compute_with_a_new_shape(int64_t number, UNUSED void* user) {
  tg_tensor* nothing = tg_full(cpu, TG_FLOAT32, SHAPE(number + 2, 0), 1);
  assert_values(tg_add(sum_all(nothing), sum_all(tg_pad(F32(1, 2), INTS(0, number % 8), 0, NULL))),
                3);
  assert_values(tg_arange(cpu, TG_INT32, number, number + 2, 1), (double)number,
                (double)number + 1);
}

TEST(ever_new_shapes) {
  use_context("interpret=on schedule_cache=8 kernel_cache=8");
  soak(replays / 5, compute_with_a_new_shape, NULL);
}

static void compile_a_new_kernel(int64_t number, UNUSED void* user) {
  tg_tensor* x = tg_full(cpu, TG_FLOAT32, SHAPE(1000 + number), 1);
  assert_values(sum_all(x), (double)(1000 + number));
  assert_values(tg_pad(F32(1), INTS(0, 1), (double)number, NULL), 1, (double)number);
}

TEST(ever_new_kernels) {
  use_context("schedule_cache=4 kernel_cache=4");
  soak(30, compile_a_new_kernel, NULL);
  assert_true(counter("kernels_compiled") > 20);
}

static void capture_save_and_load(UNUSED int64_t number, UNUSED void* user) {
  tg_jit* jit = jit_of(add_inputs, NULL, NULL);
  for (int call = 0; call < 3; call++) assert_values(CALL(jit, F32(1), F32(2)), 3);
  tg_blob* saved = tg_save_bytes(jit, NULL);
  tg_jit* loaded = tg_load_bytes(cpu, tg_blob_data(saved), tg_blob_size(saved), NULL);
  assert_values(CALL(loaded, F32(3), F32(4)), 7);
}

TEST(jits_that_come_and_go) { soak(replays / 20, capture_save_and_load, NULL); }

// Large enough for the context to start its threads.
static void use_a_new_context(UNUSED int64_t number, void* saved) {
  tg_device* device = tg_device_get(tg_context_new("threads=3 cache=off compiler=off"), "CPU");
  tg_jit* jit = tg_load_bytes(device, tg_blob_data(saved), tg_blob_size(saved), "trust=on");
  static const float zeros[1 << 18];
  tg_tensor* x = tg_from_data(device, TG_FLOAT32, SHAPE(COUNT(zeros)), zeros, sizeof zeros);
  assert_values(CALL(jit, x), 0);
}

CPU_TEST(contexts_that_come_and_go) {
  tg_jit* jit = jit_of(sum_input, NULL, "warmup=0");
  assert_values(CALL(jit, filled(SHAPE(1 << 18), 0)), 0);
  soak(100, use_a_new_context, tg_save_bytes(jit, "native=on"));
}

int main(void) { return run_all_tests(); }
