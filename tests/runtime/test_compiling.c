// The kernels of one schedule are compiled side by side, and equal ones only once.
#include <glob.h>
#include <pthread.h>

#include "support/testing.h"

enum { kernels = 12 };

typedef struct Watch {
  atomic_bool done;
  int most_compilers;
} Watch;

static int compiler_threads(void) {
  glob_t names = {0};
  glob("/proc/self/task/*/comm", 0, NULL, &names);
  int count = 0;
  for (size_t i = 0; i < names.gl_pathc; i++) {
    char name[32] = "";
    FILE* file = fopen(names.gl_pathv[i], "r");
    if (file == NULL) continue;
    count += fgets(name, sizeof name, file) != NULL && strcmp(name, "tg-compiler\n") == 0;
    fclose(file);
  }
  globfree(&names);
  return count;
}

static void* watch_compilers(void* argument) {
  Watch* watch = argument;
  while (!watch->done) {
    const int now = compiler_threads();
    if (now > watch->most_compilers) watch->most_compilers = now;
  }
  return NULL;
}

TEST(kernels_compile_on_as_many_threads_as_the_context_has) {
  use_context("threads=3");
  tg_tensor* results[kernels];
  for (int i = 0; i < kernels; i++) results[i] = tg_softmax(filled(SHAPE(3, 100 + i), 1), 1);
  Watch watch = {false, 0};
  pthread_t watcher;
  assert_int_equal(pthread_create(&watcher, NULL, watch_compilers, &watch), 0);
  tg_error* error = tg_realize(results, kernels);
  watch.done = true;
  pthread_join(watcher, NULL);
  assert_ok(error);
  assert_counter("kernels_compiled", kernels);
  assert_int_equal(watch.most_compilers, 3);
}

TEST(equal_kernels_of_one_schedule_compile_once) {
  use_context("kernel_cache=0");
  tg_tensor* x = noise(TG_FLOAT32, SHAPE(7, 33));
  for (int i = 0; i < kernels; i++) x = tg_contiguous(tg_softmax(x, 1));
  realized(x);
  assert_counter("kernels_run", kernels);
  assert_counter("kernels_compiled", 1);
}

int main(void) { return run_all_tests(); }
