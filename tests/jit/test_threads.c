// One JIT, and any handle, may be used from many threads at once.
#include <pthread.h>

#include "support/testing.h"

enum { thread_count = 8, width = 16 };

// A thread can't fail the test itself, so it stops at its first error and hands that over.
typedef struct Worker {
  tg_error* (*step)(struct Worker* worker, int round);
  void* shared;
  int id;
  int rounds;
  tg_error* error;
  pthread_t thread;
} Worker;

static void* work(void* user) {
  Worker* worker = user;
  for (int round = 0; round < worker->rounds && !worker->error; round++) {
    tg_release(tg_scope_begin());
    tg_error* error = worker->step(worker, round);
    worker->error = error ? tg_retain(error) : NULL;
    tg_release(tg_scope_end());
  }
  return NULL;
}

// Runs `count` copies of a worker, and one other worker if it has a step.
static void run_workers(Worker model, int count, Worker other) {
  Worker workers[thread_count + 1];
  int total = count + (other.step != NULL);
  for (int i = 0; i < total; i++) {
    workers[i] = i < count ? model : other;
    workers[i].id = i;
    assert_int_equal(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
  }
  for (int i = 0; i < total; i++) pthread_join(workers[i].thread, NULL);
  for (int i = 0; i < total; i++) defer(tg_release, workers[i].error);
  for (int i = 0; i < total; i++) assert_ok(workers[i].error);
}

static tg_error* expect(tg_tensor* x, double expected) {
  double value;
  TRY(tg_item(x, &value));
  if (value == expected) return NULL;
  char message[80];
  snprintf(message, sizeof message, "got %.17g, not %.17g", value, expected);
  return tg_error_new(TG_ERR_INTERNAL, message);
}

static tg_tensor* row_of(double value) {
  float data[width];
  for (int i = 0; i < width; i++) data[i] = (float)value;
  return tg_from_data(cpu, TG_FLOAT32, SHAPE(width), data, sizeof data);
}

// Several kernels, so that the calls need scratch memory.
JIT_FUNCTION(model) {
  tg_tensor* hidden = tg_contiguous(tg_matmul(tg_contiguous(plus(in[0], 1)), user));
  out[0] = tg_mean(tg_contiguous(tg_relu(hidden)), ALL_AXES, false);
  return NULL;
}

static tg_jit* new_model(const char* options) {
  return jit_of(model, filled(SHAPE(width, width), 1.0 / width), options);
}

static tg_error* call_model(Worker* worker, int round) {
  int value = worker->id * 5000 + round;
  tg_tensor* y;
  TRY(tg_jit_call(worker->shared, TENSORS(row_of(value)), &y, 1));
  return expect(y, value + 1);
}

static tg_error* build_and_release(Worker* worker, int round) {
  tg_tensor* x = row_of(round + worker->id);
  tg_tensor* y = sum_all(tg_add(x, tg_neg(times(x, 3))));
  tg_release(x);
  return round % 4 ? tg_check(y) : expect(y, -2 * width * (round + worker->id));
}

TEST(eight_threads_replay_one_jit_while_another_builds_tensors) {
  tg_jit* jit = new_model(NULL);
  for (int i = 0; i < 2; i++) SCOPED assert_values(CALL(jit, row_of(i)), i + 1);
  int64_t tensors = counter("live_tensors"), buffers = counter("live_buffers");
  run_workers((Worker){.step = call_model, .shared = jit, .rounds = 5000}, thread_count,
              (Worker){.step = build_and_release, .rounds = 5000});
  assert_int_equal(function_calls, 2);
  assert_counter("live_tensors", tensors);
  // The JIT may keep scratch memory for as many calls as have run at once.
  assert_between(counter("live_buffers"), 1, buffers + thread_count);
}

TEST(threads_may_race_to_the_capture) {
  for (int i = 0; i < 10; i++) {
    tg_jit* jit = new_model(i % 2 ? "prune=1" : NULL);
    run_workers((Worker){.step = call_model, .shared = jit, .rounds = 20}, thread_count,
                (Worker){0});
    assert_true(tg_jit_kernel_count(jit) > 0);
  }
}

static tg_error* reset(Worker* worker, int round) {
  if (round % 10 == 0) TRY(tg_jit_reset(worker->shared));
  return call_model(worker, round);
}

TEST(a_jit_may_be_reset_while_others_call_it) {
  tg_jit* jit = new_model(NULL);
  run_workers((Worker){.step = call_model, .shared = jit, .rounds = 300}, 4,
              (Worker){.step = reset, .shared = jit, .rounds = 200});
}

JIT_FUNCTION(increment) {
  TRY(tg_assign(user, tg_add(user, in[0])));
  out[0] = tg_sub(tg_max(user, ALL_AXES, false), tg_min(user, ALL_AXES, false));
  return NULL;
}

static tg_error* call_increment(Worker* worker, UNUSED int round) {
  tg_tensor* spread;
  TRY(tg_jit_call(worker->shared, TENSORS(row_of(1)), &spread, 1));
  return expect(spread, 0);
}

TEST(a_jit_that_writes_state_runs_one_call_at_a_time) {
  tg_tensor* total = filled(SHAPE(64, width), 0);
  tg_jit* jit = jit_of(increment, total, NULL);
  run_workers((Worker){.step = call_increment, .shared = jit, .rounds = 500}, thread_count,
              (Worker){0});
  assert_all(total, 500 * thread_count);
}

static tg_error* read_shared(Worker* worker, int round) {
  tg_tensor** tensors = worker->shared;
  return expect(tensors[round], width * (round + 1));
}

TEST(threads_may_read_the_same_lazy_tensors) {
  tg_tensor *tensors[200], *x = row_of(0);
  for (size_t i = 0; i < COUNT(tensors); i++) {
    tensors[i] = sum_all(tg_add(x, row_of((double)i + 1)));
  }
  run_workers((Worker){.step = read_shared, .shared = tensors, .rounds = COUNT(tensors)},
              thread_count, (Worker){0});
}

static tg_error* sum_on_the_pool(Worker* worker, int round) {
  return expect(sum_all(tg_add(worker->shared, integer(round % 3 + 3))),
                (1 << 18) * (round % 3 + 4));
}

TEST(threads_may_share_the_thread_pool) {
  use_context("threads=3");
  run_workers((Worker){.step = sum_on_the_pool, .shared = filled(SHAPE(1 << 18), 1), .rounds = 30},
              4, (Worker){0});
}

static tg_error* release_one(Worker* worker, int round) {
  tg_release(((tg_tensor**)worker->shared)[round * thread_count + worker->id]);
  return NULL;
}

TEST(handles_may_be_released_from_other_threads) {
  tg_tensor* tensors[100 * thread_count];
  SCOPED {
    tensors[0] = tg_retain(row_of(1));
    for (size_t i = 1; i < COUNT(tensors); i++)
      tensors[i] = tg_retain(tg_add(tensors[i - 1], row_of(1)));
  }
  tg_tensor* kept = sum_all(tensors[9]);
  run_workers((Worker){.step = release_one, .shared = tensors, .rounds = 100}, thread_count,
              (Worker){0});
  assert_counter("live_tensors", 1);
  assert_values(kept, 10 * width);
}

TEST(a_handle_released_by_another_thread_leaves_its_scope) {
  SCOPED {
    tg_tensor* x = row_of(1);
    run_workers((Worker){.step = release_one, .shared = &x, .rounds = 1}, 1, (Worker){0});
    assert_counter("live_buffers", 0);
    assert_all(row_of(2), 2);
  }
  assert_counter("live_tensors", 0);
}

JIT_FUNCTION(add_while_another_thread_works) {
  Worker* worker = user;
  if (pthread_create(&worker->thread, NULL, work, worker))
    return tg_error_new(TG_ERR_INTERNAL, "no thread");
  pthread_join(worker->thread, NULL);
  out[0] = tg_add(in[0], in[1]);
  return NULL;
}

TEST(a_capture_records_only_its_own_thread) {
  Worker worker = {.step = build_and_release, .rounds = 1};
  tg_jit* jit = jit_of(add_while_another_thread_works, &worker, NULL);
  for (int i = 0; i < 4; i++) assert_values(CALL(jit, F32(i), F32(1)), i + 1);
  assert_ok(worker.error);
  assert_int_equal(tg_jit_kernel_count(jit), 1);
}

static tg_error* call_with_cancelled_token(Worker* worker, int round) {
  tg_token* token = tg_token_new();
  TRY(tg_token_cancel(token));
  tg_tensor* y;
  tg_error* error = tg_jit_call_cancellable(worker->shared, TENSORS(row_of(round)), &y, 1, token);
  return tg_error_code(error) == TG_ERR_CANCELLED ? NULL
                                                  : tg_error_new(TG_ERR_INTERNAL, "not cancelled");
}

TEST(a_token_cancels_only_its_own_call) {
  tg_jit* jit = new_model(NULL);
  run_workers((Worker){.step = call_model, .shared = jit, .rounds = 500}, 4,
              (Worker){.step = call_with_cancelled_token, .shared = jit, .rounds = 500});
}

int main(void) { return run_all_tests(); }
