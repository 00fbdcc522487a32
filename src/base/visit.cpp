#include "base/visit.h"

#include <pthread.h>

#include <array>
#include <atomic>
#include <chrono>
#include <memory>
#include <utility>

#include "base/backoff.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "base/thread.h"

namespace tg {

// Plain data, which can still be used while its thread ends.
struct Visitor {
  int depth = 0;  // of the visits since it was last in the host's code
  bool forks = false;
  std::atomic<int>* door = nullptr;
  Hold* holds = nullptr;
  HostFloatMode float_mode;
};

namespace {

// A call may be waiting for something that the forking thread has, and the parent must not hang.
// This is far longer than most compilations and training steps.
constexpr double longest_fork_wait_seconds = 30;
// Most waits for a mutex are over sooner, and need not be announced.
constexpr std::chrono::milliseconds unannounced_wait(10);

// Each counts the threads inside that came through it. There are several so that threads seldom
// share a cache line.
struct alignas(128) Door {
  std::atomic<int> inside = 0;
};
constinit std::array<Door, 16> doors;
constinit std::atomic<unsigned> doors_given = 0;

constinit std::atomic<bool> fork_pending = false;
constinit std::mutex forking;  // locked for as long as a fork is pending
constinit std::mutex absences_mutex;
Absence* absences = nullptr;

bool tears = false;  // of the pending fork
bool torn = false;
uint32_t generation = 1;

constinit thread_local Visitor visitor;

void come_in(Visitor& own) {
  if (own.door == nullptr) own.door = &doors[doors_given++ % doors.size()].inside;
  ++*own.door;
  // The host's own fork handlers may call the library.
  if (fork_pending && !own.forks) {
    --*own.door;
    const std::lock_guard wait(forking);
    ++*own.door;
  }
  own.float_mode.set_aside();
}

void go_out(Visitor& own) {
  own.float_mode.put_back();
  --*own.door;
}

bool lock_soon(std::recursive_mutex& mutex) {
  const std::chrono::nanoseconds end =
      std::chrono::system_clock::now().time_since_epoch() + unannounced_wait;
  const timespec deadline = {end.count() / std::nano::den, end.count() % std::nano::den};
  return pthread_mutex_timedlock(mutex.native_handle(), &deadline) == 0;
}

}  // namespace

class Gate {
 public:
  static void before_fork() {
    forking.lock();
    fork_pending = true;
    visitor.forks = true;
    // A driver or MPI forks to run a program, and the threads inside may be waiting for that.
    const bool waits = visitor.depth == 0 && !is_compiler_thread();
    for (const Backoff backoff;; backoff.pause()) {
      absences_mutex.lock();
      tears = !others_are_at_rest();
      if (!tears || !waits || backoff.seconds() > longest_fork_wait_seconds) return;
      absences_mutex.unlock();
    }
  }

  static void after_fork() {
    absences_mutex.unlock();
    visitor.forks = false;
    fork_pending = false;
    forking.unlock();
  }

  static void in_child() {
    ++generation;
    torn = torn || tears;
    for (Door& door : doors) door.inside = 0;
    if (visitor.depth > 0) ++*visitor.door;
    for (Absence** link = &absences; *link != nullptr;) {
      if (&(*link)->visitor_ == &visitor) {
        link = &(*link)->next_;
      } else {
        renew((*link)->holds_);
        *link = (*link)->next_;
      }
    }
    after_fork();
    // A mutex knows its owner by a number that the fork has changed.
    renew(visitor.holds);
    for (const Hold* hold = visitor.holds; hold != nullptr; hold = hold->older_) {
      hold->mutex_.lock();
    }
  }

 private:
  static void renew(const Hold* hold) {
    for (; hold != nullptr; hold = hold->older_) std::construct_at(&hold->mutex_);
  }

  static bool is_held_by_the_absent(const std::recursive_mutex* mutex) {
    for (const Absence* absence = absences; absence != nullptr; absence = absence->next_) {
      for (const Hold* hold = absence->holds_; hold != nullptr; hold = hold->older_) {
        if (&hold->mutex_ == mutex) return true;
      }
    }
    return false;
  }

  // Those still inside may only be waiting, in the end, for a callback to return.
  static bool others_are_at_rest() {
    int moving = visitor.depth > 0 ? -1 : 0;
    for (const Door& door : doors) moving += door.inside;
    for (const Absence* absence = absences; absence != nullptr; absence = absence->next_) {
      if (absence->depth_ > 0 && is_held_by_the_absent(absence->awaited_)) --moving;
    }
    return moving == 0;
  }
};

namespace {

// While the library loads, since a fork that has begun would miss handlers that came later.
[[gnu::constructor]] void watch_for_forks() {
  pthread_atfork(Gate::before_fork, Gate::after_fork, Gate::in_child);
}

}  // namespace

Visit::Visit() : visitor_(visitor) {
  if (torn) fail(Code::Unsupported, torn_message);
  if (visitor_.depth++ == 0) come_in(visitor_);
}

Visit::~Visit() {
  if (--visitor_.depth == 0) go_out(visitor_);
}

Hold::Hold(std::recursive_mutex& mutex) : visitor_(visitor), mutex_(mutex) {
  if (!mutex.try_lock() && !lock_soon(mutex)) {
    const Absence absence(&mutex);
    mutex.lock();
  }
  older_ = std::exchange(visitor_.holds, this);
}

Hold::~Hold() {
  Hold** link = &visitor_.holds;
  while (*link != this) link = &(*link)->older_;
  *link = older_;
  mutex_.unlock();
}

Absence::Absence(const std::recursive_mutex* awaited)
    : visitor_(visitor), depth_(visitor_.depth), holds_(visitor_.holds), awaited_(awaited) {
  if (!visitor_.forks) {
    const std::lock_guard lock(absences_mutex);
    next_ = std::exchange(absences, this);
  }
  if (awaited_ == nullptr && std::exchange(visitor_.depth, 0) > 0) go_out(visitor_);
}

Absence::~Absence() {
  visitor_.depth = depth_;
  if (awaited_ == nullptr && depth_ > 0) come_in(visitor_);
  if (visitor_.forks) return;
  const std::lock_guard lock(absences_mutex);
  Absence** link = &absences;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
}

bool is_torn() noexcept { return torn; }

uint32_t process_generation() noexcept { return generation; }

}  // namespace tg
