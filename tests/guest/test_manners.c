// Signals, descriptors and processors, all of which are the host's.
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <unistd.h>

#include "guest/work.h"
#include "support/folders.h"
#include "support/host_state.h"
#include "support/shipping.h"

enum { descriptors_watched = 64 };

static pid_t main_thread;
static uint64_t inherited;
static atomic_int interruptions, on_other_threads, inheritable_seen;

// UBSan opens a pipe for a moment, to learn whether an object's memory can be read.
static bool is_a_sanitizers(UNUSED int descriptor) {
#ifdef TG_SANITIZED
  struct stat status;
  return fstat(descriptor, &status) == 0 && S_ISFIFO(status.st_mode);
#else
  return false;
#endif
}

// A bit for each open descriptor that has none of the flags.
static uint64_t descriptors_without(int flags) {
  uint64_t found = 0;
  for (int i = 0; i < descriptors_watched; i++) {
    const int own = fcntl(i, F_GETFD);
    if (own >= 0 && !(own & flags) && !is_a_sanitizers(i)) found |= UINT64_C(1) << i;
  }
  return found;
}

static void on_alarm(UNUSED int signal) {
  const int saved = errno;
  interruptions++;
  on_other_threads += gettid() != main_thread;
  inheritable_seen += descriptors_without(FD_CLOEXEC) != inherited;
  errno = saved;
}

static void set_alarms(suseconds_t microseconds) {
  setitimer(ITIMER_REAL, &(struct itimerval){{0, microseconds}, {0, microseconds}}, NULL);
}

static void stop_alarms(UNUSED void* unused) { set_alarms(0); }

// This test comes first, so that it covers the loading of LLVM.
TEST(signals_reach_only_the_host_and_interrupt_nothing) {
  const char* folder = new_folder();
  main_thread = gettid();
  inherited = descriptors_without(FD_CLOEXEC);
  const uint64_t open_before = descriptors_without(0);
  // Without SA_RESTART.
  sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
  sigset_t alarms;
  sigemptyset(&alarms);
  sigaddset(&alarms, SIGALRM);
  const HostState before = host_state();
  defer(stop_alarms, NULL);
  set_alarms(500);

  for (int recalls = 0; recalls < 2; recalls++) {
    tg_context* own = tg_context_new(text("threads=3 cache=%s", folder));
    tg_device* device = tg_device_get(own, "CPU");
    assert_true(sums_rightly(device, pool_size));
    assert_int_equal(tg_counter(own, "kernels_compiled") == 0, recalls);
    const char* path = text("%s/saved.tg", folder);
    assert_ok(tg_save(tg_full(device, TG_FLOAT32, SHAPE(pool_size), 2), path, NULL));
    assert_all(tg_load(device, path, NULL), 2);
  }
  assert_host_state(&before);

  // Now only a worker could take them.
  pthread_sigmask(SIG_BLOCK, &alarms, NULL);
  sleep_milliseconds(20);
  pthread_sigmask(SIG_UNBLOCK, &alarms, NULL);
  assert_true(interruptions > 10);
  assert_int_equal(on_other_threads, 0);
  assert_int_equal(inheritable_seen, 0);
  assert_int_equal(descriptors_without(0), open_before);
}

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

TEST(an_idle_pool_uses_no_cpu) {
  use_context("threads=4");
  assert_true(sums_rightly(cpu, pool_size));
  sleep_milliseconds(50);
  const double before = cpu_seconds();
  sleep_milliseconds(300);
  // Three workers that spun would take a hundred times as much.
  assert_between(cpu_seconds() - before, 0, 0.003);
}

static double resident_megabytes(void) {
  long pages = 0;
  FILE* sizes = fopen("/proc/self/statm", "re");
  assert_int_equal(fscanf(sizes, "%*d %ld", &pages), 1);
  fclose(sizes);
  return (double)(pages * getpagesize()) / (1 << 20);
}

// Small blocks come from malloc, and large ones straight from the system.
TEST(trimming_gives_memory_back_to_the_system) {
  enum { megabytes = 64 };
#ifdef TG_SANITIZED
  static const int64_t sizes[] = {8 << 20};  // a sanitizer's malloc keeps what is freed
#else
  static const int64_t sizes[] = {8 << 20, 16 << 10};
#endif
  const void* data = scratch(8 << 20, 1);
  for (size_t i = 0; i < COUNT(sizes); i++) {
    tg_tensor* last = NULL;
    SCOPED {
      for (int64_t bytes = 0; bytes < megabytes << 20; bytes += sizes[i]) {
        assert_good(tg_from_data(cpu, TG_UINT8, &sizes[i], 1, data, (size_t)sizes[i]));
      }
      // This stays in use, above the others on the heap.
      last = tg_retain(tg_from_data(cpu, TG_UINT8, SHAPE(100 << 10), data, 100 << 10));
    }
    defer(tg_release, last);
    const double before = resident_megabytes();
    assert_ok(tg_context_trim(context));
    assert_true(before - resident_megabytes() > 0.75 * megabytes);
  }
}

static atomic_bool done;

static void* watch_threads(void* most) {
  for (int* own = most; !done; sleep_milliseconds(1)) {
    const int now = count_threads("tg-compiler") + count_threads("tg-worker");
    if (now > *own) *own = now;
  }
  return NULL;
}

static void restore_affinity(void* mask) { sched_setaffinity(0, sizeof(cpu_set_t), mask); }

TEST(on_one_cpu_there_is_one_compiler_and_no_worker) {
  cpu_set_t *all = scratch(1, sizeof *all), one;
  assert_int_equal(sched_getaffinity(0, sizeof *all, all), 0);
  defer(restore_affinity, all);
  CPU_ZERO(&one);
  CPU_SET(sched_getcpu(), &one);
  assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
  unsetenv("TG_THREADS");
  use_context(NULL);
  tg_tensor* results[6];
  for (int i = 0; i < 6; i++) results[i] = tg_exp(filled(SHAPE(pool_size + i), 0));

  int most = 0;
  pthread_t watcher;
  assert_int_equal(pthread_create(&watcher, NULL, watch_threads, &most), 0);
  tg_error* error = tg_realize(results, 6);
  done = true;
  pthread_join(watcher, NULL);
  assert_ok(error);
  assert_counter("kernels_compiled", 6);
  assert_int_equal(most, 1);
}

int main(void) { return run_all_tests(); }
