#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <thread>
#include <vector>

#include "base/cpu_count.h"
#include "base/thread_pool.h"

#include "support/cmocka_cpp.h"

using namespace std::chrono_literals;
using tg::ThreadPool;

// By default, ThreadSanitizer ends a forked child that starts a thread.
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_options() {
  return "die_after_fork=0";
}

namespace {

template <class Body>
void run(ThreadPool& pool, int64_t count, Body body) {
  pool.run(
      count,
      [](void* data, int64_t begin, int64_t end, int worker) {
        (*static_cast<Body*>(data))(begin, end, worker);
      },
      &body);
}

// Whether each task ran once, under a worker number that nobody else was using.
bool runs_correctly(ThreadPool& pool, int64_t count) {
  std::vector<int> runs(count);
  std::vector<std::atomic<bool>> busy(pool.threads());
  std::atomic<bool> sound = true;
  run(pool, count, [&](int64_t begin, int64_t end, int worker) {
    if (begin >= end || busy.at(worker).exchange(true, std::memory_order_relaxed)) sound = false;
    for (int64_t i = begin; i < end; ++i) ++runs.at(i);
    busy[worker].store(false, std::memory_order_relaxed);
  });
  return sound && std::ranges::count(runs, 1) == count;
}

// Runs `body` once on each thread of the pool, by holding every task until all have begun.
template <class Body>
bool on_every_thread(ThreadPool& pool, Body body) {
  const auto deadline = std::chrono::steady_clock::now() + 20s;
  std::atomic<int> arrived = 0;
  run(pool, pool.threads(), [&](int64_t, int64_t, int worker) {
    ++arrived;
    while (arrived < pool.threads() && std::chrono::steady_clock::now() < deadline) {
      std::this_thread::sleep_for(50us);
    }
    body(worker);
  });
  return std::chrono::steady_clock::now() < deadline && arrived == pool.threads();
}

bool every_thread_works(ThreadPool& pool) {
  return on_every_thread(pool, [](int) {});
}

template <class Body>
bool holds_in_a_child(Body body) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(body() ? 0 : 1);
  }
  int status = -1;
  return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

void every_task_runs_once(void**) {
  for (const int threads : {1, 2, 3, 8}) {
    ThreadPool pool(threads);
    assert_int_equal(pool.threads(), threads);
    for (int64_t count = 0; count < 300; ++count) assert_true(runs_correctly(pool, count));
    assert_true(runs_correctly(pool, 100003));
  }
}

void the_largest_count_is_split_into_a_few_chunks(void**) {
  ThreadPool pool(3);
  std::atomic<int64_t> tasks = 0;
  std::atomic<int> chunks = 0;
  run(pool, INT64_MAX, [&](int64_t begin, int64_t end, int) {
    tasks += end - begin;
    ++chunks;
  });
  assert_true(tasks == INT64_MAX);
  assert_in_range(chunks, 2 * 3, 8 * 3);
}

void idle_workers_sleep_and_wake_again(void**) {
  ThreadPool pool(9);
  for (int round = 0; round < 3; ++round) {
    assert_true(every_thread_works(pool));
    std::this_thread::sleep_for(20ms);
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(100ms);
    assert_true(std::clock() - before < CLOCKS_PER_SEC / 50);
  }
}

// The pauses straddle the moment at which a waiting thread stops spinning and goes to sleep.
void no_wake_up_is_lost(void**) {
  ThreadPool pool(3);
  for (int pause = 0; pause < 400; ++pause) {
    std::atomic<int> finished = 0;
    assert_true(on_every_thread(pool, [&](int worker) {
      if (worker != 0) std::this_thread::sleep_for(pause * 1us);
      ++finished;
    }));
    assert_int_equal(finished, 3);
    std::this_thread::sleep_for(pause * 1us);
  }
}

void many_threads_may_call_at_once(void**) {
  ThreadPool pool(3);
  std::atomic<int> wrong = 0;
  std::vector<std::thread> callers;
  for (int i = 0; i < 4; ++i) {
    callers.emplace_back([&] {
      for (int job = 0; job < 5000; ++job) wrong += runs_correctly(pool, job % 97) ? 0 : 1;
    });
  }
  for (std::thread& caller : callers) caller.join();
  assert_int_equal(wrong, 0);
}

void a_job_may_run_another(void**) {
  ThreadPool pool(3);
  std::atomic<int> right = 0;
  assert_true(on_every_thread(pool, [&](int) { right += runs_correctly(pool, 50) ? 1 : 0; }));
  assert_int_equal(right, 3);
}

void only_workers_block_signals(void**) {
  ThreadPool pool(3);
  int blocked[3] = {};
  assert_true(on_every_thread(pool, [&](int worker) {
    sigset_t mask;
    pthread_sigmask(SIG_SETMASK, nullptr, &mask);
    for (const int number : {SIGINT, SIGUSR1, SIGPROF})
      blocked[worker] += sigismember(&mask, number);
  }));
  assert_true(blocked[0] == 0 && blocked[1] == 3 && blocked[2] == 3);
}

void a_child_forked_during_a_job_gets_workers_of_its_own(void**) {
#ifdef __SANITIZE_THREAD__
  print_message("GCC's ThreadSanitizer can't follow new threads in the child of such a fork\n");
  skip();
#endif
  auto pool = std::make_unique<ThreadPool>(3);
  std::atomic<int> inside = 0;
  std::atomic<bool> forked = false;
  std::thread caller([&] {
    on_every_thread(*pool, [&](int) {
      ++inside;
      while (!forked) std::this_thread::sleep_for(1ms);
    });
  });
  while (inside < 3) std::this_thread::sleep_for(1ms);
  const bool works = holds_in_a_child([&] {
    const bool sound = every_thread_works(*pool) && runs_correctly(*pool, 1000);
    pool.reset();
    return sound;
  });
  const bool ends_unused = holds_in_a_child([&] {
    pool.reset();
    return true;
  });
  forked = true;
  caller.join();
  assert_true(works);
  assert_true(ends_unused);
  assert_true(every_thread_works(*pool));
}

// From here on, this process can start no thread. Resource limits would not bind root.
bool refuse_new_threads() {
  sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone, 2, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone3, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EAGAIN),
  };
  const sock_fprog filter{std::size(steps), steps};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0;
}

void threads_that_fail_to_start_are_done_without(void**) {
  assert_true(holds_in_a_child([] {
    ThreadPool pool(4);
    return refuse_new_threads() && runs_correctly(pool, 1000) && runs_correctly(pool, 2);
  }));
}

void the_affinity_mask_limits_the_cpus(void**) {
  assert_in_range(tg::available_cpus(), 1, sysconf(_SC_NPROCESSORS_CONF));
  assert_true(holds_in_a_child([] {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    return sched_setaffinity(0, sizeof one, &one) == 0 && tg::available_cpus() == 1;
  }));
}

// The limit under a made-up root that holds these files; 0 for none.
int limit_with(std::initializer_list<std::pair<const char*, const char*>> files) {
  std::string root = std::filesystem::temp_directory_path() / "tg-cgroup-XXXXXX";
  assert_non_null(mkdtemp(root.data()));
  for (const auto& [name, text] : files) {
    const std::filesystem::path path = root + name;
    std::filesystem::create_directories(path.parent_path());
    std::ofstream(path) << text;
  }
  const int limit = tg::cgroup_cpu_limit(root).value_or(0);
  std::filesystem::remove_all(root);
  return limit;
}

void the_tightest_cgroup_v2_quota_counts(void**) {
  const auto limit = [](const char* parent, const char* own) {
    return limit_with({{"/proc/self/cgroup", "0::/a/b\n"},
                       {"/proc/self/mountinfo", "9 1 0:2 / /cg rw shared:4 - cgroup2 cgroup2 rw\n"},
                       {"/cg/a/cpu.max", parent},
                       {"/cg/a/b/cpu.max", own}});
  };
  assert_int_equal(limit("max 100000\n", "max 100000\n"), 0);
  assert_int_equal(limit("max 100000\n", "250000 100000\n"), 3);
  assert_int_equal(limit("200000 100000\n", "800000 100000\n"), 2);
  assert_int_equal(limit("junk", "5 0\n"), 0);
  assert_int_equal(limit_with({}), 0);
}

void a_cgroup_v1_quota_counts_inside_a_container(void**) {
  const auto limit = [](const char* quota) {
    return limit_with(
        {{"/proc/self/cgroup", "3:cpuset:/other\n2:cpu,cpuacct:/box/7\n0::/\n"},
         {"/proc/self/mountinfo", "9 1 0:2 /box/7 /cg rw - cgroup cgroup rw,cpu,cpuacct\n"},
         {"/cg/cpu.cfs_quota_us", quota},
         {"/cg/cpu.cfs_period_us", "100000\n"}});
  };
  assert_int_equal(limit("-1\n"), 0);
  assert_int_equal(limit("50000\n"), 1);
  assert_int_equal(limit("400000\n"), 4);
}

}  // namespace

int main() {
  const CMUnitTest tests[] = {
      cmocka_unit_test(every_task_runs_once),
      cmocka_unit_test(the_largest_count_is_split_into_a_few_chunks),
      cmocka_unit_test(idle_workers_sleep_and_wake_again),
      cmocka_unit_test(no_wake_up_is_lost),
      cmocka_unit_test(many_threads_may_call_at_once),
      cmocka_unit_test(a_job_may_run_another),
      cmocka_unit_test(only_workers_block_signals),
      cmocka_unit_test(a_child_forked_during_a_job_gets_workers_of_its_own),
      cmocka_unit_test(threads_that_fail_to_start_are_done_without),
      cmocka_unit_test(the_affinity_mask_limits_the_cpus),
      cmocka_unit_test(the_tightest_cgroup_v2_quota_counts),
      cmocka_unit_test(a_cgroup_v1_quota_counts_inside_a_container),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
