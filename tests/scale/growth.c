#include "scale/growth.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef TG_SANITIZED
enum { stack_bytes = 1 << 20 };  // its frames are several times as large
#else
enum { stack_bytes = 256 << 10 };
#endif

// Ten times the size should cost ten times as much, and a quadratic part a hundred times. Between
// them is room for a job that outgrows the processor's caches.
static const double most_growth = 30;
// Costs below these are noise.
static const double least_seconds = 0.02;
static const double least_mebibytes = 4;

typedef struct Cost {
  double seconds;
  double mebibytes;
} Cost;

static Cost at_start;
static Cost* unreported;

static Cost cost_so_far(void) {
  struct timespec time;
  struct rusage usage;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
  getrusage(RUSAGE_SELF, &usage);
  return (Cost){(double)time.tv_sec + (double)time.tv_nsec * 1e-9, (double)usage.ru_maxrss / 1024};
}

bool is_full_run(void) {
  const char* full = getenv("TG_TEST_FULL");
  return full && !strcmp(full, "1");
}

void stop_measuring(void) {
  if (!unreported) return;
  const Cost now = cost_so_far();
  *unreported = (Cost){now.seconds - at_start.seconds, now.mebibytes - at_start.mebibytes};
  unreported = NULL;
}

static void run_as_child(Job* job, const void* user, int64_t size, Cost* cost) {
  // Or a failed assertion would go on to the next test in this process too.
  setenv("CMOCKA_TEST_ABORT", "1", 1);
  assert_int_equal(setrlimit(RLIMIT_STACK, &(struct rlimit){stack_bytes, stack_bytes}), 0);
  use_context("threads=1");
  // This loads LLVM, which costs the same for every job.
  SCOPED assert_values(plus(F32(1), 3), 4);
  unreported = cost;
  at_start = cost_so_far();
  SCOPED job(size, user);
  stop_measuring();
  assert_counter("live_tensors", 0);
  assert_counter("live_bytes", 0);
}

static Cost measure(const char* name, Job* job, const void* user, int64_t size) {
  Cost* shared =
      mmap(NULL, sizeof(Cost), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  assert_true(shared != MAP_FAILED);
  fflush(NULL);
  const pid_t child = fork();
  assert_true(child >= 0);
  if (child == 0) {
    run_as_child(job, user, size, shared);
    _exit(EXIT_SUCCESS);
  }
  int status = 0;
  assert_int_equal(waitpid(child, &status, 0), child);
  const Cost cost = *shared;
  munmap(shared, sizeof(Cost));
  if (status != 0)
    fail_msg("%s, of size %lld, ended with status %d", name, (long long)size, status);
  return cost;
}

void check_growth(const char* name, Job* job, const void* user, Sizes sizes) {
  if (!is_full_run()) {
    measure(name, job, user, sizes.quick);
    return;
  }
  const Cost tenth = measure(name, job, user, sizes.full / 10);
  const Cost whole = measure(name, job, user, sizes.full);
  print_message("| %s | %lld | %.3f | %.3f | %.0f | %.0f |\n", name, (long long)sizes.full,
                tenth.seconds, whole.seconds, tenth.mebibytes, whole.mebibytes);
  assert_between(whole.seconds / fmax(tenth.seconds, least_seconds), 0, most_growth);
  assert_between(whole.mebibytes / fmax(tenth.mebibytes, least_mebibytes), 0, most_growth);
}
