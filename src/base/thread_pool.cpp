#include "base/thread_pool.h"

#include <linux/futex.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <climits>
#include <vector>

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

#include "base/checked.h"
#include "base/thread.h"
#include "base/visit.h"

namespace tg {
namespace {

// Long enough to bridge the gaps between the kernels of one step, since waking a thread takes tens
// of microseconds, and short enough that an idle program uses no CPU.
constexpr std::chrono::microseconds spin_time(200);
// After this long, a waiter offers its CPU to others: the thread that it waits for may need it.
constexpr std::chrono::microseconds exclusive_spin_time(20);
// Keeps reading the clock a small part of spinning.
constexpr int polls_per_clock_read = 32;
// Each round hands out half of what is left, so the last chunks are 1/16 of a thread's share.
constexpr int chunk_rounds = 5;
// Woken workers wake others in turn, so that no thread spends long in the kernel.
constexpr int wake_fan_out = 2;
// Kernels keep their arrays in scratch memory and need little stack.
constexpr size_t worker_stack_bytes = size_t{1} << 20;
// Processors fetch cache lines in pairs.
constexpr size_t false_sharing_bytes = 128;

#if defined(__x86_64__)
void pause_cpu() { _mm_pause(); }
#elif defined(__aarch64__)
void pause_cpu() { asm volatile("isb"); }
#else
void pause_cpu() {}
#endif

// Sleeping uses futexes directly: unlike a mutex, they leave nothing locked in a forked child.
using Futex = std::atomic<uint32_t>;

void sleep_if_equal(Futex& futex, uint32_t value) {
  syscall(SYS_futex, &futex, FUTEX_WAIT_PRIVATE, value, nullptr, nullptr, 0);
}

void wake(Futex& futex, int threads) {
  syscall(SYS_futex, &futex, FUTEX_WAKE_PRIVATE, threads, nullptr, nullptr, 0);
}

// Whether the condition came true within spin_time.
template <class Condition>
bool spin_until(Condition condition) {
  if (condition()) return true;
  const auto start = std::chrono::steady_clock::now();
  for (;;) {
    for (int i = 0; i < polls_per_clock_read; ++i) {
      if (condition()) return true;
      pause_cpu();
    }
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > spin_time) return false;
    if (waited > exclusive_spin_time) sched_yield();
  }
}

struct Chunk {
  int64_t begin;
  int64_t end;
};

// Chunks are numbered, so that taking one is a single addition that never has to be retried.
// Those past the last task are empty.
Chunk chunk_at(int64_t index, int64_t count, int threads) {
  int64_t begin = 0;
  for (int round = 1; round <= chunk_rounds; ++round, index -= threads) {
    const int64_t size = ceil_div(count - begin, round < chunk_rounds ? 2 * threads : threads);
    begin += std::min(size * std::min<int64_t>(index, threads), count - begin);
    if (index < threads) return {begin, begin + std::min(size, count - begin)};
  }
  return {count, count};
}

}  // namespace

struct ThreadPool::State {
  // `signal` counts jobs, above a bit that says that a worker may be asleep.
  static constexpr uint32_t worker_asleep = 1;
  static constexpr uint32_t signal_step = 2;
  // `members` counts the workers inside the job, below two flags.
  static constexpr uint32_t job_open = 1U << 31;
  static constexpr uint32_t caller_asleep = 1U << 30;

  struct Worker {
    State* state;
    int index;
    pthread_t thread;
  };

  // One cache line brings a worker both the news of a job and its description, which it may read
  // only as a member.
  alignas(false_sharing_bytes) Futex signal{0};
  Futex members{0};
  std::atomic<bool> stopping{false};
  Job job = nullptr;
  void* data = nullptr;
  int64_t count = 0;
  int team = 1;  // the threads that are running, with the caller

  alignas(false_sharing_bytes) std::atomic<int64_t> next_chunk{0};

  // The process generation of the caller that is using the workers, or 0. A claim from before a
  // fork thus lapses by itself.
  alignas(false_sharing_bytes) std::atomic<uint32_t> claim{0};
  uint32_t workers_generation = 0;
  std::vector<Worker> workers;

  void start_workers(uint32_t generation) {
    workers_generation = generation;
    signal = 0;
    members = 0;
    team = 1;
    for (Worker& worker : workers) {
      worker.state = this;
      worker.index = team;
      const auto thread = start_thread(worker_stack_bytes, worker_main, &worker);
      if (!thread) break;
      worker.thread = *thread;
      ++team;
    }
  }

  void stop_workers() {
    stopping = true;
    signal += signal_step;
    wake(signal, INT_MAX);
    for (int i = 0; i < team - 1; ++i) pthread_join(workers[i].thread, nullptr);
  }

  static void* worker_main(void* argument) {
    name_this_thread(worker_thread_name);
    const Worker& worker = *static_cast<Worker*>(argument);
    State& state = *worker.state;
    for (uint32_t seen = 0;;) {
      seen = state.await_signal(seen);
      if (state.stopping) return nullptr;
      state.help(worker.index);
    }
  }

  uint32_t await_signal(uint32_t seen) {
    const auto current = [&] { return signal.load() & ~worker_asleep; };
    if (spin_until([&] { return current() != seen; })) return current();
    while ((signal.fetch_or(worker_asleep) & ~worker_asleep) == seen) {
      sleep_if_equal(signal, seen | worker_asleep);
    }
    wake(signal, wake_fan_out);
    return current();
  }

  // A worker that comes late finds the job closed, and nobody has waited for it.
  void help(int worker) {
    if ((members.fetch_add(1) & job_open) != 0) run_chunks(worker, next_chunk++);
    if (members.fetch_sub(1) == (caller_asleep | 1)) wake(members, 1);
  }

  void run_chunks(int worker, int64_t first) {
    for (int64_t index = first;; index = next_chunk++) {
      const Chunk chunk = chunk_at(index, count, team);
      if (chunk.begin < chunk.end) job(data, chunk.begin, chunk.end, worker);
      if (chunk.end == count) return;
    }
  }

  // The caller always takes the first chunk, whose data its cache may hold from the job before.
  void lead() {
    next_chunk.store(1, std::memory_order_relaxed);
    members |= job_open;
    const uint32_t next = (signal.load(std::memory_order_relaxed) & ~worker_asleep) + signal_step;
    if ((signal.exchange(next) & worker_asleep) != 0) wake(signal, wake_fan_out);

    run_chunks(0, 0);

    members &= ~job_open;
    if (spin_until([&] { return members == 0; })) return;
    for (uint32_t now = 0; (now = members |= caller_asleep) != caller_asleep;) {
      sleep_if_equal(members, now);
    }
    members &= ~caller_asleep;
  }
};

ThreadPool::ThreadPool(int threads) : state_(std::make_unique<State>()) {
  state_->workers.resize(std::max(threads, 1) - 1);
}

ThreadPool::~ThreadPool() {
  if (state_->workers_generation == process_generation()) state_->stop_workers();
}

int ThreadPool::threads() const { return static_cast<int>(state_->workers.size()) + 1; }

void ThreadPool::run(int64_t count, Job job, void* data) {
  if (count <= 0) return;
  State& state = *state_;
  const uint32_t generation = process_generation();
  if (count == 1 || state.workers.empty() || state.claim.exchange(generation) == generation) {
    job(data, 0, count, 0);
    return;
  }
  if (state.workers_generation != generation) state.start_workers(generation);
  state.job = job;
  state.data = data;
  state.count = count;
  state.lead();
  state.claim.store(0, std::memory_order_release);
}

}  // namespace tg
