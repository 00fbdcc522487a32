// Usage: guest_dlopen_host LIBRARY
// A host that is not linked with libtg, and opens and closes it again and again.
#define _GNU_SOURCE
// cmocka.h needs these four first.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <malloc.h>
#include <stdio.h>
#include <tg.h>
#include <time.h>

#define FIND(name) __typeof__(name)* const name = dlsym(library, #name)

static const char* path;

static long status_field(const char* format) {
  FILE* file = fopen("/proc/self/status", "re");
  long value = -1;
  for (char line[256]; fgets(line, sizeof line, file) && sscanf(line, format, &value) != 1;)
    continue;
  fclose(file);
  return value;
}

// A thread is still listed for a moment after it has been joined.
static long threads_that_stay(void) {
  for (int i = 0; i < 5000 && status_field("Threads: %ld") > 1; i++) {
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
  }
  return status_field("Threads: %ld");
}

static long executable_mappings(void) {
  FILE* file = fopen("/proc/self/maps", "re");
  long count = 0;
  for (char modes[8]; fscanf(file, "%*s %7s%*[^\n]", modes) == 1;) count += modes[2] == 'x';
  fclose(file);
  return count;
}

static void open_compute_and_close(void) {
  void* library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
  assert_non_null(library);
  FIND(tg_scope_begin);
  FIND(tg_scope_end);
  FIND(tg_context_new);
  FIND(tg_device_get);
  FIND(tg_arange);
  FIND(tg_contiguous);
  FIND(tg_max);
  FIND(tg_item);
  assert_null(tg_scope_begin());
  tg_device* cpu = tg_device_get(tg_context_new("threads=3 cache=off"), "CPU");
  tg_tensor* numbers = tg_contiguous(tg_arange(cpu, TG_INT32, 0, 1 << 20, 1));
  double largest = 0;
  assert_null(tg_item(tg_max(numbers, NULL, 0, false), &largest));
  assert_true(largest == (1 << 20) - 1);
  assert_true(status_field("Threads: %ld") >= 3);
  assert_null(dlsym(RTLD_DEFAULT, "LLVMContextCreate"));
  assert_null(dlsym(RTLD_DEFAULT, "tg_llvm_plugin"));
  assert_null(tg_scope_end());
  assert_int_equal(dlclose(library), 0);
}

static void opening_and_closing_leaves_nothing_behind(void** state) {
  (void)state;
  assert_null(dlsym(RTLD_DEFAULT, "tg_version"));
  // Otherwise the number of heaps would depend on how threads happen to overlap.
  mallopt(M_ARENA_MAX, 1);
  enum { warm_up = 4, rounds = 20 };
  for (int i = 0; i < warm_up; i++) open_compute_and_close();
  const long mappings = executable_mappings(), kilobytes = status_field("VmSize: %ld");
  const size_t heap = mallinfo2().uordblks;
  for (int i = 0; i < rounds; i++) open_compute_and_close();

  assert_int_equal(threads_that_stay(), 1);
  assert_int_equal(executable_mappings(), mappings);
#ifdef TG_SANITIZED
  // A sanitizer holds on to freed memory, and looks for leaks itself.
  (void)kilobytes, (void)heap;
#else
  // A round takes 4 MiB for its tensor, and the C library keeps up to 40 MiB of stacks.
  assert_in_range(status_field("VmSize: %ld"), 0, kilobytes + 48 * 1024);
  assert_in_range(mallinfo2().uordblks, 0, heap + 64 * 1024);
#endif
}

int main(int count, char** arguments) {
  if (count != 2) return 2;
  path = arguments[1];
  const struct CMUnitTest tests[] = {cmocka_unit_test(opening_and_closing_leaves_nothing_behind)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
