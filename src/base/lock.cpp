#include "base/lock.h"

#include <new>
#include <utility>
#include <vector>

namespace tg {
namespace {

// Plain pointers and numbers, which need no destructor when a thread ends or the library unloads.
thread_local int locks_held = 0;
thread_local std::vector<std::function<void()>>* postponed = nullptr;
thread_local std::vector<std::shared_ptr<void>>* releasing = nullptr;

}  // namespace

Lock::Lock(std::recursive_mutex& mutex) : mutex_(mutex) {
  mutex_.lock();
  ++locks_held;
}

Lock::~Lock() {
  mutex_.unlock();
  if (--locks_held > 0 || postponed == nullptr) return;
  const std::unique_ptr<std::vector<std::function<void()>>> actions(
      std::exchange(postponed, nullptr));
  for (const std::function<void()>& action : *actions) action();
}

void when_unlocked(std::function<void()> action) noexcept {
  if (locks_held == 0) return action();
  try {
    if (postponed == nullptr) postponed = new std::vector<std::function<void()>>;
    postponed->emplace_back();
  } catch (const std::bad_alloc&) {
    return action();  // early is better than never
  }
  postponed->back() = std::move(action);
}

void release_in_turn(std::shared_ptr<void> reference) noexcept {
  if (releasing != nullptr) {
    try {
      releasing->push_back(std::move(reference));
    } catch (const std::bad_alloc&) {
      reference.reset();
    }
    return;
  }
  std::vector<std::shared_ptr<void>> queue;
  releasing = &queue;
  reference.reset();
  while (!queue.empty()) {
    const std::shared_ptr<void> next = std::move(queue.back());
    queue.pop_back();
  }
  releasing = nullptr;
}

}  // namespace tg
