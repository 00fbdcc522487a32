// Waiting for another process, which can only be polled.
#pragma once

#include <chrono>
#include <thread>

namespace tg {

class Backoff {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

  // Ranks that keep step wait briefly, and should not pay for a sleep. One that waits while another
  // saves a file should not take a core.
  void pause() const {
    constexpr double longest_spin = 5e-3;
    constexpr std::chrono::microseconds nap(100);
    if (seconds() < longest_spin) return std::this_thread::yield();
    std::this_thread::sleep_for(nap);
  }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

}  // namespace tg
