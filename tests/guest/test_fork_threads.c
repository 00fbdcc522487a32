// Forking while the pool is alive, and while other threads are in the library.
#include <pthread.h>
#include <unistd.h>

#include "guest/work.h"
#include "support/shipping.h"

// GCC's ThreadSanitizer can't follow a thread that starts in such a child, so there it checks only
// the parent.
#ifdef __SANITIZE_THREAD__
#define IN_CHILD(body) (true ? do_nothing : body)
static int do_nothing(UNUSED void* argument) { return 0; }
#else
#define IN_CHILD(body) body
#endif

static atomic_bool done;
static atomic_int failures, rounds, in_callback;
static atomic_long next_length;
static tg_tensor *kept[2], *one;
static tg_jit* step;

// The two kernels differ, and a child must never see the effect of only one.
JIT_FUNCTION(advance) {
  TRY(tg_assign(kept[0], tg_add(kept[0], in[0])));
  TRY(tg_assign(kept[1], tg_sub(kept[1], in[0])));
  out[0] = tg_add(tg_max(kept[0], ALL_AXES, false), tg_min(kept[1], ALL_AXES, false));
  return NULL;
}

static bool gives(tg_jit* jit, double expected) {
  tg_tensor* out = NULL;
  double value = -1;
  tg_release(tg_jit_call(jit, &one, 1, &out, 1));
  tg_release(tg_item(out, &value));
  tg_release(out);
  return value == expected;
}

static void start_test(void) {
  use_context("threads=3");
  done = false;
  failures = rounds = in_callback = 0;
  next_length = 100;
  kept[0] = filled(SHAPE(pool_size), 0);
  kept[1] = filled(SHAPE(pool_size + 8), 0);
  one = F32(1);
  step = CAPTURED(advance, NULL, NULL, one);
}

static int use_everything(UNUSED void* argument) {
  REQUIRE(gives(step, 0));
  REQUIRE(sums_rightly(cpu, 77));
  tg_context* own = tg_context_new("threads=2");
  REQUIRE(sums_rightly(tg_device_get(own, "CPU"), pool_size));
  REQUIRE(!tg_scope_end());
  return 0;
}

static int fork_again(UNUSED void* argument) {
  REQUIRE(gives(step, 0));
  return status_in_child(use_everything, NULL);
}

TEST(a_child_and_its_child_get_pools_of_their_own) {
  start_test();
  assert_int_equal(status_in_child(IN_CHILD(fork_again), NULL), 0);
  assert_true(gives(step, 0));
}

static void* compile(UNUSED void* argument) {
  for (; !done; rounds++) failures += !sums_rightly(cpu, next_length++);
  return NULL;
}

static void* replay(UNUSED void* argument) {
  while (!done) failures += !gives(step, 0);
  return NULL;
}

// Keeps the table of nodes, the scopes and the allocator busy.
static void* build(UNUSED void* argument) {
  static const float data[256];
  for (int i = 0; !done; i++) {
    tg_scope_begin();
    tg_tensor* x = tg_from_data(cpu, TG_FLOAT32, SHAPE(1 + i % 256), data, (1 + i % 256) * 4);
    failures += tg_check(tg_softmax(tg_add(x, one), 0)) != NULL;
    tg_context_trim(context);
    tg_scope_end();
  }
  return NULL;
}

TEST(a_child_works_whatever_the_other_threads_were_doing) {
  start_test();
  void* (*const bodies[])(void*) = {compile, replay, replay, build};
  pthread_t threads[COUNT(bodies)];
  for (size_t i = 0; i < COUNT(bodies); i++) pthread_create(&threads[i], NULL, bodies[i], NULL);
  const char* asked = getenv("TG_TEST_COUNT");
  const int forks = asked ? atoi(asked) : 8;
  int failed = 0;
  for (int i = 0; i < forks || rounds == 0; i++) {
    sleep_milliseconds(1 + i % 5);
    failed += status_in_child(IN_CHILD(use_everything), NULL) != 0;
  }
  done = true;
  for (size_t i = 0; i < COUNT(bodies); i++) pthread_join(threads[i], NULL);
  assert_int_equal(failed, 0);
  assert_int_equal(failures, 0);
}

// As a Python callback does, which needs the lock that the forking thread has.
static void stall(void) {
  static pid_t parent;
  if (parent == 0) parent = getpid();
  in_callback++;
  while (!done && getpid() == parent) sleep_milliseconds(1);
}

JIT_FUNCTION(stall_and_double) {
  stall();
  out[0] = tg_add(in[0], in[0]);
  return NULL;
}

static tg_error* stall_and_drop(UNUSED void* user, UNUSED const void* data, UNUSED size_t nbytes) {
  stall();
  return NULL;
}

static void* call(void* jit) {
  failures += !gives(jit, 2);
  return NULL;
}

static void* save(UNUSED void* argument) {
  failures += tg_save_stream(step, stall_and_drop, NULL, NULL, NULL) != NULL;
  return NULL;
}

static int use_the_stalled_jit(void* jit) {
  for (int i = 0; i < 3; i++) REQUIRE(gives(jit, 2));
  return use_everything(NULL);
}

TEST(a_fork_waits_neither_for_a_callback_nor_for_those_that_wait_for_it) {
  start_test();
  tg_jit* jit = jit_of(stall_and_double, NULL, "warmup=0");
  void* (*const bodies[])(void*) = {call, save, call, replay};
  pthread_t threads[COUNT(bodies)];
  for (int i = 0; i < (int)COUNT(bodies); i++) {
    pthread_create(&threads[i], NULL, bodies[i], jit);
    while (i < 2 && in_callback <= i) sleep_milliseconds(1);
  }
  sleep_milliseconds(5);
  const int status = status_in_child(IN_CHILD(use_the_stalled_jit), jit);
  done = true;
  for (size_t i = 0; i < COUNT(bodies); i++) pthread_join(threads[i], NULL);
  assert_int_equal(status, 0);
  assert_int_equal(failures, 0);
}

JIT_FUNCTION(fork_and_double) {
  if (*(pid_t*)user < 0) *(pid_t*)user = fork_child();
  out[0] = tg_add(in[0], in[0]);
  return NULL;
}

static int call_from_another_thread(void* jit) {
  pthread_t thread;
  REQUIRE(pthread_create(&thread, NULL, call, jit) == 0);
  pthread_join(thread, NULL);
  return failures;
}

TEST(a_jits_function_may_fork) {
  use_context("threads=1");
  failures = 0;
  one = F32(1);
  pid_t child = -1;
  tg_jit* jit = jit_of(fork_and_double, &child, NULL);
  const bool right = gives(jit, 2);
  if (child == 0) _exit(right ? IN_CHILD(call_from_another_thread)(jit) : 1);
  assert_true(right);
  assert_int_equal(end_of(child), 0);
}

static int expect_refusal(UNUSED void* argument) {
  double value = 0;
  tg_error* error = tg_item(tg_neg(one), &value);
  REQUIRE(tg_error_code(error) == TG_ERR_UNSUPPORTED);
  REQUIRE(strstr(tg_error_message(error), "forked while another thread"));
  tg_release(one);
  return 0;
}

static void stall_in_log(UNUSED void* user, UNUSED const char* line) {
  for (in_callback++; !done;) sleep_milliseconds(1);
}

static void fork_in_log(void* status, UNUSED const char* line) {
  *(int*)status = status_in_child(expect_refusal, NULL);
}

// A log's callback runs in the midst of the work. A fork from within one does not wait, and any
// other waits for half a minute.
TEST(a_child_that_has_half_of_a_call_refuses_all_work) {
  start_test();
  assert_ok(tg_context_set(context, "debug=1"));
  assert_ok(tg_context_set_log(context, stall_in_log, NULL, NULL));
  pthread_t thread;
  pthread_create(&thread, NULL, replay, NULL);
  while (!in_callback) sleep_milliseconds(1);

  int status = -1;
  use_context("debug=1");
  assert_ok(tg_context_set_log(context, fork_in_log, &status, NULL));
  const bool right = sums_rightly(cpu, 9);
  if (getenv("TG_TEST_FULL") && status == 0) status = status_in_child(expect_refusal, NULL);
  done = true;
  pthread_join(thread, NULL);
  assert_true(right);
  assert_int_equal(status, 0);
  assert_int_equal(failures, 0);
}

int main(void) { return run_all_tests(); }
