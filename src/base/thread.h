// Starts the library's own threads.
#pragma once

#include <pthread.h>
#include <sys/prctl.h>

#include <csignal>
#include <cstddef>
#include <optional>
#include <string_view>

namespace tg {

// A joinable thread, or nothing if the system refuses one. It blocks every signal from its first
// instruction, so that the host's handlers run only on the host's threads.
inline std::optional<pthread_t> start_thread(size_t stack_bytes, void* (*body)(void*),
                                             void* argument) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return std::nullopt;
  pthread_attr_setstacksize(&attributes, stack_bytes);

  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread;
  const int error = pthread_create(&thread, &attributes, body, argument);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pthread_attr_destroy(&attributes);

  if (error != 0) return std::nullopt;
  return thread;
}

constexpr const char* worker_thread_name = "tg-worker";
// A driver's threads inherit it from the one that starts them.
constexpr const char* compiler_thread_name = "tg-compiler";

inline void name_this_thread(const char* name) { prctl(PR_SET_NAME, name); }

inline bool is_compiler_thread() {
  char name[16] = {};
  prctl(PR_GET_NAME, name);
  return std::string_view(name) == compiler_thread_name;
}

}  // namespace tg
