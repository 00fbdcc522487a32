// Running part of a test in a forked process.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// As fork. A crash in the child is not caught by cmocka, and a hang ends it after a while.
pid_t fork_child(void);
// Waits for the child. Gives its exit status, or minus the signal that ended it.
int end_of(pid_t child);
// The body's result, as end_of gives it. The body must not use cmocka's assertions.
int status_in_child(int (*body)(void*), void* argument);

// Leaves such a body if the condition is false.
#define REQUIRE(condition) \
  if (!(condition)) return report_failure(__FILE__, __LINE__, #condition)
int report_failure(const char* file, int line, const char* condition);

void sleep_milliseconds(int count);
