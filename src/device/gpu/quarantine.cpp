#include "device/gpu/quarantine.h"

#include <link.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include <array>
#include <clocale>
#include <csignal>
#include <mutex>
#include <optional>
#include <string>

#include "device/compiler_threads.h"

namespace tg {
namespace {

#if defined(__x86_64__)
constexpr uint32_t architecture = AUDIT_ARCH_X86_64;
#else
constexpr uint32_t architecture = AUDIT_ARCH_AARCH64;
#endif

// From now on, setting a handler does nothing on this thread and on those that it starts. Undoing
// it afterwards would be too late for a JVM, whose other threads take SIGSEGV all the time. The
// call still reports success, because PoCL asserts that.
bool refuse_handlers() {
  constexpr uint32_t new_action = offsetof(seccomp_data, args[1]);
  sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, architecture, 0, 7),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigaction, 0, 5),
      // Both halves of the pointer are 0 in a call that only asks.
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, new_action),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 0, 2),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, new_action + 4),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, 0, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const sock_fprog filter = {std::size(steps), steps};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter, 0, 0) == 0;
}

// Libraries are listed in the order of their loading. This is the place of the one that holds
// `address`, or with none the length of the list.
int place_of_library(const void* address) {
  struct Search {
    uintptr_t address;
    int place;
  } search = {reinterpret_cast<uintptr_t>(address), 0};
  dl_iterate_phdr(
      [](dl_phdr_info* library, size_t, void* data) {
        Search& own = *static_cast<Search*>(data);
        for (int i = 0; i < library->dlpi_phnum; ++i) {
          const auto& part = library->dlpi_phdr[i];
          const uintptr_t offset = own.address - library->dlpi_addr - part.p_vaddr;
          if (part.p_type == PT_LOAD && offset < part.p_memsz) return 1;
        }
        ++own.place;
        return 0;
      },
      &search);
  return search.place;
}

// Takes out the handlers that appear while it lives, if their code was loaded no earlier than the
// first driver. The others are the host's.
class HandlerKeeper {
 public:
  HandlerKeeper() {
    first_driver();
    for (int signal = 1; signal < NSIG; ++signal) sigaction(signal, nullptr, &before_[signal]);
  }
  ~HandlerKeeper() {
    for (int signal = 1; signal < NSIG; ++signal) {
      struct sigaction now = {};
      if (sigaction(signal, nullptr, &now) == 0 && now.sa_handler != before_[signal].sa_handler &&
          is_of_a_driver(now)) {
        sigaction(signal, &before_[signal], nullptr);
      }
    }
  }
  HandlerKeeper(const HandlerKeeper&) = delete;
  HandlerKeeper& operator=(const HandlerKeeper&) = delete;

 private:
  static int first_driver() {
    static const int place = place_of_library(nullptr);
    return place;
  }
  static bool is_of_a_driver(const struct sigaction& action) {
    const int place = place_of_library(reinterpret_cast<const void*>(action.sa_handler));
    return place >= first_driver() && place < place_of_library(nullptr);
  }

  std::array<struct sigaction, NSIG> before_ = {};
};

// Undoes a change of the process's locale to "C", which is what compilers ask for. Keepers that
// overlap share one memory, since a later one may find the locale changed already.
class LocaleKeeper {
 public:
  LocaleKeeper() {
    const std::lock_guard lock(mutex_);
    if (keepers_ == 0) hosts() = current();
    ++keepers_;
  }
  ~LocaleKeeper() {
    const std::lock_guard lock(mutex_);
    --keepers_;
    if (current() == "C" && hosts() != "C") std::setlocale(LC_ALL, hosts().c_str());
  }
  LocaleKeeper(const LocaleKeeper&) = delete;
  LocaleKeeper& operator=(const LocaleKeeper&) = delete;

 private:
  static std::string_view current() { return std::setlocale(LC_ALL, nullptr); }
  static std::string& hosts() {
    static auto& name = *new std::string;
    return name;
  }

  static inline std::mutex mutex_;
  static inline int keepers_ = 0;
};

// Puts back the thread's signal stack, which LLVM replaces with a block from malloc. A sanitizer
// would try to unmap that when the thread ends.
class SignalStackKeeper {
 public:
  SignalStackKeeper() { sigaltstack(nullptr, &before_); }
  ~SignalStackKeeper() { sigaltstack(&before_, nullptr); }
  SignalStackKeeper(const SignalStackKeeper&) = delete;
  SignalStackKeeper& operator=(const SignalStackKeeper&) = delete;

 private:
  stack_t before_ = {};
};

void run_guarded(size_t count, int threads, const std::function<void(size_t)>& step,
                 Privileges privileges) {
  const LocaleKeeper locale;
  run_on_compiler_threads(count, threads, [&](size_t i) {
    const SignalStackKeeper stack;
    std::optional<HandlerKeeper> handlers;
    if (privileges == Privileges::Keep || !refuse_handlers()) handlers.emplace();
    step(i);
  });
}

}  // namespace

void run_in_quarantine(const std::function<void()>& work, Privileges privileges) {
  run_guarded(1, 1, [&](size_t) { work(); }, privileges);
}

void run_in_quarantine(size_t count, int threads, const std::function<void(size_t)>& step) {
  run_guarded(count, threads, step, Privileges::GiveUp);
}

}  // namespace tg
