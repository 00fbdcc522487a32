// Runs the tasks of one kernel on several threads.
#pragma once

#include <cstdint>
#include <memory>

namespace tg {

// The CPUs that this process may use, by its affinity mask and its cgroup's quota. At least 1.
int available_cpus();

// Workers start on first use, spin briefly between jobs and then sleep. The pool survives fork.
class ThreadPool {
 public:
  // Runs the tasks [begin, end). `worker` is below threads(), and differs between the calls of one
  // job that overlap in time. It must not throw.
  using Job = void (*)(void* data, int64_t begin, int64_t end, int worker);

  // `threads` includes the caller of run.
  explicit ThreadPool(int threads);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int threads() const;

  // Runs the tasks [0, count) and returns when all are done. Any thread may call it: while the
  // workers are busy with another caller's job, a caller runs its own job alone.
  void run(int64_t count, Job job, void* data);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tg
