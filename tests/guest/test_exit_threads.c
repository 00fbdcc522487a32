// The end of a process or a thread. This process never compiles, so each child loads LLVM anew.
#include <dlfcn.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "guest/work.h"

typedef struct Ending {
  int after_milliseconds;
  bool from_thread;
  bool host_has_llvm;
} Ending;

static Ending ending;
static atomic_long next_length = 100;
static atomic_bool exiting;
static tg_device* device;

// What running threads hold at exit is no leak.
// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
int __lsan_is_turned_off(void) { return exiting; }
const char* __tsan_default_options(void) { return "report_thread_leaks=0:atexit_sleep_ms=0"; }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

// Only an LLVM that the host loaded is destroyed at exit, after which nothing compiles.
static void check(bool right) {
  if (!right && !(exiting && ending.host_has_llvm)) _exit(2);
}

static void* compile(UNUSED void* argument) {
  for (;;) check(sums_rightly(device, next_length++));
  return NULL;
}

static void* run(UNUSED void* argument) {
  for (;;) check(sums_rightly(device, pool_size));
  return NULL;
}

static void* end_process(UNUSED void* argument) {
  sleep_milliseconds(ending.after_milliseconds);
  exiting = true;
  exit(0);
}

// It runs after any destructors of LLVM's, and gives the other threads time to notice those.
static void last_handler(void) { check(sums_rightly(device, 50)); }

static int exit_among_threads(UNUSED void* argument) {
  atexit(last_handler);
  if (ending.host_has_llvm) REQUIRE(dlopen(TG_LLVM_LIBRARY, RTLD_NOW));
  device = tg_device_get(tg_context_new("threads=2"), "CPU");
  if (ending.host_has_llvm) REQUIRE(sums_rightly(device, 60));
  void* (*const bodies[])(void*) = {compile, compile, run, end_process};
  for (size_t i = 0; i < COUNT(bodies) - !ending.from_thread; i++) {
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, bodies[i], NULL) == 0);
    pthread_detach(thread);
  }
  while (ending.from_thread) pause();
  end_process(NULL);
  return 1;
}

TEST(the_process_may_exit_while_threads_load_llvm_compile_and_run) {
  const char* asked = getenv("TG_TEST_COUNT");
  for (int i = 0; i < (asked ? atoi(asked) : 8); i++) {
    ending = (Ending){i * 13 % 150, i % 2 == 1, i % 8 >= 6};
    assert_int_equal(status_in_child(exit_among_threads, NULL), 0);
  }
}

static tg_tensor* kept[2];
static int releases;

static void release_first(void) { tg_release(kept[0]); }

// Later than the exit handlers, as a library's destructors are.
__attribute__((destructor)) static void release_second(void) {
  if (!kept[1]) return;
  tg_release(kept[1]);
  _exit(releases == 2 ? 0 : 3);
}

static int exit_with_handles(UNUSED void* argument) {
  static float data[2];
  atexit(release_first);
  tg_scope_begin();
  tg_device* own = tg_device_get(tg_context_new("threads=3"), "CPU");
  REQUIRE(sums_rightly(own, pool_size));
  for (int i = 0; i < 2; i++) {
    kept[i] = tg_retain(
        tg_wrap(own, TG_FLOAT32, NULL, NULL, 0, &data[i], count_release, &releases, NULL));
  }
  tg_scope_end();
  exit(4);
}

TEST(exit_handlers_and_destructors_may_release_the_last_handles) {
  assert_int_equal(status_in_child(exit_with_handles, NULL), 0);
}

static void* leave_scopes_open(void* retained) {
  for (int i = 0; i < 3; i++) {
    tg_scope_begin();
    tg_full(cpu, TG_FLOAT32, SHAPE(4), i);
  }
  *(tg_tensor**)retained = tg_retain(tg_full(cpu, TG_FLOAT32, SHAPE(5), 1));
  return NULL;
}

TEST(a_threads_scopes_end_with_it) {
  tg_tensor* retained = NULL;
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, leave_scopes_open, &retained), 0);
  pthread_join(thread, NULL);
  defer(tg_release, retained);
  assert_counter("live_tensors", 1);
  assert_shape(retained, 5);
}

static void on_fatal_error(UNUSED const char* reason) { _exit(0); }

static int fail_in_the_hosts_llvm(UNUSED void* argument) {
  void* llvm = dlopen(TG_LLVM_LIBRARY, RTLD_NOW);
  REQUIRE(llvm);
  void (*install)(void (*)(const char*)) = dlsym(llvm, "LLVMInstallFatalErrorHandler");
  void (*report)(const char*, bool) = dlsym(llvm, "_ZN4llvm18report_fatal_errorEPKcb");
  REQUIRE(install && report);
  install(on_fatal_error);
  REQUIRE(sums_rightly(cpu, 10));
  report("the host's own error", false);
  return 1;
}

TEST(a_host_that_loaded_llvm_keeps_its_fatal_error_handler) {
  assert_int_equal(status_in_child(fail_in_the_hosts_llvm, NULL), 0);
}

static int compile_with_little_room(void* megabytes) {
  long pages = 0;
  FILE* sizes = fopen("/proc/self/statm", "re");
  REQUIRE(sizes && fscanf(sizes, "%ld", &pages) == 1);
  struct rlimit usual, tight;
  getrlimit(RLIMIT_AS, &usual);
  tight =
      (struct rlimit){(rlim_t)(pages * getpagesize() + (*(long*)megabytes << 20)), usual.rlim_max};
  tg_tensor* sum = tg_sum(tg_arange(cpu, TG_FLOAT32, 0, 5, 1), ALL_AXES, false);
  double value = 0;
  REQUIRE(setrlimit(RLIMIT_AS, &tight) == 0);
  const tg_code code = tg_error_code(tg_item(sum, &value));
  REQUIRE(setrlimit(RLIMIT_AS, &usual) == 0);
  REQUIRE(code == TG_ERR_MEMORY);
  return 0;
}

TEST(too_little_memory_to_load_llvm_is_an_error_and_not_the_end) {
  for (long megabytes = 16; megabytes < 256; megabytes += 6) {
    assert_int_equal(status_in_child(compile_with_little_room, &megabytes), 0);
  }
}

int main(void) { return run_all_tests(); }
