// Keeping a driver and the host's process out of each other's way.
#pragma once

#include <sys/types.h>
#include <unistd.h>

#include <array>
#include <csignal>

namespace tg {

// A driver's threads do not survive a fork, so in the child its calls would hang.
class LoadingProcess {
 public:
  bool is_this() const { return getpid() == id_; }
  // Code::Device in a child.
  void require_this(const char* driver) const;

 private:
  pid_t id_ = getpid();
};

// Puts back the handlers that were set when it was made. Some drivers install their own, which
// would break a host such as the JVM.
class SignalKeeper {
 public:
  SignalKeeper();
  ~SignalKeeper();
  SignalKeeper(const SignalKeeper&) = delete;
  SignalKeeper& operator=(const SignalKeeper&) = delete;

 private:
  static constexpr int classic_signals = 32;
  std::array<struct sigaction, classic_signals> before_ = {};
};

}  // namespace tg
