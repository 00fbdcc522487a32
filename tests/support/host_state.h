// What a library could change in its host's process and calling thread.
#pragma once

#include <signal.h>
#include <stdbool.h>

typedef struct HostState {
  struct sigaction actions[NSIG];
  sigset_t mask;
  stack_t alternate_stack;
  char locale[256];
  unsigned long float_mode;
} HostState;

HostState host_state(void);
void assert_host_state(const HostState* expected);

// The processor's rounding direction, traps and treatment of subnormal numbers.
unsigned long float_mode(void);
void flush_subnormals(bool flushes);
