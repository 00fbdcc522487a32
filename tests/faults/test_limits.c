// The system's own limits. Past each comes an error or a slower way, and the context works on.
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/folders.h"
#include "support/testing.h"

// Returns the limit that it replaces.
static rlim_t set_limit(int resource, rlim_t value) {
  struct rlimit limit;
  assert_int_equal(getrlimit(resource, &limit), 0);
  assert_int_equal(setrlimit(resource, &(struct rlimit){value, limit.rlim_max}), 0);
  return limit.rlim_cur;
}

// Sanitizers reserve terabytes of addresses, and end the process when they get no more.
#ifndef TG_SANITIZED
static rlim_t mapped_bytes(void) {
  char line[256];
  FILE* file = fopen("/proc/self/statm", "r");
  assert_true(file && fgets(line, sizeof line, file));
  fclose(file);
  return strtoull(line, NULL, 10) * (rlim_t)sysconf(_SC_PAGESIZE);
}

CPU_TEST(a_tensor_past_the_limit_on_addresses_stays_lazy) {
  enum { count = 16 << 20 };
  tg_tensor* x = tg_arange(cpu, TG_INT32, 0, count, 1);
  const rlim_t before = set_limit(RLIMIT_AS, mapped_bytes() + count);
  tg_error* error = tg_realize(&x, 1);
  set_limit(RLIMIT_AS, before);
  assert_error(error, TG_ERR_MEMORY, "cannot allocate", "out of memory");
  assert_ok(tg_realize(&x, 1));
  assert_values(tg_slice(x, 0, -1, count, 1), count - 1);
}

// With the heap used up too, even the exception has no memory of its own.
CPU_TEST(with_no_heap_left_a_call_fails_and_a_release_works) {
  tg_tensor* x = F32(1, 2);
  assert_values(tg_neg(x), -1, -2);
  tg_tensor* doomed = tg_neg(tg_neg(x));
  const rlim_t before = set_limit(RLIMIT_AS, mapped_bytes());
  void** hoard = NULL;
  for (size_t bytes = 4096; bytes >= sizeof *hoard; bytes -= sizeof *hoard) {
    for (void** block; (block = malloc(bytes)) != NULL; hoard = block) *block = hoard;
  }
  float values[2];
  const tg_code code = tg_error_code(tg_read(tg_neg(x), values, sizeof values));
  tg_release(doomed);
  while (hoard != NULL) {
    void** next = *hoard;
    free(hoard);
    hoard = next;
  }
  set_limit(RLIMIT_AS, before);
  assert_int_equal(code, TG_ERR_MEMORY);
  assert_values(tg_neg(x), -1, -2);
}
#endif

TEST(each_limit_on_open_files_gives_an_error_or_the_new_file) {
  const char* path = text("%s/x.tg", new_folder());
  assert_ok(tg_save(F32(1), path, NULL));
  // UBSan needs two descriptors the first time that it sees each class, so it sees them here.
  assert_good(tg_load(cpu, path, NULL));
  assert_fails(tg_load(cpu, text("%s.missing", path), NULL), TG_ERR_IO, "missing");
  assert_error(tg_save(F32(1), text("%s/below", path), NULL), TG_ERR_IO, "below");
  tg_tensor* newer = F32(2);
  const int first_free = dup(STDERR_FILENO);
  close(first_free);
  int refusals = 0;
  for (;; ++refusals) {
    const rlim_t before = set_limit(RLIMIT_NOFILE, first_free + refusals);
    tg_error* error = tg_save(newer, path, NULL);
    void* loaded = tg_load(cpu, path, NULL);
    set_limit(RLIMIT_NOFILE, before);
    if (refusals == 0) assert_fails(loaded, TG_ERR_IO, "x.tg", "Too many open files");
    assert_values(tg_load(cpu, path, NULL), error ? 1 : 2);
    if (!error) break;
    assert_error(error, TG_ERR_IO, "x.tg", "Too many open files");
  }
  assert_true(refusals >= 2);
}

static bool last_is(tg_tensor* x, int64_t count, double wanted) {
  double last = 0;
  return !tg_realize(&x, 1) && !tg_item(tg_slice(x, 0, -1, count, 1), &last) && last == wanted;
}

// In a child, which has none of its parent's workers, and can give up root, whom no limit binds.
CPU_TEST(with_no_threads_kernels_run_on_the_caller_and_compiling_is_an_error) {
  enum { count = 1 << 20, nobody = 65534 };
  use_context("threads=4");
  tg_tensor* x = tg_arange(cpu, TG_INT32, 0, count, 1);
  assert_true(last_is(x, count, count - 1) && last_is(tg_neg(x), count, 1 - count));
  const pid_t child = fork();
  if (child == 0) {
    if (geteuid() == 0 && setuid(nobody) != 0) _exit(1);
    const rlim_t before = set_limit(RLIMIT_NPROC, 0);
    if (!last_is(tg_neg(x), count, 1 - count)) _exit(2);
    tg_tensor* new_work = tg_add(x, x);
    if (tg_error_code(tg_realize(&new_work, 1)) != TG_ERR_MEMORY) _exit(3);
    set_limit(RLIMIT_NPROC, before);
    _exit(last_is(new_work, count, 2 * (count - 1)) ? 0 : 4);
  }
  int status = -1;
  assert_int_equal(waitpid(child, &status, 0), child);
  assert_int_equal(status, 0);
}

TEST(a_copied_file_may_be_truncated_and_a_mapped_one_replaced_or_removed) {
  enum { count = 1 << 16 };
  const char* path = text("%s/x.tg", new_folder());
  tg_tensor* x = tg_arange(cpu, TG_INT32, 0, count, 1);
  assert_ok(tg_realize(&x, 1));
  assert_ok(tg_save(x, path, NULL));
  tg_tensor* mapped = tg_load(cpu, path, "checksums=off");
  assert_ok(tg_save(x, path, NULL));
  tg_tensor* copied = tg_load(cpu, path, "map=off");
  assert_int_equal(truncate(path, 100), 0);
  assert_fails(tg_load(cpu, path, NULL), TG_ERR_FORMAT, "x.tg");
  assert_int_equal(unlink(path), 0);
  assert_true(last_is(mapped, count, count - 1) && last_is(copied, count, count - 1));
}

int main(void) { return run_all_tests(); }
