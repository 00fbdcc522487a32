// Locks that know when a thread holds none, so that users' callbacks never run under one.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "base/visit.h"

namespace tg {

class Lock {
 public:
  explicit Lock(std::recursive_mutex& mutex);
  ~Lock();
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  std::optional<Hold> hold_;
};

// Runs `action` now, or else when this thread gives up its last Lock.
void when_unlocked(std::function<void()> action) noexcept;

// Drops a reference. What that frees may drop others through here, and no chain deepens the stack.
void release_in_turn(std::shared_ptr<void> reference) noexcept;

}  // namespace tg
