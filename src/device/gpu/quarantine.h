// Starting a driver and running its compiler without letting it change the host's process. PoCL and
// its LLVM install signal handlers, which breaks a host such as the JVM, and NVRTC sets the locale.
#pragma once

#include <cstddef>
#include <functional>

namespace tg {

// The kernel refuses handlers only for a thread that gives up running set-user-ID programs. With
// Keep, or where the kernel will not, a driver's handlers are taken out when the work ends.
enum class Privileges { GiveUp, Keep };

// The work runs on a thread of its own, so the caller keeps its signal mask, its alternate stack
// and its floating-point mode, and the threads that a driver starts inherit none of them.
void run_in_quarantine(const std::function<void()>& work,
                       Privileges privileges = Privileges::GiveUp);

// As run_on_compiler_threads.
void run_in_quarantine(size_t count, int threads, const std::function<void(size_t)>& step);

}  // namespace tg
