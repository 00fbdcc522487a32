#include "support/host_state.h"

#include <locale.h>
#include <pthread.h>

#include "support/testing.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
enum { flush_bits = 0x8040 };
unsigned long float_mode(void) { return _mm_getcsr() & ~(unsigned)_MM_EXCEPT_MASK; }
static void set_float_mode(unsigned long mode) { _mm_setcsr((unsigned)mode); }
#else
enum { flush_bits = 1 << 24 };
unsigned long float_mode(void) {
  unsigned long mode = 0;
  __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
  return mode;
}
static void set_float_mode(unsigned long mode) { __asm__ volatile("msr fpcr, %0" : : "r"(mode)); }
#endif

void flush_subnormals(bool flushes) {
  set_float_mode(flushes ? float_mode() | flush_bits : float_mode() & ~(unsigned long)flush_bits);
}

HostState host_state(void) {
  HostState state = {.float_mode = float_mode()};
  for (int signal = 1; signal < NSIG; signal++) sigaction(signal, NULL, &state.actions[signal]);
  pthread_sigmask(SIG_SETMASK, NULL, &state.mask);
  sigaltstack(NULL, &state.alternate_stack);
  snprintf(state.locale, sizeof state.locale, "%s", setlocale(LC_ALL, NULL));
  return state;
}

void assert_host_state(const HostState* expected) {
  const HostState now = host_state();
  for (int signal = 1; signal < NSIG; signal++) {
    if (now.actions[signal].sa_handler != expected->actions[signal].sa_handler) {
      fail_msg("the handler of signal %d has changed", signal);
    }
    assert_int_equal(sigismember(&now.mask, signal), sigismember(&expected->mask, signal));
  }
  assert_ptr_equal(now.alternate_stack.ss_sp, expected->alternate_stack.ss_sp);
  assert_string_equal(now.locale, expected->locale);
  assert_int_equal(now.float_mode, expected->float_mode);
}
