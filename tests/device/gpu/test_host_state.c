// Drivers install signal handlers and set the locale, and none of that may reach the host. They do
// most of it as they start, so this program has one test, and its first context is on the CPU.
#include <dirent.h>
#include <locale.h>
#include <pthread.h>
#include <stdatomic.h>

#include "support/folders.h"
#include "support/host_state.h"
#include "support/testing.h"

static char gpu[32];
static atomic_bool done;
static atomic_int foreign_handlers;

static void on_signal(UNUSED int signal) {}

static bool is_loaded(const char* library) {
  FILE* maps = fopen("/proc/self/maps", "r");
  bool found = false;
  for (char line[512]; !found && fgets(line, sizeof line, maps);) found = strstr(line, library);
  fclose(maps);
  return found;
}

// A JVM can't bear another's handler even for a moment. This also sets one while a driver starts.
static void* watch(void* before) {
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
  while (!done && !is_loaded("libOpenCL") && !is_loaded("libcuda")) {
  }
  sigaction(SIGWINCH, &(struct sigaction){.sa_handler = on_signal}, NULL);
  while (!done) {
    for (size_t i = 0; i < COUNT(faults); i++) {
      struct sigaction now;
      sigaction(faults[i], NULL, &now);
      foreign_handlers += now.sa_handler != ((HostState*)before)->actions[faults[i]].sa_handler;
    }
    nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
  }
  return NULL;
}

static int count_threads_that_take(int signal) {
  int count = 0;
  DIR* threads = opendir("/proc/self/task");
  for (const struct dirent* entry; (entry = readdir(threads));) {
    FILE* status = fopen(text("/proc/self/task/%s/status", entry->d_name), "r");
    if (!status) continue;
    for (char line[256]; *entry->d_name != '.' && fgets(line, sizeof line, status);) {
      if (!strncmp(line, "SigBlk:", 7))
        count += !(strtoull(line + 7, NULL, 16) >> (signal - 1) & 1);
    }
    fclose(status);
  }
  closedir(threads);
  return count;
}

TEST(a_driver_changes_nothing_of_the_host) {
  assert_non_null(setlocale(LC_ALL, "C.UTF-8"));
  HostState before = host_state();
  pthread_t watcher;
  assert_int_equal(pthread_create(&watcher, NULL, watch, &before), 0);

  const char* cache = text("cache=%s", new_folder());
  for (int recalls = 0; recalls < 2; recalls++) {
    context = tg_context_new(cache);
    assert_good(tg_devices(context));
    cpu = tg_device_get(context, gpu);
    assert_values(tg_mul(F32(1, 2), F32(3, 4)), 3, 8);
    assert_values(sum_all(F32(1, 2, 4)), 7);
  }
  done = true;
  pthread_join(watcher, NULL);

  assert_int_equal(foreign_handlers, 0);
  before.actions[SIGWINCH].sa_handler = on_signal;
  assert_host_state(&before);
  assert_int_equal(count_threads_that_take(SIGINT), 1);
}

int main(void) {
  snprintf(gpu, sizeof gpu, "%s", test_device());
  unsetenv("TG_TEST_DEVICE");
  return run_all_tests();
}
