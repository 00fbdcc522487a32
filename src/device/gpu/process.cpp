#include "device/gpu/process.h"

#include "base/error.h"

namespace tg {

void LoadingProcess::require_this(const char* driver) const {
  if (is_this()) return;
  fail(Code::Device, driver, " can't be used in a process that was forked after it was loaded");
}

SignalKeeper::SignalKeeper() {
  for (int signal = 1; signal < classic_signals; ++signal) {
    sigaction(signal, nullptr, &before_[signal]);
  }
}

SignalKeeper::~SignalKeeper() {
  for (int signal = 1; signal < classic_signals; ++signal) {
    struct sigaction now = {};
    if (sigaction(signal, nullptr, &now) == 0 && now.sa_handler != before_[signal].sa_handler) {
      sigaction(signal, &before_[signal], nullptr);
    }
  }
}

}  // namespace tg
