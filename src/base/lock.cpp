#include "base/lock.h"

#include <array>
#include <new>
#include <utility>
#include <vector>

namespace tg {
namespace {

// Plain pointers and numbers, which need no destructor when a thread ends or the library unloads.
thread_local int locks_held = 0;
thread_local std::vector<std::function<void()>>* postponed = nullptr;
thread_local class ReleaseQueue* releasing = nullptr;

class ReleaseQueue {
 public:
  void push(std::shared_ptr<void> reference) noexcept {
    try {
      queue_.push_back(std::move(reference));
    } catch (const std::bad_alloc&) {
      // The oldest has to go now. In a long chain it is seldom the one that leads on.
      reference.swap(spare_[spared_++ % spare_.size()]);
    }
  }

  void drain() noexcept {
    while (!queue_.empty() || spared_ > 0) {
      const bool queued = !queue_.empty();
      const std::shared_ptr<void> next =
          std::move(queued ? queue_.back() : spare_[--spared_ % spare_.size()]);
      if (queued) queue_.pop_back();
    }
  }

 private:
  std::vector<std::shared_ptr<void>> queue_;
  // For when there is no memory, which is just when a program releases things. It has room for the
  // operands of any usual operation.
  std::array<std::shared_ptr<void>, 8> spare_;
  size_t spared_ = 0;
};

}  // namespace

Lock::Lock(std::recursive_mutex& mutex) : hold_(std::in_place, mutex) { ++locks_held; }

Lock::~Lock() {
  hold_.reset();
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
  if (releasing != nullptr) return releasing->push(std::move(reference));
  ReleaseQueue queue;
  releasing = &queue;
  reference.reset();
  queue.drain();
  releasing = nullptr;
}

}  // namespace tg
