// The time that one of the host's threads spends inside the library. A fork waits until no thread
// is inside, so the child finds every structure whole and every lock free.
#pragma once

#include <cstdint>
#include <mutex>

namespace tg {

// What is known of one thread. Looking it up is a call into the dynamic linker, so each of the
// classes below does that once.
struct Visitor;

// Lasts for one call from the host, in which the floating-point mode is the default one. Visits
// nest.
class Visit {
 public:
  // Throws Code::Unsupported in a torn process.
  Visit();
  ~Visit();
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

 private:
  Visitor& visitor_;
};

// A recursive mutex that stays locked while this lives, perhaps across the host's callback. A
// forked child gets the mutex back from the threads that it lacks.
class Hold {
 public:
  explicit Hold(std::recursive_mutex& mutex);
  ~Hold();
  Hold(const Hold&) = delete;
  Hold& operator=(const Hold&) = delete;

 private:
  friend class Gate;
  Visitor& visitor_;
  std::recursive_mutex& mutex_;
  Hold* older_ = nullptr;  // of this thread
};

// Tells a fork of a thread that it need not wait for.
class Absence {
 public:
  // The thread is in the host's code, or if `awaited` is given, is waiting for that.
  explicit Absence(const std::recursive_mutex* awaited = nullptr);
  ~Absence();
  Absence(const Absence&) = delete;
  Absence& operator=(const Absence&) = delete;

 private:
  friend class Gate;
  Visitor& visitor_;
  int depth_;
  const Hold* holds_;
  const std::recursive_mutex* awaited_;
  Absence* next_ = nullptr;
};

// Runs the host's callback in the host's floating-point mode. It may need a lock that a forking
// thread has, such as Python's, so a fork does not wait for it: nothing may be left half changed.
template <class Function, class... Arguments>
auto call_host(Function function, Arguments... arguments) {
  const Absence absence;
  return function(arguments...);
}

// Whether this process was forked with a thread inside that could not be waited for. Nothing of the
// library may be touched then.
bool is_torn() noexcept;
constexpr const char* torn_message =
    "this process was forked while another thread was in a call of libtg that did not end";

// Not 0, and different in a forked child from what it was in any of its ancestors.
uint32_t process_generation() noexcept;

}  // namespace tg
