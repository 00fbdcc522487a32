#include "device/compiler_threads.h"

#include <sys/mman.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <vector>

#include "base/error.h"
#include "base/thread.h"

namespace tg {
namespace {

// LLVM recurses over long chains of instructions. Only the pages that it touches cost memory.
constexpr size_t compiler_stack_bytes = size_t{32} << 20;
// Several times what compiling a usual kernel takes.
constexpr size_t compiler_heap_bytes = size_t{32} << 20;

}  // namespace

bool has_address_space(size_t bytes) {
  void* trial = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && munmap(trial, bytes) == 0;
}

void run_on_compiler_threads(size_t count, int threads, const std::function<void(size_t)>& step) {
  struct Queue {
    const std::function<void(size_t)>& step;
    std::vector<std::exception_ptr> errors;
    std::atomic<size_t> next{0};
  } queue{step, std::vector<std::exception_ptr>(count)};

  const auto drain = [](void* argument) -> void* {
    Queue& shared = *static_cast<Queue*>(argument);
    name_this_thread(compiler_thread_name);
    for (size_t i = 0; (i = shared.next++) < shared.errors.size();) {
      try {
        shared.step(i);
      } catch (...) {
        shared.errors[i] = std::current_exception();
        shared.next = shared.errors.size();
      }
    }
    return nullptr;
  };

  const size_t wanted = std::min<size_t>(count, std::max(threads, 1));
  std::vector<pthread_t> started;
  started.reserve(wanted);
  while (started.size() < wanted && has_address_space(compiler_stack_bytes + compiler_heap_bytes)) {
    const auto thread = start_thread(compiler_stack_bytes, drain, &queue);
    if (!thread) break;
    started.push_back(*thread);
  }
  if (started.empty()) fail(Code::Memory, "cannot start a thread to compile a kernel on");
  for (const pthread_t thread : started) pthread_join(thread, nullptr);
  for (const std::exception_ptr& error : queue.errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace tg
