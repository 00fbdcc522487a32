#include "support/children.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { longest_life_seconds = 120 };

pid_t fork_child(void) {
  fflush(NULL);
  const pid_t child = fork();
  if (child != 0) return child;
  static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGSYS};
  for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) signal(faults[i], SIG_DFL);
  alarm(longest_life_seconds);
  return 0;
}

int end_of(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) != child) {
    if (errno != EINTR) return -1;
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

int status_in_child(int (*body)(void*), void* argument) {
  const pid_t child = fork_child();
  if (child == 0) _exit(body(argument));
  return child < 0 ? -1 : end_of(child);
}

int report_failure(const char* file, int line, const char* condition) {
  fprintf(stderr, "%s:%d: in a child, this is false: %s\n", file, line, condition);
  return 1;
}

void sleep_milliseconds(int count) {
  struct timespec left = {count / 1000, count % 1000 * 1000000L};
  while (nanosleep(&left, &left) != 0) continue;
}
